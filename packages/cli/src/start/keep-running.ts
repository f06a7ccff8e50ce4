import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '@highwater/protocol';
import type { ServiceProcess } from '@highwater/supervisor';

const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 10_000;
/** A process that lived this long was healthy, so its restart is quick again. */
const STABLE_MS = 30_000;

/** Restarts a service whenever it ends, ever more slowly if it keeps failing, until `stopping` aborts. */
export function keepRunning(service: ServiceProcess, stopping: AbortSignal): void {
  const { name } = service.spec;
  let failures = 0;
  let startedMs = performance.now();

  async function restart(reason: string): Promise<void> {
    if (stopping.aborted) return;
    const delayMs = Math.min(FIRST_DELAY_MS * 2 ** failures++, MAX_DELAY_MS);
    console.error(`${reason} Restarting it in ${delayMs / 1000} s.`);
    await delay(delayMs);
    if (stopping.aborted) return;
    try {
      await service.start();
      startedMs = performance.now();
      console.log(`${name} is back, with pid ${service.pid}.`);
    } catch (error) {
      void restart(messageOf(error));
    }
  }

  service.on('exit', (how) => {
    if (performance.now() - startedMs > STABLE_MS) failures = 0;
    void restart(`${name} ${how}.`);
  });
}
