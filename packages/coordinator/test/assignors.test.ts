import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ASSIGNORS, type Assignment } from '../src/core/groups/http/assignors.ts';

const OPTIONS = { seed: 11, numRuns: 200 };
const TOPIC_IDS = ['a', 'b', 'c'];

const counts = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 3, maxLength: 3 });

function inputOf(subscriptions: string[][], partitionCounts: number[], previous: Assignment = new Map()) {
  const members = new Map(subscriptions.map((ids, index) => [`m${index}`, new Set(ids)]));
  const wanted = TOPIC_IDS.map((id, index) => [id, partitionCounts[index]] as const);
  return { members, topics: new Map(wanted.filter(([id]) => subscriptions.flat().includes(id))), previous };
}

const loadsOf = (assignment: Assignment, memberCount: number) =>
  Array.from(
    { length: memberCount },
    (_, index) => [...assignment.values()].filter((name) => name === `m${index}`).length,
  );

test.each(Object.entries(ASSIGNORS))('%s gives each partition to one of its subscribers', (_, assign) => {
  const subscriptions = fc.array(fc.subarray(TOPIC_IDS), { minLength: 1, maxLength: 6 });
  fc.assert(
    fc.property(subscriptions, counts, (wanted, partitionCounts) => {
      const input = inputOf(wanted, partitionCounts);
      const assignment = assign(input);
      expect(assignment.size).toBe([...input.topics.values()].reduce((a, b) => a + b, 0));
      for (const [key, name] of assignment) expect(input.members.get(name)).toContain(key.split('/')[0]);
    }),
    OPTIONS,
  );
});

test('sticky stays even, and moves only what a newcomer takes or a leaver had', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 7 }), counts, (memberCount, partitionCounts) => {
      const assign = (count: number, previous?: Assignment) =>
        ASSIGNORS.sticky(inputOf(Array(count).fill(TOPIC_IDS), partitionCounts, previous));
      const before = assign(memberCount);
      const grown = assign(memberCount + 1, before);
      const shrunk = assign(memberCount, grown);
      const newcomer = `m${memberCount}`;
      for (const [key, name] of grown)
        if (name !== newcomer) expect([before.get(key), shrunk.get(key)]).toEqual([name, name]);
      for (const loads of [loadsOf(grown, memberCount + 1), loadsOf(shrunk, memberCount)]) {
        expect(Math.max(...loads) - Math.min(...loads)).toBeLessThanOrEqual(1);
      }
    }),
    OPTIONS,
  );
});
