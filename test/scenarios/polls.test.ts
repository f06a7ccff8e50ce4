import { expect, test } from 'vitest';
import { deleteRecordsAtLeader } from '../../packages/broker/src/core/partition/requests/delete-records.ts';
import { simulateGroup } from '../simulation/member.ts';
import { countCalls } from '../simulation/world/count-calls.ts';

/** Ada has been given "c", and the group has committed "a" and "b". */
async function setUp() {
  const world = await simulateGroup({ config: { 'auto.leader.rebalance.enable': 'false' } });
  const { cluster, network, time } = world;
  const ada = world.member('ada', { maxRecords: 1, via: 1 });
  await world.orders.write([...'abcdefgh']);
  for (let count = 0; count < 3; count++) await ada.poll();
  expect(await world.committed()).toEqual([2]);
  const { activeCoordinator } = await cluster.readStore();
  const holdAppends = () =>
    network.impose(
      'hold',
      ({ from, to, isReply }) => from === activeCoordinator && to !== 'store' && !isReply,
    );
  const settlesSoon = async (work: Promise<unknown>) => {
    let isSettled = false;
    work.finally(() => (isSettled = true)).catch(() => {});
    await time.runFor(100);
    return isSettled;
  };
  return { ...world, ada, activeCoordinator, holdAppends, settlesSoon };
}

test('a poll with records does not wait for its commit, and commits and reads of offsets do', async () => {
  const { cluster, ada, time, holdAppends, settlesSoon } = await setUp();
  const release = holdAppends();
  expect(await time.settle(ada.send(), 100)).toMatchObject({ values: ['d'], isCommitPending: true });
  const described = cluster.ask(1, ({ consumers }) => consumers.describeGroup('workers'));
  const commit = cluster.ask(1, ({ consumers }) => consumers.commit(ada.ref, ada.cursor));
  expect(await settlesSoon(Promise.race([described, commit]))).toBe(false);
  release();
  expect((await time.settle(described)).offsets[0].offset).toBeGreaterThanOrEqual(3);
  await time.settle(commit);
});

test("a poll's commit is stored soon with no further request", async () => {
  const { cluster, ada, time, activeCoordinator, committed } = await setUp();
  await ada.poll();
  await time.runFor(200);
  cluster.kill(activeCoordinator);
  expect(await committed()).toEqual([3]);
});

test("a coordinator that is stopped first stores polls' commits", async () => {
  const { cluster, ada, activeCoordinator, committed } = await setUp();
  await ada.poll();
  await cluster.stopCoordinator(activeCoordinator);
  expect(await committed()).toEqual([3]);
});

test("a failover that loses polls' commits repeats records, and the member's next cursor makes up for them", async () => {
  const { cluster, ada, activeCoordinator, holdAppends, committed } = await setUp();
  holdAppends();
  await ada.poll();
  await ada.poll();
  cluster.kill(activeCoordinator);
  expect(await committed()).toEqual([2]);
  expect((await ada.poll()).values).toEqual(['f']);
  expect(await committed()).toEqual([5]);
});

test('a poll with no records is answered only once its commit is stored', async () => {
  const { ada, time, holdAppends, settlesSoon } = await setUp();
  await ada.poll({ maxRecords: 10 });
  const release = holdAppends();
  const empty = ada.send();
  expect(await settlesSoon(empty)).toBe(false);
  release();
  expect(await time.settle(empty)).not.toHaveProperty('isCommitPending');
});

test.each([
  ['an offset', ({ ada }, consumers) => consumers.commit(ada.ref, ada.cursor)],
  ['a member', ({ member }) => member('bob', { via: 1 }).send()],
])('a poll waits while a failover could undo the change of %s in its group', async (_, change) => {
  const world = await setUp();
  const { cluster, ada, time, holdAppends, settlesSoon } = world;
  const release = holdAppends();
  const changing = cluster.ask(1, ({ consumers }) => change(world, consumers));
  await time.runFor(50);
  const poll = ada.send({ autoCommit: false });
  expect(await settlesSoon(poll)).toBe(false);
  release();
  await time.settle(Promise.all([poll, changing]));
});

test('a coordinator whose appends are not confirmed soon stops answering polls', async () => {
  const { ada, time, holdAppends, settlesSoon } = await setUp();
  holdAppends();
  expect((await ada.poll()).values).toEqual(['d']);
  await time.runFor(600);
  expect(await settlesSoon(ada.send())).toBe(false);
});

test("a deposed coordinator's answers skip no record, and their commits have no effect", async () => {
  const { cluster, ada, orders, network, time, activeCoordinator: deposed } = await setUp();
  await orders.write(Array.from({ length: 500 }, String));
  // Neither that coordinator nor Ada's broker hears of the takeover.
  network.impose('drop', ({ from, to }) => [from, to].includes('store') && [from, to].includes(deposed));
  network.impose('drop', ({ from, to }) => from === 'store' && to === 'broker-1');
  const isReplaced = () => cluster.logged(/coordinator is active/).at(-1).service !== deposed;
  const offsets = [];
  const poll = async () => offsets.push((await time.settle(ada.send(), 100)).records[0].offset);
  while (!isReplaced()) {
    await poll();
    for (let waitedMs = 0; waitedMs < 20 && !isReplaced(); waitedMs++) await time.runFor(1);
  }
  const handledBefore = offsets.at(-1);
  await poll();
  expect(offsets).toEqual(offsets.map((_, index) => 3 + index));

  await time.runUntil(() => cluster.logged(/stepped down/).length > 0);
  const group = await time.settle(cluster.ask(2, ({ consumers }) => consumers.describeGroup('workers')));
  expect(group.offsets[0].offset).toBeLessThanOrEqual(handledBefore);
  expect((await ada.poll({ via: 2 })).records[0].offset).toBe(offsets.at(-1) + 1);
});

test('busy polls share appends, and a member with a backlog does not ask the leader what it has each time', async () => {
  const { ada, network, orders, activeCoordinator } = await setUp();
  const via = (orders.state.leader % 3) + 1;
  await orders.write(Array(20).fill('more'));
  const probes = countCalls(network, 'await-records');
  let appendCount = 0;
  network.impose('hold', ({ from, to, isReply }) => {
    if (from === activeCoordinator && to !== 'store' && !isReply) appendCount++;
    return false;
  });
  for (let count = 0; count < 20; count++) expect((await ada.poll({ via })).values).toHaveLength(1);
  expect([probes.count < 5, appendCount < 5]).toEqual([true, true]);
});

test('a member with a backlog learns at once that its next records were deleted', async () => {
  const { cluster, ada, orders, time } = await setUp();
  await ada.poll();
  const { leader } = orders.state;
  await time.settle(
    cluster.ask(leader, () => deleteRecordsAtLeader(orders.replicaOn(leader), 6, { waitMs: () => 1000 })),
  );
  expect(await ada.poll()).toMatchObject({ values: ['g'], gaps: [{ fromOffset: 4, toOffset: 6 }] });
});

test('reading ahead commits nothing and moves no partition, and says when the group rebalances', async () => {
  const { member, partitions, committed } = await simulateGroup({ partitions: 2 });
  for (const partition of partitions) await partition.write(['a', 'b']);
  const [ada, bob] = [member('ada', { maxRecords: 1 }), member('bob')];
  await expect(ada.poll({ readAhead: true })).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
  await ada.poll();
  expect(await ada.poll({ readAhead: true })).toMatchObject({ values: ['a'], rebalancing: false });
  await bob.poll();
  expect(await ada.poll({ readAhead: true })).toMatchObject({
    values: ['b'],
    partitions: [0, 1],
    rebalancing: true,
  });
  expect([(await bob.poll()).partitions, await committed()]).toEqual([[], [null, null]]);

  expect((await ada.poll()).partitions).toEqual([0]);
  expect(await committed()).toEqual([2, 1]);
  expect((await bob.poll()).values).toEqual(['b']);
});

test('a member that only reads ahead stays in its group, unless it holds up a rebalance', async () => {
  const { member, time } = await simulateGroup({ partitions: 2 });
  const ada = member('ada', { maxPollIntervalMs: 2000 });
  const readAheadForSeconds = async (count: number) => {
    for (let done = 0; done < count; done++) {
      await time.runFor(1000);
      await ada.poll({ readAhead: true });
    }
  };
  await ada.poll();
  await readAheadForSeconds(4);
  await member('bob').poll();
  await expect(readAheadForSeconds(4)).rejects.toMatchObject({ code: 'UNKNOWN_MEMBER_ID' });
});
