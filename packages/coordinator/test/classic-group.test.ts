import { ConsumerSubscription } from '@highwater/protocol/kafka';
import { expect, test } from 'vitest';
import { leaveGroup } from '../src/core/groups/classic/membership.ts';
import { MAX_PENDING_IDS } from '../src/core/groups/classic/pending-member-ids.ts';
import { Bench, base64, Client, GROUP, REBALANCE_MS, SESSION_MS, stabilize } from './support/group-bench.ts';

const PARKED = { parked: true };

function stablePair(kinds = [{}, {}], config = {}) {
  const bench = new Bench(config);
  const [leader, follower] = kinds.map((kind) => new Client(bench, kind));
  stabilize(leader, follower);
  expect(bench.current).toMatchObject({ state: 'Stable', generation: 2, leader: leader.memberId });
  return { bench, leader, follower };
}

/** Lets time pass while these clients send heartbeats. */
function passWith(bench: Bench, durationMs: number, ...clients: Client[]) {
  for (let leftMs = durationMs; leftMs > 0; leftMs -= 1000) {
    for (const client of clients) client.heartbeat();
    bench.pass(Math.min(1000, leftMs));
  }
}

test('while joins are awaited a heartbeat is refused and a commit is not, and while syncs are, the reverse', () => {
  const { leader, follower } = stablePair();
  expect(leader.join()).toEqual(PARKED);
  expect([follower.heartbeat(), follower.commit(1)]).toEqual(['REBALANCE_IN_PROGRESS', 'NONE']);
  follower.join();
  expect([follower.heartbeat(), follower.commit(2)]).toEqual(['NONE', 'REBALANCE_IN_PROGRESS']);
  expect([leader.heartbeat(), leader.commit(3)]).toEqual(['ILLEGAL_GENERATION', 'ILLEGAL_GENERATION']);
});

test('a follower that joins again starts a rebalance only if its metadata has changed', () => {
  const { bench, follower } = stablePair();
  expect(follower.join()).toMatchObject({ generation: 2, members: [] });
  expect(bench.current.state).toBe('Stable');
  expect(follower.join({ protocols: [['range', base64('gave up a partition')]] })).toEqual(PARKED);
});

test('the protocol is the favourite of most among those that all have, and a member with none is refused', () => {
  const bench = new Bench({ 'group.initial.rebalance.delay.ms': '1' });
  const join = (names, options = {}) =>
    new Client(bench).join({ protocols: names.map((name) => [name, '']), ...options });
  for (const names of [
    ['own', 'a', 'b'],
    ['b', 'a'],
    ['own', 'b', 'a'],
  ])
    join(names);
  bench.pass(1);
  expect(bench.current.protocolName).toBe('b');
  for (const answer of [join(['own']), join([]), join(['b'], { protocolType: 'connect' })])
    expect(answer).toEqual({ error: 'INCONSISTENT_GROUP_PROTOCOL' });
});

test('a parked member outlives its session, and one that only heartbeats is dropped at the rebalance timeout', () => {
  const { bench, leader, follower } = stablePair();
  leader.join();
  passWith(bench, REBALANCE_MS, follower);
  expect(leader.awaitJoin()).toEqual(PARKED);
  bench.pass(1);
  expect(leader.awaitJoin()).toMatchObject({ generation: 3, members: [{ memberId: leader.memberId }] });
  expect(follower.heartbeat()).toBe('UNKNOWN_MEMBER_ID');
});

test('a leader that never assigns is dropped at the rebalance timeout', () => {
  const { bench, leader, follower } = stablePair();
  leader.join();
  follower.join();
  leader.awaitJoin();
  expect(follower.sync()).toEqual(PARKED);
  passWith(bench, REBALANCE_MS + 1, leader, follower);
  expect(follower.sync()).toEqual({ error: 'REBALANCE_IN_PROGRESS' });
  expect(follower.join()).toMatchObject({ leader: follower.memberId });
});

test('the initial delay starts again with each new member, and applies only to an empty group', () => {
  const bench = new Bench({ 'group.initial.rebalance.delay.ms': '3000' });
  const [first, second] = [new Client(bench), new Client(bench)];
  first.join();
  bench.pass(2000);
  second.join();
  bench.pass(2999);
  expect(first.awaitJoin()).toEqual(PARKED);
  bench.pass(1);
  expect([first.awaitJoin().generation, second.awaitJoin().generation]).toEqual([1, 1]);
  second.leave();
  expect(first.join().generation).toBe(2);
});

test('a restarted static member takes its place and assignment with no rebalance, and fences its old id', () => {
  const { bench, leader, follower } = stablePair([{ instanceId: 'a' }, { instanceId: 'b' }]);
  const again = new Client(bench, { instanceId: 'a' });
  expect(again.join()).toMatchObject({ generation: 2, leader: again.memberId, skipAssignment: true });
  expect(again.sync().assignment).toBe(base64('a@2'));
  expect([leader.heartbeat(), leader.commit(1)]).toEqual(['FENCED_INSTANCE_ID', 'FENCED_INSTANCE_ID']);

  const older = new Client(bench, { instanceId: 'a', canSkipAssignment: false });
  expect(older.join()).toMatchObject({ generation: 2, leader: again.memberId, members: [] });
  expect(follower.heartbeat()).toBe('NONE');
  expect(leaveGroup(bench.groups, GROUP, [{ memberId: '', instanceId: 'a' }]).errors).toEqual(['NONE']);
  expect(follower.heartbeat()).toBe('REBALANCE_IN_PROGRESS');
});

test('a static consumer that restarts with other topics starts a rebalance', () => {
  const bench = new Bench();
  const restart = (subscription) => {
    const client = new Client(bench, { instanceId: 'a' });
    client.join({ protocols: [['range', ConsumerSubscription.encode(subscription).toString('base64')]] });
    client.sync();
    return client.generation;
  };
  expect([
    restart({ topics: ['x', 'y'], generationId: 7 }),
    restart({ topics: ['y', 'x'] }),
    restart({ topics: ['x', 'y', 'z'] }),
  ]).toEqual([1, 1, 2]);
});

test('a static member that misses a rebalance keeps its place until its session ends', () => {
  const { bench, leader, follower } = stablePair([{}, { instanceId: 'b' }]);
  leader.join();
  passWith(bench, REBALANCE_MS + 1, follower);
  expect(leader.awaitJoin().members).toHaveLength(2);
  passWith(bench, SESSION_MS, leader);
  expect(bench.memberIds).toEqual([leader.memberId]);
});

test('ids that are handed out store no member, run out with the session, and are bounded', () => {
  const bench = new Bench();
  const clients = Array.from(
    { length: MAX_PENDING_IDS + 1 },
    () => new Client(bench, { mustConfirmId: true }),
  );
  expect(new Set(clients.map((client) => client.join().error))).toEqual(new Set(['MEMBER_ID_REQUIRED']));
  expect(bench.memberIds).toEqual([]);
  expect([clients[0].join(), clients[1].join()]).toEqual([{ error: 'UNKNOWN_MEMBER_ID' }, PARKED]);
  bench.pass(SESSION_MS + 1);
  expect(clients[1].awaitJoin().generation).toBe(1);
  expect(clients[2].join()).toEqual({ error: 'UNKNOWN_MEMBER_ID' });
});

test('what is past a limit is refused, and leaves the group as it was', () => {
  const config = { 'group.max.size': '2', 'coordinator.max.metadata.bytes': '4000' };
  const { bench, leader, follower } = stablePair(undefined, config);
  const { writes } = bench;
  expect([
    new Client(bench).join().error,
    follower.join({ protocols: [['range', base64('x'.repeat(4000))]] }).error,
    leader.commit(1, 'x'.repeat(4096)),
    leader.commit(1, 'x'.repeat(4097)),
  ]).toEqual(['GROUP_MAX_SIZE_REACHED', 'POLICY_VIOLATION', 'POLICY_VIOLATION', 'OFFSET_METADATA_TOO_LARGE']);
  expect(bench.writes).toBe(writes);
});

test('a generation is not used again after the group has been empty', () => {
  const { bench, leader, follower } = stablePair();
  leader.leave();
  follower.leave();
  bench.failOver();
  expect(new Client(bench).join().generation).toBe(4);
});
