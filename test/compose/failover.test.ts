import { Admin } from '@highwater/client';
import { expect, test } from 'vitest';
import { eventually } from '../support/commands.ts';
import { readValues } from '../support/values.ts';
import { BROKERS, project, writerTo } from './project.ts';

test("nothing is lost when a leader's container is killed, or when all are replaced", async () => {
  const { compose, allHealthy, portOf, urlOf } = await project();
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

  const { written, writeThrough } = writerTo(urlOf(survivor));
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
