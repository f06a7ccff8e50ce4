import { NO_HEADERS } from '@highwater/protocol';
import { sleep } from '@highwater/runtime';
import { expect, test } from 'vitest';
import { simulateCluster } from '../simulation/cluster.ts';
import { createPartitions, simulatePartition } from '../simulation/partition.ts';

const PARTITIONS = 9;

async function wideTopic(partitionCount = PARTITIONS) {
  const cluster = await simulateCluster();
  const partitions = await createPartitions(cluster, { name: 'wide', partitions: partitionCount });
  await cluster.time.runUntil(() => partitions.every(({ isHealthy }) => isHealthy));
  const callees: string[] = [];
  cluster.network.onMessage = ({ route, from, to, isReply }) => {
    if (route === 'append' && from === 'broker-1' && !isReply) callees.push(to);
  };
  const toEach = (value: string) =>
    partitions.map(({ partition }) => ({
      key: null,
      value: Buffer.from(value),
      headers: NO_HEADERS,
      timestampMs: cluster.time.wallMs(),
      partition,
    }));
  return { cluster, partitions, callees, toEach };
}

test('the writes of one tick make one call to each other leader, and keep their order', async () => {
  const { cluster, callees, toEach } = await wideTopic();
  const results = await cluster.call(
    (broker) => Promise.all(['a', 'b', 'c'].map((value) => broker.write('wide', toEach(value), 'all'))),
    1,
  );
  expect(results.map(({ offsets }) => offsets)).toEqual(
    [0, 1, 2].map((offset) => Array(PARTITIONS).fill(offset)),
  );
  expect(callees.sort()).toEqual(['broker-2', 'broker-3']);
});

test.each([
  [48, 'all', true],
  [48, 1, false],
  [45, 'all', false],
])(
  'behind an unanswered write to %i partitions, one with acks=%s is held back briefly: %s',
  async (partitionCount, acks, isHeld) => {
    const { cluster, partitions, toEach } = await wideTopic(partitionCount);
    const { time, network } = cluster;
    const { partition } = partitions.find(({ state }) => state.leader === 1);
    network.impose('drop', ({ route, to }) => route === 'append' && to === 'broker-2');
    const { waitedMs } = await cluster.call(async (broker) => {
      void broker.write('wide', toEach('a'), 'all').catch(() => {});
      await sleep(time, 1);
      const startMs = time.monotonicMs();
      await broker.write('wide', [toEach('b')[partition]], acks);
      return { waitedMs: time.monotonicMs() - startMs };
    }, 1);
    expect(waitedMs >= 49).toBe(isHeld);
    expect(waitedMs).toBeLessThan(100);
  },
);

test('all the batches of a call to a frozen leader go to the new leaders, and are stored once', async () => {
  const { cluster, partitions, toEach } = await wideTopic();
  cluster.process(2).freeze();
  const { offsets, failures } = await cluster.call((broker) => broker.write('wide', toEach('a'), 'all'), 1);
  expect([offsets, failures]).toEqual([Array(PARTITIONS).fill(0), undefined]);

  cluster.process(2).thaw();
  await cluster.time.runUntil(() => partitions.every(({ isHealthy }) => isHealthy));
  for (const partition of partitions) expect(await partition.read()).toEqual(['a']);
});

const LARGE = ['a', 'b', 'c'].map((letter) => letter.repeat(200));
const SMALL_BATCHES = { topic: { config: { 'max.message.bytes': '400' } } };

test('a write that needs several batches keeps its place among others', async () => {
  const { orders, time } = await simulatePartition(SMALL_BATCHES);
  const sent = [['first'], LARGE, ['last']].map((values) => orders.send(values, { via: 2 }));
  expect(await time.settle(Promise.all(sent))).toEqual([0, 1, 4]);
  expect(await orders.read()).toEqual(['first', ...LARGE, 'last']);
});

test('when a batch fails, the rest of its write is rejected and the next write goes on', async () => {
  const { cluster, orders, network, time } = await simulatePartition(SMALL_BATCHES);
  const restore = network.impose('drop', ({ route, from }) => route === 'append' && from === 'broker-2');
  const records = LARGE.map((value) => ({
    key: null,
    value: Buffer.from(value),
    headers: NO_HEADERS,
    timestampMs: time.wallMs(),
    partition: 0,
  }));
  const split = cluster.ask(2, (broker) => broker.write('orders', records, 'all'));
  await time.runFor(20_000);
  const next = orders.send('next', { via: 2 });
  const { failures } = await time.settle(split);
  restore();

  expect(failures.map(({ outcome }) => outcome)).toEqual(['unknown', 'rejected', 'rejected']);
  expect(await time.settle(next)).toBe(0);
  expect(await orders.read()).toEqual(['next']);
});
