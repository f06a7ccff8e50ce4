import { expect, test } from 'vitest';
import { LOG_DIR } from '../simulation/cluster.ts';
import { createPartitions, simulatePartition } from '../simulation/partition.ts';

const BROKERS = [1, 2, 3];
const VALUES = Array.from({ length: 1000 }, (_, index) => `record ${index}`);

const describe = async ({ cluster, topic }) =>
  (await cluster.call((broker) => broker.describeTopic(topic))).partitions[0];
const elect = ({ cluster, topic }, request = {}) =>
  cluster.call((broker) => broker.electLeader(topic, 0, { type: 'unclean', ...request }));
const setAsideOn = (cluster, id) =>
  cluster
    .disk(id)
    .listFiles(`${LOG_DIR}/set-aside`)
    .filter((path) => path.endsWith('.log'));

/** The store keeps its content and becomes another instance, as Redis does when it restarts. */
const restartStore = ({ store }) => store.restore(store.save());

/** Starts the brokers on empty disks, and returns their own. */
async function startEmpty(cluster, ids: number[], meanwhile = (_cluster) => {}) {
  cluster.kill(...ids);
  const own = new Map(ids.map((id) => [id, cluster.replaceDisk(id)]));
  meanwhile(cluster);
  await cluster.start(...ids);
  await cluster.time.runFor(10_000);
  return own;
}

async function putBack(cluster, own: Map<number, unknown>) {
  for (const [id, disk] of own) {
    await cluster.stop(id);
    cluster.replaceDisk(id, disk);
    await cluster.start(id);
    await cluster.time.runFor(3000);
  }
}

test.each([
  ['a store that runs on', () => {}],
  ['a store that restarts too', restartStore],
])(
  'with every broker on an empty directory and %s, a partition is offline until they are back',
  async (_, meanwhile) => {
    const { cluster, orders, time } = await simulatePartition();
    await orders.write(VALUES);
    const directoryIds = new Map(cluster.directoryIds);
    const own = await startEmpty(cluster, BROKERS, meanwhile);

    const { offline, highWatermark } = await describe(orders);
    const directoryId = directoryIds.get(offline.waitingFor[0]);
    expect(highWatermark).toBeNull();
    expect(offline.reason).toContain(directoryId);
    expect(offline.reason).toContain('highwater leader-election');
    const why = { code: 'LEADER_NOT_AVAILABLE', message: expect.stringContaining(directoryId) };
    await expect(orders.read()).rejects.toMatchObject(why);
    expect(await orders.write('refused')).toMatchObject({ ...why, outcome: 'rejected' });

    await putBack(cluster, own);
    await time.runUntil(() => orders.isHealthy);
    for (const id of BROKERS) expect(await orders.valuesOn(id)).toEqual(VALUES);
    expect(await orders.write('next')).toBe(1000);
    expect(orders.state.unclean_epoch).toBeUndefined();
  },
);

test('a partition with one replica outlasts a start of its broker on an empty directory', async () => {
  const { cluster, orders, time } = await simulatePartition();
  const [single] = await createPartitions(cluster, {
    name: 'single',
    replicationFactor: 1,
    assignments: [[1]],
  });
  await orders.write('replicated');
  await single.write('only copy');
  const own = await startEmpty(cluster, [1]);
  expect(orders.isr).toEqual(BROKERS);
  expect(await describe(single)).toMatchObject({ leader: null, offline: { waitingFor: [1] } });
  await orders.write('meanwhile');

  await putBack(cluster, own);
  await time.runUntil(() => orders.isHealthy && single.isHealthy);
  expect(await single.read()).toEqual(['only copy']);
  expect(await orders.valuesOn(1)).toEqual(['replicated', 'meanwhile']);
});

test('folders that were moved away on every broker, and put back, are whole', async () => {
  const { cluster, orders, time } = await simulatePartition();
  await orders.write(VALUES);
  for (const id of BROKERS) await cluster.stop(id);
  const copies = BROKERS.map((id) => cluster.copyDisk(id));
  for (const id of BROKERS) cluster.disk(id).removePath(orders.folder);
  await cluster.start(...BROKERS);
  await time.runFor(10_000);
  expect((await describe(orders)).offline.reason).toMatch(/Broker \d has lost its log/);

  for (const id of BROKERS) {
    await cluster.stop(id);
    cluster.disk(id).removePath(orders.folder);
    for (const path of copies[id - 1].listFiles(orders.folder))
      cluster.disk(id).replaceFile(path, copies[id - 1].readFile(path));
    await cluster.start(id);
  }
  await time.runUntil(() => orders.isHealthy);
  expect(await orders.read()).toEqual(VALUES);
  expect(orders.state.unclean_epoch).toBeUndefined();
});

test.each([
  ['a store that runs on', () => {}],
  ['a store that restarts too', restartStore],
])(
  'an operator can give the directories up with %s, and one that returns keeps its records aside',
  async (_, meanwhile) => {
    const { cluster, orders, time } = await simulatePartition();
    await orders.write(VALUES);
    await time.runFor(6000);
    const segment = cluster.disk(3).readFile(`${orders.folder}/00000000000000000000.log`);
    const own = await startEmpty(cluster, BROKERS, meanwhile);

    const plan = await elect(orders, { dryRun: true });
    expect(plan).toMatchObject({
      loss: { abandoned: (await describe(orders)).offline.waitingFor, fromOffset: 0 },
    });
    expect(orders.state.leader).toBeNull();
    expect(await elect(orders, { leader: plan.leader })).toEqual(plan);
    await time.runUntil(() => orders.isHealthy);
    expect(await orders.write('anew')).toBe(0);

    await putBack(cluster, new Map([[3, own.get(3)]]));
    await time.runUntil(() => orders.isHealthy);
    expect(await orders.valuesOn(3)).toEqual(['anew']);
    expect(setAsideOn(cluster, 3).map((path) => cluster.disk(3).readFile(path))).toEqual([segment]);
    expect(cluster.logged(/lacks records below offset 1000 that were committed/)).toHaveLength(1);
  },
);

test('a store from before the cluster grew, and empty disks on the brokers that it lists, cost no record', async () => {
  const { cluster, orders, time } = await simulatePartition();
  await orders.write('first');
  const beforeGrowth = cluster.store.save();
  cluster.brokerIds.push(4, 5, 6);
  await cluster.start(4, 5, 6);
  const partitions = [{ topic: 'orders', partition: 0, replicas: [4, 5, 6] }];
  await cluster.call(({ moves }) => moves.alter({ kind: 'reassign', partitions }));
  await time.runUntil(() => orders.isHealthy && !orders.state.replicas.includes(1));
  const [later] = await createPartitions(cluster, { name: 'later', assignments: [[4, 5, 6]] });
  await orders.write(VALUES.slice(0, 100));
  await later.write('unknown to the store');

  cluster.kill('controller-1', 1, 2, 3, 4, 5, 6);
  cluster.store.restore(beforeGrowth);
  for (const id of BROKERS) cluster.replaceDisk(id);
  await cluster.start('controller-1', ...BROKERS);
  await time.runFor(20_000);
  expect(await orders.write('would take offset 0')).toMatchObject({ outcome: 'rejected' });
  await expect(createPartitions(cluster, { name: 'later' })).rejects.toThrow(
    /log directory of broker 1 or 2 or 3/,
  );

  await cluster.start(4, 5, 6);
  await time.runUntil(() => orders.isHealthy && later.isHealthy);
  expect(await orders.read()).toEqual(['first', ...VALUES.slice(0, 100)]);
  expect(await later.read()).toEqual(['unknown to the store']);
  expect(await orders.write('next')).toBe(101);
});

test('a replica that fell behind does not lead while the store has forgotten that, and the others are on empty disks', async () => {
  const { cluster, orders, time } = await simulatePartition();
  cluster.kill(1);
  await orders.write('acknowledged');
  const own = await startEmpty(cluster, [2, 3], () => {
    cluster.store.flush();
    void cluster.launch(1);
  });
  expect(await orders.write('would take offset 0')).toMatchObject({ outcome: 'rejected' });

  await putBack(cluster, own);
  await time.runUntil(() => orders.isHealthy);
  expect(await orders.read()).toEqual(['acknowledged']);
});

test("a directory that returns does not restore a state from before its stand-in's commits", async () => {
  const { cluster, orders, time, network } = await simulatePartition();
  await orders.write('a');
  cluster.kill(2);
  const own = cluster.replaceDisk(2);
  const hold = network.impose('hold', ({ from, route }) => from === 'broker-2' && route === 'replica-fetch');
  await cluster.start(2);
  await time.runFor(1000);
  // Broker 3 hears of the stand-in, and is gone as soon as it has done what the stand-in needs to join.
  hold();
  network.onMessage = ({ route }) => {
    const isLastStep = route === 'alter-isr' && orders.stateOn(3)?.changing_directory;
    if (isLastStep && cluster.broker(3)) cluster.process(3).freeze();
  };
  await time.runUntil(() => orders.isr.includes(2));
  network.onMessage = () => {};
  cluster.kill(3);
  expect(await orders.write('b')).toBe(1);

  cluster.kill('controller-1', 1, 2);
  cluster.replaceDisk(2, own);
  cluster.store.flush();
  await cluster.start('controller-1', 2, 3);
  await time.runFor(10_000);
  expect(await orders.write('would take offset 1')).toMatchObject({ outcome: 'rejected' });
  await cluster.start(1);
  await time.runUntil(() => orders.isHealthy);
  expect(await orders.read()).toEqual(['a', 'b']);
});

test.each([
  [2, 2],
  [2, 1],
  [3, 1],
])(
  'a replaced disk refills through a restart of the store, with %i replicas and a minimum of %i',
  async (replicationFactor, minimum) => {
    const { cluster, orders, time } = await simulatePartition({
      topic: {
        replicationFactor,
        assignments: [BROKERS.slice(0, replicationFactor)],
        config: { 'min.insync.replicas': `${minimum}` },
      },
    });
    await orders.write('a');
    cluster.kill(2);
    await time.runUntil(() => !orders.isr.includes(2));
    cluster.replaceDisk(2);
    restartStore(cluster);
    await cluster.start(2);
    await time.runUntil(() => orders.isHealthy);
    expect(await orders.valuesOn(2)).toEqual(['a']);
    expect(orders.state.unclean_epoch).toBeUndefined();
  },
);

test('where unclean elections are allowed, going on without the directories is reported as one', async () => {
  const { cluster, orders } = await simulatePartition({
    topic: { config: { 'unclean.leader.election.enable': 'true' } },
  });
  cluster.kill(1);
  await orders.write('given up');
  await startEmpty(cluster, [2, 3], () => {
    cluster.store.flush();
    void cluster.launch(1);
  });
  expect(await orders.write('anew')).toBe(0);
  expect((await describe(orders)).uncleanLeaderEpoch).toBeDefined();
  expect(cluster.logged(/records may be lost.*orders/)).toHaveLength(1);
});

test('a stand-in that catches up while no controller runs commits nothing in the name of the directory', async () => {
  const { cluster, orders, time } = await simulatePartition({ config: { 'request.timeout.ms': '8000' } });
  await orders.write('a');
  cluster.kill('controller-1', 2);
  cluster.replaceDisk(2);
  void cluster.launch(2);
  await time.runUntil(() => orders.logOn(2));
  expect(await orders.write('b', { via: 1 })).toMatchObject({ outcome: 'unknown' });
});
