import { encodeBatch, NO_HEADERS } from '@highwater/protocol';
import { expect, test } from 'vitest';
import { appendForwarded } from '../../packages/broker/src/core/partition/requests/forwarded-appends.ts';
import { INTERNAL_TOPIC_CONFIG } from '../../packages/controller/src/core/topics/internal-config.ts';
import { fill, simulateMoves } from '../simulation/moves.ts';
import { SimulatedPartition, simulatePartition } from '../simulation/partition.ts';

const ON_THREE = [
  [1, 2, 3],
  [2, 3, 1],
  [3, 1, 2],
];

/** The queue `jobs`, which reads `orders` once `subscribe` is called. */
async function simulateStateTopic(...args: Parameters<typeof simulateMoves>) {
  const world = await simulateMoves(...args);
  const { cluster, time } = world;
  const image = (id = cluster.someBroker()) => cluster.broker(id).metadata.image;
  const stateTopic = (id?: number) => image(id).stateTopicsFor(image(id).topics.get('orders'))[0];
  const partitionsOf = (topic) =>
    Array.from(
      { length: topic.partition_count },
      (_, index) => new SimulatedPartition(cluster, topic, index),
    );
  const layoutOf = (topic) =>
    partitionsOf(topic).map(({ state }) => state && { replicas: state.replicas, leader: state.leader });
  const layouts = () => [image().topics.get('orders'), stateTopic()].map(layoutOf);
  return {
    ...world,
    image,
    stateTopic,
    states: () => partitionsOf(stateTopic()),
    subscribe: () => cluster.call(({ queues }) => queues.alter('jobs', { topics: ['orders'] })),
    /** Receives and accepts what `orders` has, and resolves to the number of records. */
    async work() {
      const request = { queue: 'jobs', topics: ['orders'], maxRecords: 10, maxBytes: 10_000, waitMs: 5000 };
      const { deliveries } = await cluster.call(({ queues }) => queues.receive(request));
      const accept = deliveries.flatMap(({ receipts }) => receipts);
      const { refused } = await cluster.call(({ queues }) => queues.settle('jobs', { accept }));
      return accept.length - refused.length;
    },
    /** Runs until each state partition is healthy, and has the replicas and the leader of its data. */
    async followed() {
      const all = () => [image().topics.get('orders'), stateTopic()].flatMap(partitionsOf);
      const isFollowed = () => new Set(layouts().map((layout) => JSON.stringify(layout))).size === 1;
      await time.runUntil(() => stateTopic() && isFollowed() && all().every(({ isHealthy }) => isHealthy));
      return layouts()[1];
    },
  };
}

test('a state topic can be described, but users cannot list, read, write, create, change or delete it', async () => {
  const { cluster, subscribe, stateTopic, states } = await simulateStateTopic(ON_THREE);
  await subscribe();
  const { name } = stateTopic();
  expect(JSON.stringify(await cluster.call((api) => api.listTopics()))).not.toContain(name);
  expect((await cluster.call((api) => api.describeTopic(name))).partitions).toHaveLength(3);
  for (const refused of [
    () => states()[0].write('x', { key: 'k' }),
    () => states()[0].read(),
    () => cluster.call((api) => api.createTopic({ name: `__queue-${'a'.repeat(22)}-${'b'.repeat(22)}` })),
    () => cluster.call((api) => api.createTopic({ name: name.toUpperCase() })),
    () => cluster.call((api) => api.alterTopic(name, { partitions: 9 })),
    () => cluster.call((api) => api.deleteTopic(name)),
    () => cluster.call(({ moves }) => moves.reassign([{ topic: name, partition: 0, replicas: [4] }])),
  ])
    await expect(refused()).rejects.toThrow(/is internal/);
});

test('a queue made while a broker is down commits its state, is listed as unhealthy, and heals', async () => {
  const { cluster, time, orders, partitions, subscribe, stateTopic, work, followed } =
    await simulateStateTopic(ON_THREE, { brokers: 3 });
  cluster.kill(3);
  await time.runUntil(() => orders.isr.length === 2);
  await subscribe();
  await partitions[2].write('a');
  expect(await work()).toBe(1);
  expect(await cluster.call((api) => api.listTopics())).toMatchObject([
    { unhealthyStateTopics: [{ name: stateTopic().name, underReplicated: 3, offline: 0 }] },
  ]);
  await cluster.start(3);
  await followed();
});

test('a batch of state may be larger than a segment, a fetch and the write-ahead log', async () => {
  const { cluster, time, orders } = await simulatePartition({
    brokers: 2,
    topic: { config: INTERNAL_TOPIC_CONFIG },
  });
  const timestampMs = time.wallMs();
  const batch = encodeBatch([
    { key: Buffer.from('k'), value: Buffer.alloc(3 << 20), headers: NO_HEADERS, timestampMs },
  ]);
  const { leader, leader_epoch } = orders.state;
  const target = { key: orders.key, leaderEpoch: leader_epoch, awaitCommit: true };
  await orders.write('before', { key: 'k' });
  const outcome = await cluster.call(
    ({ replicas }) => appendForwarded(replicas, target, batch, 5000, timestampMs),
    leader,
  );
  expect(outcome).toEqual({ baseOffset: 1 });
  cluster.cutPower(1, 2);
  await cluster.start(1, 2);
  await time.runUntil(() => orders.isHealthy);
  for (const id of [1, 2]) expect((await orders.bytesOn(id, 1)).length).toBe(batch.length);
});

test('a queue can be worked on a disk that is too full for new records', async () => {
  const config = { 'log.dirs.min.free.bytes': '100000' };
  const { cluster, time, orders, subscribe, work, followed } = await simulateStateTopic([[1]], {
    brokers: 1,
    config,
  });
  await subscribe();
  await followed();
  await orders.write('a');
  cluster.disk(1).capacityBytes = cluster.disk(1).usedBytes + 80_000;
  await time.runFor(1000);
  expect(await orders.write('b')).toMatchObject({ code: 'KAFKA_STORAGE_ERROR' });
  expect(await work()).toBe(1);
});

test("a state partition's leader follows that of its data", async () => {
  const { cluster, time, orders, subscribe, followed } = await simulateStateTopic([[1, 2, 3]]);
  await subscribe();
  await cluster.stop(1);
  await cluster.start(1);
  expect(await followed()).toMatchObject([{ leader: 2 }]);
  await cluster.call((api) => api.electLeader('orders', 0, { type: 'preferred' }));
  await time.runUntil(() => orders.state.leader === 1);
  expect(await followed()).toMatchObject([{ leader: 1 }]);
});

test('a state topic follows growth, a balance, a new replication factor and a new minimum', async () => {
  const { cluster, time, subscribe, states, followed } = await simulateStateTopic(ON_THREE);
  await subscribe();
  await cluster.call((api) => api.alterTopic('orders', { partitions: 5 }));
  expect(await followed()).toHaveLength(5);
  const planned = await cluster.call(({ moves }) => moves.balance());
  expect(new Set(planned.map(({ topic }) => topic))).toEqual(new Set(['orders']));
  await followed();
  await cluster.call(({ moves }) => moves.setReplicationFactor('orders', 4));
  expect((await followed()).map(({ replicas }) => replicas.length)).toEqual([4, 4, 4, 4, 4]);
  await cluster.call((api) => api.alterTopic('orders', { config: { 'min.insync.replicas': '3' } }));
  await time.runUntil(() => states().every(({ state }) => state.min_isr === 3));
});

test('a state partition that has already moved comes back when the move of its data is cancelled', async () => {
  const { cluster, time, orders, move, subscribe, states, followed } = await simulateStateTopic([[1, 2]]);
  await fill(orders, 50);
  await subscribe();
  await move([[3, 4]], { throttleBytesPerSecond: 2000 });
  await time.runUntil(() => states()[0].state.replicas.join() === '3,4');
  await cluster.call(({ moves }) => moves.cancel());
  expect(await followed()).toMatchObject([{ replicas: [1, 2] }]);
});

test('a drain lists the moves of state partitions at once, and the broker can then be removed', async () => {
  const { cluster, time, settled, deafen, listMoves, subscribe, stateTopic, followed, image } =
    await simulateStateTopic(ON_THREE);
  await subscribe();
  const hear = deafen(4);
  await cluster.call(({ moves }) => moves.drain(3));
  expect((await listMoves()).filter(({ topic }) => topic === stateTopic().name)).toHaveLength(3);
  hear();
  await followed();
  await settled();
  expect(await cluster.call(({ moves }) => moves.describeDrain(3))).toMatchObject({ replicaCount: 0 });
  await time.runUntil(() => cluster.directories.get(3).partitions().length === 0);
  await cluster.stop(3);
  await time.runUntil(() => !image().isLive(3));
  await cluster.call(({ moves }) => moves.removeBroker(3));
  expect([...image().brokers.keys()].sort()).toEqual([1, 2, 4]);
});

test('a state partition that had to start away from its data joins it later', async () => {
  const { cluster, time, partitions, subscribe, states, followed } = await simulateStateTopic([[1], [4]]);
  cluster.kill(4);
  await time.runUntil(() => partitions[1].state.leader === null);
  await subscribe();
  expect(states()[1].state.replicas).not.toContain(4);
  await cluster.start(4);
  expect(await followed()).toMatchObject([{ replicas: [1] }, { replicas: [4] }]);
});

test.each([
  ['queue', ({ queues }) => queues.delete('jobs')],
  ['topic', (api) => api.deleteTopic('orders')],
])("the state's files go with its %s, also on a broker that was down", async (_, remove) => {
  const { cluster, time, subscribe, states, followed } = await simulateStateTopic([[1, 2, 3]]);
  await subscribe();
  await followed();
  const [state] = states();
  cluster.kill(3);
  await cluster.call(remove);
  await cluster.start(3);
  await time.runUntil(() => [1, 2, 3].every((id) => state.hasFolderOn(id) === false));
});

test('a wiped store gets back a queue and its state, but not a deleted queue that an absent broker knew', async () => {
  const { cluster, time, subscribe, stateTopic, followed } = await simulateStateTopic(ON_THREE, {
    brokers: 3,
  });
  await cluster.call(({ queues }) => queues.alter('gone', {}));
  await subscribe();
  const before = stateTopic();
  cluster.kill(3);
  await cluster.call(({ queues }) => queues.delete('gone'));
  cluster.store.flush();
  await cluster.start(3);
  await time.runFor(10_000);
  await followed();
  const { image } = await cluster.readStore();
  expect([...image.queues.keys()]).toEqual(['jobs']);
  expect(image.topics.get(before.name)).toEqual(before);
});

/** Only broker 3 saves the state topic before the store forgets it, and it reports after the others have made a change. */
async function changeWhileForgotten(change: (broker) => Promise<unknown>) {
  const world = await simulateStateTopic(ON_THREE, { brokers: 3 });
  const { cluster, time, deafen, stateTopic, partitions } = world;
  await cluster.call(({ queues }) => queues.alter('jobs', {}));
  const saved = cluster.store.save();
  const hear = deafen(1, 2);
  void cluster.ask(3, ({ queues }) => queues.alter('jobs', { topics: ['orders'] })).catch(() => {});
  await time.runUntil(() => stateTopic(3));
  const forgotten = stateTopic(3);
  cluster.kill(1, 2, 3);
  cluster.store.restore(saved);
  hear();
  await cluster.start(1, 2);
  await time.runUntil(() =>
    partitions.every(({ state, isr }) => state.generation > 0 && isr.join() === '1,2'),
  );
  expect(stateTopic()).toBeUndefined();
  await cluster.call(change);
  await cluster.start(3);
  return { ...world, forgotten };
}

test.each([
  ['queue was deleted', ({ queues }) => queues.delete('jobs')],
  ['queue was replaced', ({ queues }) => queues.delete('jobs').then(() => queues.alter('jobs', {}))],
  ['topic was deleted', (api) => api.deleteTopic('orders')],
])('a state topic that a late report brings back is deleted if its %s', async (_, change) => {
  const { time, image, forgotten } = await changeWhileForgotten(change);
  await time.runUntil(() => image(3).deletions.has(forgotten.id));
  expect(image(3).topics.has(forgotten.name)).toBe(false);
});

test('a state topic that a late report brings back catches up with the growth and the moves of its topic', async () => {
  const { followed, stateTopic, forgotten } = await changeWhileForgotten(async (api) => {
    await api.alterTopic('orders', { partitions: 4 });
    await api.moves.reassign([{ topic: 'orders', partition: 0, replicas: [2, 1] }]);
  });
  expect(await followed()).toMatchObject([{ replicas: [2, 1] }, {}, {}, {}]);
  expect(stateTopic().id).toBe(forgotten.id);
});
