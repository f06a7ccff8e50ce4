import { expect, test } from 'vitest';
import { MAX_SHARE_MEMBER_BYTES } from '../src/core/groups/share/share-groups.ts';
import { Bench, Client, GROUP } from './support/group-bench.ts';

const TIMEOUT_MS = 45_000;

const beat = (bench: Bench, memberId: string, epoch: number, topics: string[] | null = null, group = GROUP) =>
  bench.groups.shareGroups.heartbeat({
    ...{ group, memberId, epoch, topics },
    ...{ rackId: null, clientId: '', host: '', sessionTimeoutMs: TIMEOUT_MS },
  });
const idsIn = (bench: Bench) =>
  bench.groups.shareGroups.describe(GROUP).members.map(({ memberId }) => memberId);

test('a member keeps its subscription, may repeat a heartbeat, and writes nothing', () => {
  const bench = new Bench();
  const { writes } = bench;
  expect(beat(bench, 'a', 0, ['t'])).toEqual({ epoch: 1, topics: ['t'] });
  expect(beat(bench, 'a', 0, ['t'])).toEqual({ epoch: 1, topics: ['t'] });
  beat(bench, 'b', 0, ['t']);
  expect(beat(bench, 'a', 1)).toEqual({ epoch: 2, topics: ['t'] });
  expect(beat(bench, 'a', 1, ['u'])).toEqual({ epoch: 3, topics: ['u'] });
  expect(beat(bench, 'a', 4)).toEqual({ error: 'FENCED_MEMBER_EPOCH' });
  expect(bench.writes).toBe(writes);
});

test('a silent member expires, unless the coordinator could not hear it', () => {
  const bench = new Bench();
  for (const memberId of ['silent', 'alive']) beat(bench, memberId, 0, ['t']);
  bench.nowMs += 10 * TIMEOUT_MS;
  bench.groups.renewSessions();
  bench.pass(TIMEOUT_MS);
  expect(idsIn(bench)).toEqual(['silent', 'alive']);
  beat(bench, 'alive', 2);
  bench.pass(1000);
  expect(idsIn(bench)).toEqual(['alive']);
  expect(beat(bench, 'silent', 1)).toEqual({ error: 'UNKNOWN_MEMBER_ID' });
  bench.pass(TIMEOUT_MS);
  expect(bench.groups.shareGroups.namesWithMembers).toEqual([]);
});

test('members are limited in number and in memory, which those that expire give back', () => {
  const bench = new Bench({ 'group.max.size': '1' });
  beat(bench, 'a', 0, ['t']);
  expect(() => beat(bench, 'b', 0, ['t'])).toThrow('group.max.size');
  const topics = ['t'.repeat(MAX_SHARE_MEMBER_BYTES / 2)];
  beat(bench, 'a', 0, topics, 'large');
  expect(() => beat(bench, 'a', 0, topics, 'second')).toThrow(`${MAX_SHARE_MEMBER_BYTES} bytes`);
  expect(bench.groups.shareGroups.namesWithMembers).toEqual([GROUP, 'large']);
  bench.pass(2 * TIMEOUT_MS);
  expect(beat(bench, 'a', 0, topics, 'second')).toMatchObject({ epoch: 1 });
});

test('a name belongs to the kind of group that had it first', () => {
  const bench = new Bench();
  beat(bench, 'a', 0, ['t']);
  expect(new Client(bench).join()).toMatchObject({ error: 'INCONSISTENT_GROUP_PROTOCOL' });
  const stranger = { group: 'queue', generation: -1, memberId: '', instanceId: null };
  expect(bench.groups.validateOffsetCommit(stranger, false)).toEqual({ error: 'GROUP_ID_NOT_FOUND' });

  beat(bench, 'a', -1);
  new Client(bench).join();
  expect(() => beat(bench, 'a', 0, ['t'])).toThrow('is a consumer group');
});
