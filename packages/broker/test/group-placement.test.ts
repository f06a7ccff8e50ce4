import { expect, test } from 'vitest';
import { brokerFor } from '../src/kafka/groups/coordinator.ts';

const GROUPS = Array.from({ length: 3000 }, (_, index) => `group-${index}`);
const place = (...ids) =>
  GROUPS.map(
    (group) =>
      brokerFor(
        group,
        ids.map((nodeId) => ({ nodeId })),
      ).nodeId,
  );

test('groups spread evenly over the brokers, and only a dead broker’s move', () => {
  const [before, after] = [place(1, 2, 3), place(1, 3)];
  for (const id of [1, 2, 3]) expect(before.filter((placed) => placed === id).length).toBeGreaterThan(900);
  expect(new Set(before.filter((id, index) => id !== after[index]))).toEqual(new Set([2]));
});
