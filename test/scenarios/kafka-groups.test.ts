import { FetchOffsets, MAX_MEMBER_BYTES } from '@highwater/rpc';
import { expect, test } from 'vitest';
import { SimulatedKafkaMember } from '../simulation/kafka-member.ts';
import { simulateGroup } from '../simulation/member.ts';

/** Ada leads a stable group of one, in generation 1. */
async function withAda(options = {}) {
  const world = await simulateGroup();
  const { cluster, time } = world;
  const client = (name, settings = options) => new SimulatedKafkaMember(cluster, name, settings);
  const all = (...requests) => time.settle(Promise.all(requests));
  const ada = client('ada');
  await all(ada.join());
  await all(ada.sync());
  const failOver = async () => {
    const { activeCoordinator } = await cluster.readStore();
    cluster.kill(activeCoordinator);
    await cluster.start(activeCoordinator);
  };
  const keepAlive = async (seconds, ...members) => {
    const answers = new Set();
    for (let count = 0; count < seconds; count++) {
      await time.runFor(1000);
      for (const answer of await all(...members.map((member) => member.heartbeat()))) answers.add(answer);
    }
    return [...answers];
  };
  return { ...world, ada, client, all, failOver, keepAlive };
}

test('a stable group keeps its generation and assignments through the death of the coordinator', async () => {
  const { ada, all, failOver, keepAlive, orders, committed } = await withAda();
  await failOver();
  expect(await keepAlive(10, ada)).toEqual(['NONE']);
  expect(await all(ada.sync(), ada.commit(orders.key, 5))).toEqual(['ada', 'NONE']);
  expect(await committed()).toEqual([5]);
});

test('a parked join and a parked sync each outlast a coordinator, and their own sessions', async () => {
  const { ada, client, all, failOver, keepAlive, time } = await withAda();
  const bob = client('bob');
  const joining = bob.join();
  await time.runFor(500);
  await failOver();
  expect(await keepAlive(10, ada)).toEqual(['REBALANCE_IN_PROGRESS']);
  expect(await all(ada.join(), joining)).toMatchObject([
    { generation: 2 },
    { generation: 2, leader: ada.memberId },
  ]);

  const syncing = bob.sync();
  await time.runFor(500);
  await failOver();
  expect(await keepAlive(10, ada)).toEqual(['NONE']);
  expect(await all(ada.sync(), syncing)).toEqual(['ada', 'bob']);
});

test.each([
  ['an old client', { version: 2 }],
  ['a static member', { groupInstanceId: 'b' }],
])('the join of %s, sent again after its reply was lost, makes one member', async (_, settings) => {
  const { ada, client, all, failOver, network, time, describe } = await withAda();
  const lift = network.impose('drop', ({ route, isReply }) => route === 'join-kafka-group' && isReply);
  const joining = client('bob', settings).join();
  await time.runFor(500);
  lift();
  await failOver();
  const [led, followed] = await all(ada.join(), joining);
  expect(led.members.map(({ memberId }) => memberId)).toEqual([ada.memberId, followed.memberId]);
  expect(await describe()).toMatchObject({ protocol: 'kafka', memberCount: 2 });
});

test('a member whose broker dies during its join asks through another, and is counted once', async () => {
  const { cluster, ada, client, all, time } = await withAda();
  const bob = client('bob');
  bob.via = 2;
  const lost = bob.join().catch((error) => error.message);
  await time.runFor(500);
  cluster.kill(2);
  bob.via = 3;
  expect(await all(lost)).toEqual(['Broker 2 died.']);
  const joining = bob.join();
  await time.runFor(500);
  expect(await all(ada.join(), joining)).toMatchObject([
    { generation: 2, members: { length: 2 } },
    { generation: 2 },
  ]);
  expect(await all(ada.sync(), bob.sync())).toEqual(['ada', 'bob']);
});

test('a generation is not announced until the replicas have it', async () => {
  const { ada, all, network, time } = await withAda();
  const release = network.impose('hold', ({ route }) => route === 'replica-fetch');
  const joining = ada.join();
  await time.runFor(1500);
  expect(ada.generation).toBe(1);
  release();
  expect(await all(joining)).toMatchObject([{ generation: 2 }]);
});

test('heartbeats share an occasional append', async () => {
  const { ada, all, state } = await withAda();
  const endOffset = () => state.logOn(state.state.leader).endOffset;
  const before = endOffset();
  for (let count = 0; count < 50; count++) expect(await all(ada.heartbeat())).toEqual(['NONE']);
  expect(endOffset() - before).toBeLessThanOrEqual(1);
});

test.each(['commit', 'heartbeat'])(
  'a replaced coordinator accepts no %s from an expired member',
  async (request) => {
    const { cluster, ada, all, network, orders, time, describe } = await withAda();
    const { activeCoordinator: zombie } = await cluster.readStore();
    cluster.process(zombie).freeze();
    // Neither the zombie nor broker 3 hears that it was replaced.
    const blind = network.impose(
      'drop',
      ({ from, to }) => from === 'store' && [zombie, 'broker-3'].includes(to),
    );
    await time.runFor(15_000);
    cluster.process(zombie).thaw();
    ada.via = 3;
    const stale = ada[request](orders.key, 9);
    await time.runFor(1000);
    blind();
    expect(await all(stale)).toEqual(['UNKNOWN_MEMBER_ID']);
    expect(await describe()).toMatchObject({ state: 'Empty', offsets: [] });
  },
);

test('a broker that has not heard of a topic is not told that the group has no offset in it', async () => {
  const { cluster, ada, all, orders } = await withAda();
  await all(ada.commit(orders.key, 5));
  const request = { group: 'workers', topics: [{ name: 'orders', id: null, partitions: [0] }] };
  expect(await cluster.call(({ coordinator }) => coordinator.call(FetchOffsets, request))).toEqual({
    error: 'COORDINATOR_LOAD_IN_PROGRESS',
  });
});

test('the largest metadata and assignment are stored, and one byte more is refused', async () => {
  const text = 'x'.repeat(MAX_MEMBER_BYTES);
  const { ada, client, all, failOver } = await withAda({ metadata: Buffer.from(text) });
  await failOver();
  expect((await all(ada.sync()))[0] === text).toBe(true);
  await expect(all(client('bob', { metadata: Buffer.from(`${text}x`) }).join())).rejects.toMatchObject({
    code: 'MESSAGE_TOO_LARGE',
  });
});
