import { expect, test } from 'vitest';
import { syncMember } from '../src/core/groups/http/sync-member.ts';
import { Bench, GROUP, SESSION_MS } from './support/group-bench.ts';

test('members that expire together are removed over as many appends as they need', () => {
  const bench = new Bench();
  const settings = { topics: [], awaited: [], strategy: 'sticky', sessionTimeoutMs: SESSION_MS };
  for (const member of ['a', 'b', 'c', 'd', 'e'])
    syncMember(bench.groups, {
      group: GROUP,
      member,
      session: member,
      settings,
      from: 'earliest',
      latest: [],
      heardOf: [],
    });
  let sentWrites = 0;
  Object.defineProperty(bench.groups.context.log, 'isFull', { get: () => bench.writes - sentWrites >= 2 });
  const left = [1, 2, 3].map(() => {
    sentWrites = bench.writes;
    bench.pass(2 * SESSION_MS);
    return bench.stored.httpMembers.size;
  });
  expect(left).toEqual([3, 1, 0]);
});
