import { expect, test } from 'vitest';
import { SimulatedCluster } from '../simulation/cluster.ts';
import { registryOf, simulateRegistry, titled } from '../simulation/registry.ts';

const subjectsOf = ({ schemas }) => schemas.listSubjects('', 'all');

test('a cluster that changes no schema has no topic for them, and sends nothing about them', async () => {
  const { cluster, time, network, findTopic } = await simulateRegistry();
  expect(await cluster.call(subjectsOf)).toEqual([]);
  const broken = { type: 'JSON', text: '{' } as const;
  await expect(cluster.call(({ schemas }) => schemas.register('a', broken))).rejects.toMatchObject({
    code: 'INVALID_SCHEMA',
  });
  const routes = new Set<string>();
  network.onMessage = ({ route }) => routes.add(route);
  await time.runFor(35_000);
  expect([...routes].filter((route) => /schema|leader-read|await-records/.test(route))).toEqual([]);
  expect(findTopic()).toBeUndefined();
});

test('registrations through all brokers at once get one id for each schema', async () => {
  const { time, send, ids } = await simulateRegistry();
  const names = Array.from({ length: 12 }, (_, index) => `s${index}`);
  const [own, shared] = await time.settle(
    Promise.all([
      Promise.all(names.map((name, index) => send(name, 1 + (index % 3)))),
      Promise.all([1, 2, 3].map((via) => send('shared', via))),
    ]),
  );
  expect(new Set(shared).size).toBe(1);
  expect(new Set([...own, ...shared]).size).toBe(13);
  const expected = {
    ...Object.fromEntries(names.map((name, index) => [name, own[index]])),
    shared: shared[0],
  };
  for (const via of [1, 2, 3]) expect(await ids(via)).toEqual(expected);
});

test.each([
  ['was committed', ({ route, isReply }) => route === 'append' && isReply],
  ['reached no follower', ({ route }) => route === 'replica-fetch'],
])('a deletion whose append %s when the leader died is made exactly once', async (_, isLost) => {
  const { cluster, time, network, register, partition } = await simulateRegistry();
  await cluster.call(({ schemas }) => schemas.alterConfig(null, { compatibility: 'NONE' }));
  for (const title of ['a', 'b', 'c'])
    await cluster.call(({ schemas }) => schemas.register('s', titled(title)));
  const log = await partition();
  const { leader } = log.state;
  const { endOffset } = log.logOn(leader);
  const heal = network.impose('drop', isLost);
  const deleted = cluster.ask((leader % 3) + 1, ({ schemas }) => schemas.deleteVersion('s', 'latest', false));
  await time.runUntil(() => log.logOn(leader).endOffset > endOffset);
  await time.runFor(100);
  cluster.kill(leader);
  heal();

  expect(await time.settle(deleted)).toBe(3);
  expect(await cluster.call(({ schemas }) => schemas.listVersions('s', 'live'))).toEqual([1, 2]);
  expect(await register('next')).toBe(4);
});

test('a broker that has not heard of the registry neither calls it empty nor starts another', async () => {
  const { cluster, time, network, register, send, ids } = await simulateRegistry({ brokers: 5 });
  await time.runFor(1000);
  const release = network.impose('hold', ({ from, to }) => from === 'store' && to === 'broker-5');
  expect(await register('a', 1)).toBe(1);
  const answers = Promise.all([cluster.ask(5, subjectsOf), send('b', 5)]);
  await time.runFor(500);
  release();
  expect(await time.settle(answers)).toEqual([['a'], 2]);
  expect(await ids(1)).toEqual({ a: 1, b: 2 });
});

test('a change is answered only once the other brokers have it, but does not wait long for a frozen one', async () => {
  const { cluster, time, network, register, partition } = await simulateRegistry();
  const views = () => [2, 3].map((id) => cluster.broker(id).schemaCatalog.view?.versionsOf('a').length);
  await cluster.call(({ schemaCatalog }) => schemaCatalog.catchUp(), 2);
  await register('first', 1);
  const release = network.impose('hold', ({ route }) => route === 'await-records');
  await register('second', 1);
  await register('a', 1);
  expect(views()).toEqual([1, undefined]);
  release();

  const { replicas, leader } = (await partition()).state;
  network.impose('drop', ({ route }) => route === 'catch-up-schemas');
  const startMs = time.nowMs;
  await register(
    'b',
    replicas.find((id) => id !== 2 && id !== leader),
  );
  expect(time.nowMs - startMs).toBeLessThan(1200);
  expect(cluster.broker(2).schemaCatalog.view.versionsOf('b')).toHaveLength(1);
});

test('schemas and the ids of deleted ones survive a power cut, a wiped store and a new disk', async () => {
  const { cluster, time, network, register, send, ids } = await simulateRegistry();
  await register('kept');
  await register('gone');
  for (const isPermanent of [false, true])
    await cluster.call(({ schemas }) => schemas.deleteSubject('gone', isPermanent));
  cluster.kill('controller-1');
  cluster.cutPower(1, 2, 3);
  cluster.replaceDisk(3);
  cluster.store.flush();

  // The controller is slow to reach the brokers with data, and the blank one is asked first.
  const release = network.impose(
    'hold',
    ({ from, to }) => from === 'controller-1' && /^broker-[12]/.test(to),
  );
  for (const id of [1, 2, 3]) void cluster.launch(id);
  await time.runFor(500);
  await cluster.start('controller-1');
  const early = send('new', 3);
  await time.runFor(1000);
  release();
  expect(await time.settle(early)).toBe(3);
  expect(await ids(3)).toEqual({ kept: 1, new: 3 });
  expect(await register('gone')).toBe(2);
});

test("a new cluster's schemas are on three disks from the first one", async () => {
  const cluster = new SimulatedCluster({});
  const { send, findTopic } = registryOf(cluster);
  await cluster.start('controller-1', 1);
  const registered = send('a', 1);
  await cluster.time.runFor(1000);
  expect(findTopic()).toBeUndefined();
  await cluster.start(2, 3);
  await cluster.time.settle(registered);
  const { replicas, min_isr } = cluster.broker(1).metadata.image.partition(findTopic(), 0);
  expect([replicas.length, min_isr]).toEqual([3, 2]);
});

test('a registry that began on one broker grows to three replicas, and leaves a drained broker', async () => {
  const cluster = new SimulatedCluster({ brokers: 4, config: { 'default.replication.factor': '1' } });
  const { register, ids, partition } = registryOf(cluster);
  await cluster.start('controller-1', 1);
  await register('a', 1);
  const log = await partition();
  await cluster.start(2, 3, 4);
  await cluster.time.runUntil(() => log.isHealthy && log.isr.length === 3);

  expect(await cluster.call(({ moves }) => moves.drain(1))).toContainEqual(
    expect.objectContaining({ topic: log.topic }),
  );
  await cluster.time.runUntil(() => log.isHealthy && log.hasFolderOn(1) === false);
  expect(log.isr).toEqual([2, 3, 4]);
  cluster.kill(1);
  expect(await register('b', 4)).toBe(2);
  expect(await ids(2)).toEqual({ a: 1, b: 2 });
});

test('an offline registry serves known ids, and after an unclean election is replayed anew and skips the lost ids', async () => {
  const { cluster, time, register, ids, partition } = await simulateRegistry({ brokers: 5 });
  await register('kept');
  const log = await partition();
  const [behind, ...others] = log.state.replicas.toReversed();
  const [witness, writer] = cluster.brokerIds.filter((id) => !log.state.replicas.includes(id));
  await cluster.stop(behind);
  expect(await register('lost', witness)).toBe(2);
  cluster.kill(...others);
  await cluster.start(behind);
  await time.runUntil(() => log.state.leader === null);

  expect(await cluster.call(({ schemas }) => schemas.describeSchema(2), witness)).toMatchObject(
    titled('lost'),
  );
  await expect(cluster.call(subjectsOf, witness)).rejects.toMatchObject({ code: 'LEADER_NOT_AVAILABLE' });

  expect(cluster.broker(writer).describeCluster('PLAINTEXT').schemaRegistry.fault).toMatch(/has no leader/);

  // The witness sleeps until the log is longer than the one that it read.
  cluster.process(witness).freeze();
  await cluster.call((api) => api.electLeader(log.topic, 0, { type: 'unclean' }), writer);
  await cluster.start(...others);
  await time.runUntil(() => log.isr.length === 3);
  const [first, second] = [await register('first', writer), await register('second', writer)];
  expect(first).toBeGreaterThan(2);
  expect(second).toBe(first + 1);
  cluster.process(witness).thaw();
  await time.runUntil(() => cluster.broker(witness).schemaCatalog.view.versionsOf('second').length > 0);
  expect(await ids(witness)).toEqual({ kept: 1, first, second });
});

test('compaction keeps the log short and its ids, and a broker that missed a deletion replays it anew', async () => {
  const { cluster, time, network, register, ids, partition } = await simulateRegistry({
    brokers: 4,
    walBytes: 4_000_000,
  });
  await register('gone');
  const log = await partition();
  const { leader, replicas } = log.state;
  const sleeper = cluster.brokerIds.find((id) => !replicas.includes(id));
  expect(await ids(sleeper)).toEqual({ gone: 1 });
  const heal = network.impose(
    'drop',
    ({ from, to, route }) =>
      [from, to].includes(`broker-${sleeper}`) && /leader-read|catch-up-schemas/.test(route),
  );
  const remove = async (subject) => {
    for (const isPermanent of [false, true])
      await cluster.call(({ schemas }) => schemas.deleteSubject(subject, isPermanent), leader);
  };
  await remove('gone');
  let lastId = 1;
  for (const title of ['a', 'b', 'c']) {
    const large = titled(title.repeat(800_000));
    lastId = (await cluster.call(({ schemas }) => schemas.register('large', large), leader)).id;
    await remove('large');
  }
  await time.runUntil(() => log.logOn(leader).tombstoneHorizon > 0, 120_000);
  expect(log.logOn(leader).sizeBytes).toBeLessThan(1_000_000);
  heal();
  expect(await register('new', sleeper)).toBe(lastId + 1);
  expect(await ids(sleeper)).toEqual({ new: lastId + 1 });
});

const SEEDS = Array.from({ length: Number(process.env.REGISTRY_SEEDS ?? 2) }, (_, index) => index + 1);

test.each(SEEDS)(
  'every answered registration keeps an id of its own through random faults, with seed %i',
  async (seed) => {
    const { cluster, time, network, send, ids } = await simulateRegistry({ seed });
    const pick = <Item>(items: Item[]) => items[Math.floor(cluster.random.fraction() * items.length)];
    const restart = async (id, stop) => {
      stop();
      await time.runFor(pick([10, 3000]));
      await cluster.start(id);
    };
    const faults = [
      (id) => restart(id, () => cluster.cutPower(id)),
      () => restart('controller-1', () => cluster.kill('controller-1')),
      () => cluster.store.flush(),
      (id) => cluster.isolate(id),
      () => network.impose('repeat', ({ route }) => route === 'append'),
      () => network.impose('drop', ({ route, isReply }) => route === 'append' && isReply),
    ];
    const answered = {};
    const requests = [];
    for (let round = 0; round < 5; round++) {
      for (const via of cluster.brokerIds)
        for (const name of [`a-${round}-${via}`, `b-${round}-${via}`])
          requests.push(
            send(name, via).then(
              (id) => Object.assign(answered, { [name]: id }),
              (error) => expect(error.retriable, error.message).toBe(true),
            ),
          );
      await time.runFor(20 * cluster.random.fraction());
      await pick(faults)(pick(cluster.brokerIds));
      await time.runFor(pick([100, 6000]));
      network.heal();
    }
    await time.settle(Promise.all(requests));
    expect(Object.keys(answered).length).toBeGreaterThan(0);
    for (const via of cluster.brokerIds) {
      const stored = await ids(via);
      expect(stored).toMatchObject(answered);
      expect(new Set(Object.values(stored)).size).toBe(Object.keys(stored).length);
    }
  },
);
