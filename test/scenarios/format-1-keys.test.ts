import { encodeBatch, NO_HEADERS } from '@highwater/protocol';
import { digestOf, splitPartitionKey } from '@highwater/rpc';
import { expect, test } from 'vitest';
import { storeProduced } from '../../packages/broker/src/core/partition/kafka-requests/produce.ts';
import { simulateGroup } from '../simulation/member.ts';
import { coordinatorPartition, createPartitions } from '../simulation/partition.ts';

const FIRST_OFFSET = 41;
const BINDING = {
  producerId: 7,
  producerEpoch: 0,
  partitionCount: 1,
  maxBatchBytes: 1000,
  baseOffsets: [FIRST_OFFSET],
};
const RECEIPT = { producerId: 8, number: 1, receipt: JSON.stringify([[[1, 0]], [FIRST_OFFSET, 1]]) };

/** Starts the coordinators on a log that ends with keys as format 1 stored them, each for the request `old`. */
async function setUp(maxKeys: number) {
  const { cluster, time, partitions } = await simulateGroup({
    partitions: 1,
    config: { 'idempotency.max.keys': `${maxKeys}` },
  });
  const { topicId } = splitPartitionKey(partitions[0].key);
  const entries = [
    [['pin', digestOf(topicId, 'plain')], BINDING],
    [['pin', digestOf(topicId, '"quoted"')], BINDING],
    [['receipt', digestOf('User:ada:plain')], RECEIPT],
    [['receipt', digestOf('User:ada:"quoted"')], RECEIPT],
    [['pin', digestOf(topicId, 'newest')], BINDING],
  ] as const;
  const stamped = { headers: NO_HEADERS, timestampMs: time.wallMs() };
  const batch = encodeBatch(
    entries.map(([key, value]) => ({
      ...stamped,
      key: Buffer.from(JSON.stringify(key)),
      value: Buffer.from(
        JSON.stringify({
          version: 1,
          ...value,
          fingerprint: key[0] === 'pin' ? digestOf('old') : 'old',
          createdMs: time.wallMs(),
        }),
      ),
    })),
  );
  cluster.kill(...cluster.coordinatorNames);
  const state = await coordinatorPartition(cluster);
  const replica = state.replicaOn(state.state.leader);
  storeProduced(
    { replica, leadership: replica.leadership },
    batch,
    { awaitCommit: true, maxExpandedBytes: 0 },
    time,
  );
  await cluster.start(...cluster.coordinatorNames);
  await time.runFor(5000);

  const recordsOf = (value: string) => [{ ...stamped, key: null, value: Buffer.from(value), partition: 0 }];
  const identityOf = (value: string, key: object) =>
    ({ kind: 'key', key: 'plain', fingerprint: value, ...key }) as const;
  return {
    cluster,
    orders: partitions[0],
    write: async (value: string, key: object) =>
      (
        await cluster.call((broker) =>
          broker.write('orders', recordsOf(value), 'all', identityOf(value, key)),
        )
      ).offsets[0],
    commit: async (value: string, key: object) =>
      (
        await cluster.call((broker) =>
          broker.transact({
            records: recordsOf(value),
            topics: ['orders'],
            identity: identityOf(value, key),
          }),
        )
      ).offsets[0],
  };
}

const ADA = { user: 'User:ada' };
const QUOTED = { key: 'quoted', spelling: '"quoted"' };

test.each([
  ['loose', 10_000],
  ['packed into blocks', 10],
])(
  'keys of format 1 that are %s recognise their repeats, and take no other write for one',
  async (_, maxKeys) => {
    const { orders, write, commit } = await setUp(maxKeys);
    for (const key of [{}, ADA, QUOTED, { ...ADA, ...QUOTED }])
      expect(await write('old', key)).toBe(FIRST_OFFSET);
    for (const key of [ADA, { ...ADA, ...QUOTED }]) expect(await commit('old', key)).toBe(FIRST_OFFSET);
    await expect(write('new', {})).rejects.toMatchObject({ code: 'IDEMPOTENCY_KEY_REUSED' });

    const bob = { user: 'User:bob' };
    expect([await write('new', bob), await write('new', bob), await write('old', ADA)]).toEqual([
      0,
      0,
      FIRST_OFFSET,
    ]);
    expect(await orders.read()).toEqual(['new']);
  },
);

test("a transaction's key of format 1 is refused once its topic is made anew", async () => {
  const { cluster, commit } = await setUp(10_000);
  await cluster.call((broker) => broker.deleteTopic('orders'));
  const [remade] = await createPartitions(cluster, { name: 'orders', partitions: 1 });
  await cluster.time.runUntil(() => remade.isHealthy);
  await expect(commit('old', ADA)).rejects.toMatchObject({ code: 'IDEMPOTENCY_KEY_REUSED' });
});
