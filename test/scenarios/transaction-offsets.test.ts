import { DeleteOffsets, splitPartitionKey } from '@highwater/rpc';
import { expect, test } from 'vitest';
import { simulateGroup } from '../simulation/member.ts';
import { createPartitions } from '../simulation/partition.ts';
import { TransactionalProducer, transact } from '../simulation/transactions.ts';

/** A worker copies `orders` to `out`. */
async function setUp() {
  const world = await simulateGroup({ config: { 'auto.leader.rebalance.enable': 'false' } });
  const { cluster, time } = world;
  const [out] = await createPartitions(cluster, { name: 'out' });
  const worker = world.member('worker', { autoCommit: false });
  const poll = async (options = {}) => ({ ...(await worker.poll(options)), cursor: worker.cursor });
  const copy = ({ values, cursor }, offsets?) =>
    time.settle(
      transact(
        cluster,
        values.map((value) => [out, value]),
        { commit: { ...worker.ref, cursor, offsets } },
      ).then(
        () => 'committed',
        (error) => error.code,
      ),
    );
  return { ...world, out, poll, copy, run: (promise) => time.settle(promise) };
}

test("a transaction that overtakes an earlier poll's is refused until that one has committed", async () => {
  const { orders, out, poll, copy } = await setUp();
  await orders.write(['a', 'b', 'c']);
  const [first, second, empty] = [await poll({ maxRecords: 2 }), await poll(), await poll()];
  expect([await copy(second), await copy(empty)]).toEqual(['STALE_CURSOR', 'STALE_CURSOR']);
  expect([await copy(first), await copy(second)]).toEqual(['committed', 'committed']);
  expect(await out.read()).toEqual(['a', 'b', 'c']);
});

test('a transaction that gives its offsets covers several polls, and makes the earlier cursors stale', async () => {
  const { orders, poll, copy, committed } = await setUp();
  await orders.write(['a', 'b', 'c']);
  const [first, second] = [await poll({ maxRecords: 2 }), await poll()];
  const both = { values: ['a', 'b', 'c'], cursor: second.cursor };
  expect(await copy(both, [{ topic: 'orders', partition: 0, offset: 3 }])).toBe('committed');
  expect([await copy(first), await copy(both)]).toEqual(['STALE_CURSOR', 'CURSOR_ALREADY_USED']);
  expect(await committed()).toEqual([3]);
});

test.each([
  [3, 2],
  [1, 3],
])('a repeated poll (%i records, then %i) gives a stale cursor, not a used one', async (first, second) => {
  const { orders, out, poll, copy } = await setUp();
  const { cursor } = await poll();
  await orders.write(['a', 'b', 'c', 'd']);
  expect(await copy(await poll({ maxRecords: first }))).toBe('committed');
  expect(await copy(await poll({ cursor, maxRecords: second }))).toBe('STALE_CURSOR');
  expect(await copy(await poll({ cursor: undefined }))).toBe('committed');
  expect(await out.read()).toEqual(['a', 'b', 'c', 'd']);
});

test('a poll that began below the committed offset cannot commit its records again', async () => {
  const { orders, poll, copy } = await setUp();
  const { cursor } = await poll();
  await orders.write(['a', 'b', 'c', 'd']);
  await copy(await poll({ maxRecords: 3 }));
  await poll({ cursor, maxRecords: 2 });
  expect(await copy(await poll())).toBe('STALE_CURSOR');
});

/** A Kafka transaction has copied the first record, and staged the offset after it. */
async function setUpStaged() {
  const world = await setUp();
  const { cluster, orders, out, run } = world;
  const producer = new TransactionalProducer(cluster);
  await orders.write(['a', 'b']);
  await run(producer.init());
  await run(producer.add(out, 'workers'));
  await run(producer.produce(out, 'a', 0));
  await run(producer.stage('workers', orders, 1));
  return { ...world, producer };
}

test('a Kafka transaction cannot commit its offsets once an HTTP member has joined the group', async () => {
  const { producer, out, poll, copy, run, committed } = await setUpStaged();
  await copy(await poll());
  expect(await run(producer.end(true))).toBe('INVALID_TXN_STATE');
  expect(await run(producer.end(false))).toBe('NONE');
  expect([await out.read(), await committed()]).toEqual([['a', 'b'], [2]]);
});

const reset = (dryRun: boolean) => (broker) =>
  broker.consumers.resetOffsets({
    group: 'workers',
    topic: 'orders',
    partitions: undefined,
    to: 'latest',
    dryRun,
  });

test.each([
  ['a reset', 'INVALID_TXN_STATE', reset(false)],
  ['a dry run of a reset', 'NONE', reset(true)],
  ["the group's deletion", 'INVALID_TXN_STATE', (broker) => broker.consumers.deleteGroup('workers')],
  [
    "the offset's deletion",
    'INVALID_TXN_STATE',
    (broker, orders) => {
      const topics = [{ name: 'orders', id: splitPartitionKey(orders.key).topicId, partitions: [0] }];
      return broker.coordinator.call(DeleteOffsets, { group: 'workers', topics });
    },
  ],
])('after %s, the commit of staged offsets gets %s', async (_, code, change) => {
  const { cluster, orders, producer, run } = await setUpStaged();
  await cluster.call((broker) => change(broker, orders));
  expect(await run(producer.end(true))).toBe(code);
});

test('a delayed TxnOffsetCommit does not overwrite a later one of its transaction', async () => {
  const { network, time, orders, producer, run, committed } = await setUpStaged();
  const release = network.impose(
    'hold',
    ({ route, from }) => route === 'stage-offsets' && from === 'broker-3',
  );
  const late = producer.stage('workers', orders, 10, 3);
  await time.runFor(100);
  producer.hangUp();
  for (const offset of [10, 20]) await run(producer.stage('workers', orders, offset, 2));
  release();
  expect(await run(late)).toEqual({ error: 'COORDINATOR_LOAD_IN_PROGRESS' });
  await run(producer.end(true));
  expect(await committed()).toEqual([20]);
});
