import { fork } from 'node:child_process';
import { once } from 'node:events';

export type Child = Awaited<ReturnType<typeof startChild>>;

/** Runs a library in a process of its own. The script sends one message when it is ready, and one for each request. */
export async function startChild(script: URL, name: string, ...args: string[]) {
  const child = fork(script, [name, ...args], { execArgv: [] });
  const exited = once(child, 'exit').then(() => undefined);
  async function reply() {
    const message = await Promise.race([once(child, 'message'), exited]);
    if (!message) throw new Error(`The process that runs ${name} has ended.`);
    return message[0];
  }
  await reply();
  return {
    name,
    pid: child.pid as number,
    run(request: { kind: string; [field: string]: unknown }) {
      child.send(request);
      return reply();
    },
    stop: () => child.kill(),
  };
}
