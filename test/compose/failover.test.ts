import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { Admin } from '@highwater/client';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, freePort, succeed } from '../support/commands.ts';
import { readValues, writeValues } from '../support/values.ts';

const [PROGRAM, ...PREFIX] =
  spawnSync('docker', ['compose', 'version']).status === 0 ? ['docker', 'compose'] : ['docker-compose'];
const BROKERS = [1, 2, 3];
const SERVICES = ['redis', 'controller-1', 'controller-2', 'broker-1', 'broker-2', 'broker-3'];

/** A project with a name and ports of its own, so that a cluster which is already up is left alone. */
async function project() {
  const firstPort = await freePort(3);
  const portOf = (id: number) => firstPort + id - 1;
  const args = [...PREFIX, '--project-name', `highwater-test-${randomUUID().slice(0, 8)}`];
  const options = {
    cwd: fileURLToPath(new URL('../../', import.meta.url)),
    env: {
      ...process.env,
      ...Object.fromEntries(BROKERS.map((id) => [`BROKER_${id}_PORT`, `${portOf(id)}`])),
    },
  };
  onTestFinished(({ task }) => {
    const now = (...command: string[]) =>
      spawnSync(PROGRAM, [...args, ...command], { ...options, encoding: 'utf8' });
    if (task.result?.state === 'fail') console.error(now('logs', '--tail=40').stdout);
    const { status, stderr } = now('down', '--volumes', '--rmi', 'local');
    expect(status, stderr).toBe(0);
  });
  const compose = (...command: string[]) => succeed(PROGRAM, [...args, ...command], options);
  return { compose, portOf, urlOf: (id: number) => `http://localhost:${portOf(id)}` };
}

test("nothing is lost when a leader's container is killed, or when all are replaced", async () => {
  const { compose, portOf, urlOf } = await project();
  async function allHealthy() {
    const containers = (await compose('ps', '-q')).trim().split('\n');
    const inspect = () => succeed('docker', ['inspect', '--format={{.State.Health.Status}}', ...containers]);
    await eventually(async () => expect(await inspect()).toBe('healthy\n'.repeat(SERVICES.length)), 120_000);
  }
  await compose('up', '--build', '--detach');
  await allHealthy();

  expect(await compose('port', 'broker-1', '9092')).toBe(`127.0.0.1:${portOf(1)}\n`);
  expect(await compose('exec', '-T', 'broker-1', 'id', '-un')).toBe('node\n');
  const create = 'highwater topics --bootstrap-server broker-1:19092 --create --topic orders';
  await compose('exec', '-T', 'broker-2', ...create.split(' '));

  await using admin = new Admin({ bootstrap: BROKERS.map(urlOf) });
  const partition = async () => (await admin.describeTopic('orders')).partitions[0];
  const { leader, replicas } = await partition();
  expect(replicas.toSorted()).toEqual(BROKERS);
  const survivor = BROKERS.find((id) => id !== leader);

  const written: number[] = [];
  async function write() {
    const values = Array.from({ length: 10 }, (_, index) => written.length + index);
    await writeValues(urlOf(survivor), 'orders', values);
    written.push(...values);
  }
  /** Writes before, all through and after the event. */
  async function writeThrough(event: () => Promise<unknown>) {
    await write();
    let over = false;
    const writing = async () => {
      while (!over) await write();
      await write();
    };
    await Promise.all([writing(), event().finally(() => (over = true))]);
  }

  await writeThrough(() => compose('kill', `broker-${leader}`));
  expect((await partition()).isr).not.toContain(leader);

  await writeThrough(async () => {
    await compose('start', `broker-${leader}`);
    await eventually(async () => expect((await partition()).isr).toContain(leader), 60_000);
  });
  await allHealthy();
  expect(await readValues(urlOf(leader), 'orders')).toEqual(written);

  await compose('down');
  await compose('up', '--detach');
  await allHealthy();
  expect(await readValues(urlOf(survivor), 'orders')).toEqual(written);
});
