import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { type Driver, GroupMember } from './driver.ts';

/**
 * Drives a program that is given the bootstrap list, and that ends when its input does.
 * Each line, both ways, starts with the id of a session.
 *
 *   in:  create TOPIC PARTITIONS | producer CODEC | send TOPIC KEY VALUE ORIGIN |
 *        member TOPIC GROUP PROTOCOL INSTANCE_ID | close
 *   out: done | failed MESSAGE | assigned PARTITION… | revoked PARTITION… |
 *        record PARTITION OFFSET KEY VALUE HEADERS
 */
export function lineDriver(program: string, args: string[]): Driver {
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

  function open(onReport?: (words: string[]) => void) {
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
  }

  return {
    createTopic: (topic, partitions) => open().finish('create', topic, partitions),
    producer(topic, codec) {
      const { tell, finish } = open();
      tell('producer', codec);
      return { send: (key, value) => tell('send', topic, key, value, codec), close: () => finish('close') };
    },
    join({ topic, group, protocol = 'eager', instanceId = '-' }) {
      const member = new GroupMember();
      const { tell, finish } = open((words) => member.report(words));
      tell('member', topic, group, protocol, instanceId);
      member.close = () => finish('close');
      return member;
    },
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
