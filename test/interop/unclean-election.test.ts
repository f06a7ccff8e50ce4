import { rmSync } from 'node:fs';
import { Consumer } from '@highwater/client';
import { Streams, Topology } from '@highwater/streams';
import { type Cluster, startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { eventually, succeed, temporaryDirectory } from '../support/commands.ts';
import { readValues, writeValues } from '../support/values.ts';
import { runKafkaTool } from './peers/kafka.ts';

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster();
});
afterAll(() => cluster?.stop());

const create = (name: string, more = {}) => api(cluster.url, '/topics', { name, partitions: 1, ...more });

/** Loses the disk of a topic that has one replica, and goes on from an empty log. */
async function loseRecords(topic: string) {
  const { url } = cluster;
  const describe = async (name: string) => (await api(url, `/topics/${name}`)).partitions[0];
  const { leader } = await describe(topic);
  await cluster.kill(leader, 'SIGTERM');
  rmSync(cluster.logDirOf(leader), { recursive: true });
  await cluster.restart(leader);
  await eventually(async () => expect((await describe(topic)).offline.reason).toMatch(/other directory/));
  await api(url, `/topics/${topic}/partitions/0/election`, { type: 'unclean' });
  await eventually(async () => expect((await describe('__coordinator')).isr).toHaveLength(3));
}

async function take(consumer: Consumer, last: number) {
  const values = [];
  for await (const { value } of consumer) {
    values.push(value);
    if (value === last) consumer.stop();
  }
  return values;
}

const numbersIn = (text: string) => text.split('\n').filter(Boolean).map(Number);

/** Each reads `orders` in a group, as far as the given values. kcat's commits have no leader epoch. */
const READERS: Record<string, (group: string, values: number[]) => Promise<number[]>> = {
  async java(group, { length }) {
    const flags = `--bootstrap-server ${cluster.bootstrap} --topic orders --group ${group} --from-beginning --timeout-ms 60000 --max-messages ${length}`;
    return numbersIn((await runKafkaTool('kafka-console-consumer', flags.split(' '))).stdout);
  },
  async kcat(group) {
    const flags = `-b ${cluster.bootstrap} -G ${group} -X auto.offset.reset=earliest -e -q orders`;
    return numbersIn(await succeed('kcat', flags.split(' ')));
  },
  async http(group, values) {
    await using consumer = new Consumer({ bootstrap: cluster.bootstrap, group, onGap() {} });
    return await take(consumer.subscribe(['orders']), values.at(-1));
  },
};

test('a group reads every new record, whichever clients it has before and after the election', async () => {
  const names = Object.keys(READERS);
  const pairs = names.flatMap((before) => names.map((after) => [before, after]));
  async function expectAllToRead(side: 0 | 1, values: number[]) {
    await writeValues(cluster.url, 'orders', values);
    for (const pair of pairs)
      expect(await READERS[pair[side]](pair.join('-'), values), pair.join(' then ')).toEqual(values);
  }
  await create('orders', { replicationFactor: 1 });
  await expectAllToRead(0, [1, 2]);
  await loseRecords('orders');
  await expectAllToRead(1, [3, 4, 5]);
});

test('a consumer with no group goes back to the cut, and reports it', async () => {
  await create('audit', { replicationFactor: 1 });
  await writeValues(cluster.url, 'audit', [1, 2]);
  const gaps = [];
  const options = { bootstrap: cluster.bootstrap, onGap: (gap) => gaps.push(gap), onWarning() {} };
  await using consumer = new Consumer(options).subscribe(['audit']);
  const loop = consumer.batches();
  expect((await loop.next()).value).toHaveLength(2);
  await loseRecords('audit');
  await writeValues(cluster.url, 'audit', [3, 4, 5]);
  const values = [];
  while (values.at(-1) !== 5) values.push(...(await loop.next()).value.map(({ value }) => value));
  expect([values, gaps]).toMatchObject([[3, 4, 5], [{ fromOffset: 2, toOffset: 0 }]]);
});

test('a plain read with its epoch is sent back to the cut, whatever it was to stop at', async () => {
  const read = (query: string) => api(cluster.url, `/topics/ledger/partitions/0/records?${query}`);
  await create('ledger', { replicationFactor: 1 });
  await writeValues(cluster.url, 'ledger', [1, 2]);
  const { nextOffset, leaderEpoch } = await read('offset=0');
  await loseRecords('ledger');
  await writeValues(cluster.url, 'ledger', [3, 4, 5]);
  for (const more of ['', '&until=3', '&until=3&waitMs=5000']) {
    const page = await read(`offset=${nextOffset}&leaderEpoch=${leaderEpoch}${more}`);
    expect(page, more).toMatchObject({ records: [], nextOffset: 0 });
  }
  const waited = await read(`offset=0&leaderEpoch=${leaderEpoch}&waitMs=200&minBytes=100000`);
  expect(waited.records.map(({ value }) => value)).toEqual([3, 4, 5]);
});

test("a stream's table drops the rows that were cut off, and takes those at their offsets", async () => {
  await create('visits');
  await create('names', { replicationFactor: 1, config: { 'cleanup.policy': 'compact' } });
  const write = (topic: string, rows: object) =>
    api(cluster.url, `/topics/${topic}/records`, {
      records: Object.entries(rows).map(([key, value]) => ({ key, value })),
    });
  await create('greetings');
  const stateDir = temporaryDirectory();
  async function expectJoins(names: object, greetings: unknown[]) {
    await write('names', names);
    await write('visits', { a: 1, b: 1 });
    const topology = new Topology('greeter');
    topology
      .stream('visits')
      .leftJoin(topology.table('names'), (_, name) => [name])
      .to('greetings');
    const streams = new Streams(topology, { bootstrap: cluster.bootstrap, stateDir });
    const ended = streams.run();
    try {
      await eventually(async () =>
        expect((await readValues(cluster.url, 'greetings')).flat()).toEqual(greetings),
      );
    } finally {
      await Promise.all([streams.stop(), ended]);
    }
  }
  await expectJoins({ a: 'old a', b: 'old b' }, ['old a', 'old b']);
  await loseRecords('names');
  await expectJoins({ a: 'new a', c: 'new c' }, ['old a', 'old b', 'new a', null]);
});
