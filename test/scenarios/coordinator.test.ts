import { MemoryStore } from '@highwater/metadata/memory';
import { expect, test } from 'vitest';
import { SimulatedCluster } from '../simulation/cluster.ts';
import { simulateGroup } from '../simulation/member.ts';

test('members carry on through the death of the active coordinator, with the same cursors', async () => {
  const { cluster, member, orders, committed, time } = await simulateGroup();
  const ada = member('ada', { maxRecords: 1 });
  await orders.write(['a', 'b']);
  await ada.poll();
  cluster.kill((await cluster.readStore()).activeCoordinator);

  expect((await time.settle(ada.send(), 500)).values).toEqual(['b']);
  expect(await committed()).toEqual([1]);
});

test('offsets survive a power cut everywhere, with the store lost too', async () => {
  const { cluster, member, orders, committed } = await simulateGroup();
  const ada = member('ada');
  await orders.write(['a', 'b']);
  await ada.poll();
  await ada.commit();

  const others = [...cluster.controllerNames, ...cluster.coordinatorNames];
  cluster.kill(...others);
  cluster.cutPower(1, 2, 3);
  cluster.store.flush();
  await cluster.start(1, 2, 3, ...others);
  expect(await committed()).toEqual([2]);
});

test('a blank broker that reports first does not replace the committed offsets', async () => {
  const { cluster, member, orders, committed, time, network } = await simulateGroup();
  const ada = member('ada');
  await orders.write(['a', 'b']);
  await ada.poll();
  await ada.commit();
  cluster.kill(...cluster.serviceIds);
  cluster.replaceDisk(3);
  cluster.store.flush();

  // The brokers with data register first, but the controller is slow to reach them.
  const release = network.impose(
    'hold',
    ({ from, to }) => from === 'controller-1' && /^broker-[12]/.test(to),
  );
  for (const id of [1, 2, 3]) void cluster.launch(id);
  await time.runFor(500);
  await cluster.start('controller-1');
  await time.runFor(200);
  release();
  await cluster.start(...cluster.coordinatorNames);
  await time.runFor(10_000);
  expect(await committed()).toEqual([2]);
});

test('a frozen coordinator that wakes after losing its place changes nothing, and answers nothing', async () => {
  const { cluster, member, orders, network, committed, describe, time } = await simulateGroup();
  const ada = member('ada', { maxRecords: 1, sessionTimeoutMs: 6000, via: 1 });
  await orders.write(['a', 'b', 'c', 'd']);
  await ada.poll();
  const { cursor } = ada;
  const { activeCoordinator: zombie } = await cluster.readStore();
  cluster.process(zombie).freeze();
  // Neither the zombie nor broker 3 hears that it was replaced.
  const blind = network.impose(
    'drop',
    ({ from, to }) => from === 'store' && [zombie, 'broker-3'].includes(to),
  );
  const stalePoll = cluster.ask(3, ({ consumers }) => consumers.commit(ada.ref, cursor));
  let staleOffsets: unknown;
  cluster
    .ask(3, ({ consumers }) => consumers.describeGroup('workers'))
    .then(({ offsets }) => (staleOffsets = offsets));
  for (let count = 0; count < 3; count++) await ada.poll();
  expect(await committed()).toEqual([3]);

  cluster.process(zombie).thaw();
  await time.runFor(3000);
  expect(staleOffsets).toBeUndefined();
  expect(cluster.logged(/stepped down/).map(({ service }) => service)).toEqual([zombie]);
  blind();
  await time.settle(stalePoll);
  expect(await describe()).toMatchObject({ memberCount: 1, offsets: [{ offset: 3 }] });
});

test('a commit is not answered until the replicas have it', async () => {
  const { member, orders, network, time } = await simulateGroup();
  const ada = member('ada');
  await orders.write('a');
  await ada.poll();
  const release = network.impose('hold', ({ route }) => route === 'replica-fetch');
  let answered = false;
  ada.send().then(() => (answered = true));
  await time.runFor(3000);
  expect(answered).toBe(false);
  release();
  await time.runUntil(() => answered);
});

test('commits go on while the store is down', async () => {
  const { cluster, member, orders, committed, time } = await simulateGroup();
  const ada = member('ada');
  await ada.poll();
  cluster.isolate('store');
  for (let count = 0; count < 6; count++) {
    await time.runFor(10_000);
    await orders.write(`${count}`);
    await ada.poll();
    await ada.commit();
  }
  expect(await committed()).toEqual([6]);
});

test('plain writes and reads need no coordinator', async () => {
  const { cluster, orders, member } = await simulateGroup();
  cluster.kill(...cluster.coordinatorNames);
  await orders.write('a');
  expect(await orders.read()).toEqual(['a']);
  await expect(member('ada').poll()).rejects.toMatchObject({ code: 'COORDINATOR_NOT_AVAILABLE' });
});

test('clients can neither write, read, change nor delete the coordinator’s topic', async () => {
  const { cluster, state } = await simulateGroup();
  const refused = { code: 'INVALID_TOPIC_EXCEPTION' };
  await expect(state.write('forged', { key: 'k' })).rejects.toMatchObject(refused);
  await expect(state.read()).rejects.toMatchObject(refused);
  await expect(
    cluster.call((broker) => broker.alterTopic(state.topic, { partitions: 2 })),
  ).rejects.toMatchObject(refused);
  await expect(cluster.call((broker) => broker.deleteTopic(state.topic))).rejects.toMatchObject(refused);
  expect(await cluster.call((broker) => broker.listTopics())).toMatchObject([{ name: 'orders' }]);
});

test("a coordinator that saw the lost side of a split store still learns the brokers' new addresses", async () => {
  const { cluster, member, orders, committed, time } = await simulateGroup();
  const store = new MemoryStore(time, 'other');
  store.restore(cluster.store.save());
  cluster.split = { store, names: [...cluster.controllerNames, ...cluster.coordinatorNames] };
  await time.runFor(1000);
  cluster.split = undefined;
  await time.runFor(1000);
  cluster.kill(1, 2, 3);
  await cluster.start(1, 2, 3);

  const ada = member('ada');
  await orders.write('a');
  await ada.poll();
  await ada.commit();
  expect(await committed()).toEqual([1]);
});

test("a new cluster's offsets are on three disks from the first commit", async () => {
  const cluster = new SimulatedCluster({ coordinators: 1 });
  await cluster.start('controller-1', 'coordinator-1', 1);
  await cluster.time.runFor(1000);
  await cluster.start(2, 3);
  const { image } = cluster.broker(1).metadata;
  await cluster.time.runUntil(() => image.topics.has('__coordinator'));
  const { replicas, min_isr } = image.partition(image.topics.get('__coordinator'), 0);
  expect([replicas.length, min_isr]).toEqual([3, 2]);
});
