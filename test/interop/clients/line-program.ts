import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

/**
 * Talks to a program that ends when its input does. Each line, both ways, starts with the id of a session.
 * The program ends a session with `done` or `failed MESSAGE`, and its other lines are reports.
 */
export function lineProgram(program: string, args: string[]) {
  const child = spawn(program, args);
  const exited = once(child, 'close');
  const listeners: ((words: string[]) => void)[] = [];
  let log = '';
  child.stdin.on('error', () => {});
  child.stderr.on('data', (text) => (log += text));
  createInterface(child.stdout).on('line', (line) => {
    const [id, ...words] = line.trim().split(' ');
    listeners[Number(id)]?.(words);
  });

  return {
    open(onReport?: (words: string[]) => void) {
      const id = listeners.length;
      const ending = new Promise<string | undefined>((resolve) => {
        void exited.then(() => resolve(`${program} exited.`));
        listeners.push((words) => {
          if (words[0] === 'done') resolve(undefined);
          else if (words[0] === 'failed') resolve(words.join(' '));
          else onReport?.(words);
        });
      });
      const tell = (...words: (string | number)[]) => void child.stdin.write(`${id} ${words.join(' ')}\n`);
      async function finish(...words: (string | number)[]) {
        tell(...words);
        const failure = await ending;
        if (failure) throw new Error(failure);
      }
      return { tell, finish };
    },
    /** What the program wrote to standard error since the last call. */
    takeLog() {
      const taken = log;
      log = '';
      return taken;
    },
    async stop() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
