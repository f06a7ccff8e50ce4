import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { type Driver, GroupMember } from './driver.ts';

/** Each producer and each member is a kcat process. */
export function kcatDriver(bootstrap: string): Driver {
  const children: ChildProcess[] = [];
  let log = '';

  function kcat(settings: Record<string, unknown>, args: string[]) {
    const flags = Object.entries(settings).flatMap(([key, value]) => ['-X', `${key}=${value}`]);
    const child = spawn('kcat', ['-b', bootstrap, ...flags, ...args]);
    const exited = once(child, 'close');
    children.push(child);
    child.stdin.on('error', () => {});
    child.stderr.on('data', (text) => (log += text));
    async function succeeded() {
      const [code, signal] = await exited;
      if (code !== 0) throw new Error(`kcat ${args.join(' ')} ended with ${code ?? signal}.`);
    }
    return { child, succeeded };
  }

  return {
    producer(topic, codec) {
      const args = ['-P', '-t', topic, '-K', ' ', '-z', codec, '-H', `origin=${codec}`];
      const { child, succeeded } = kcat({ 'enable.idempotence': true }, args);
      return {
        send: (key, value) => void child.stdin.write(`${key} ${value}\n`),
        close() {
          child.stdin.end();
          return succeeded();
        },
      };
    },
    join({ topic, group, protocol = 'eager', instanceId }) {
      const settings = {
        'auto.offset.reset': 'earliest',
        'heartbeat.interval.ms': 200,
        'partition.assignment.strategy': protocol === 'eager' ? 'range' : 'cooperative-sticky',
        ...(instanceId && { 'group.instance.id': instanceId }),
      };
      const { child, succeeded } = kcat(settings, [
        '-u',
        '-f',
        'record %p %o %k %s %h\\n',
        '-G',
        group,
        topic,
      ]);
      const member = new GroupMember();
      createInterface(child.stdout).on('line', (line) => member.report(line.split(' ')));
      createInterface(child.stderr).on('line', (line) => {
        if (!line.includes(' rebalanced')) return;
        const partitions = [...line.matchAll(/ \[(\d+)\]/g)].map(([, partition]) => partition);
        member.report([/ revoked?\b/.test(line) ? 'revoked' : 'assigned', ...partitions]);
      });
      member.close = () => {
        child.kill('SIGTERM');
        return succeeded();
      };
      return member;
    },
    takeLog() {
      const taken = log;
      log = '';
      return taken;
    },
    async stop() {
      for (const child of children) child.kill('SIGKILL');
    },
  };
}
