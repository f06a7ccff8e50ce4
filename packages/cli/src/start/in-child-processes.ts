import { StartupError } from '@highwater/protocol';
import { type ClusterLayout, Supervisor } from '@highwater/supervisor';
import { keepRunning } from './keep-running.ts';
import type { LineListener, LocalServices } from './services.ts';

/** Runs each service in a child process. With `restart`, a service that dies is started again. */
export function inChildProcesses(
  layout: ClusterLayout,
  onLine: LineListener,
  restart: boolean,
): LocalServices {
  const supervisor = new Supervisor(layout);
  const stopping = new AbortController();
  // A second signal makes this process exit at once, and the services must end with it.
  process.on('exit', () => void supervisor.kill());
  for (const child of supervisor.processes) {
    child.on('line', (line) => onLine(child.spec.name, line));
    if (restart) keepRunning(child, stopping.signal);
  }
  return {
    start: (firstBrokers) => supervisor.start(firstBrokers),
    pidOf: (name) => supervisor.processes.find(({ spec }) => spec.name === name)?.pid,
    allEnded: restart ? undefined : reportDeaths(supervisor, stopping.signal),
    stop() {
      stopping.abort();
      return supervisor.stop();
    },
  };
}

/** Reports each service that ends, and rejects when none is left. */
function reportDeaths({ processes }: Supervisor, stopping: AbortSignal): Promise<never> {
  return new Promise((_, reject) => {
    for (const child of processes) {
      child.on('exit', (how) => {
        if (stopping.aborted) return;
        console.error(`${child.spec.name} ${how}.`);
        if (processes.every(({ pid }) => pid === undefined))
          reject(new StartupError('Every service has ended.'));
      });
    }
  });
}
