import { expect, test } from 'vitest';
import { groupOfMember, syncMember } from '../src/core/groups/http/sync-member.ts';
import { attempt, Bench, GROUP, SESSION_MS } from './support/group-bench.ts';

test('a malformed cursor is called invalid, even when the last member has just left', () => {
  const { groups } = new Bench();
  const ref = { group: GROUP, member: 'a' };
  const settings = { topics: [], awaited: [], strategy: 'sticky', sessionTimeoutMs: SESSION_MS };
  syncMember(groups, { ...ref, session: 'a', settings, from: 'earliest', latest: [], heardOf: [] });
  groupOfMember(groups, ref).remove('a', undefined);
  const answer = attempt(() => groupOfMember(groups, ref).heartbeat({ ...ref, cursor: 'malformed' }));
  expect(answer).toEqual({ error: 'INVALID_CURSOR' });
});
