import { expect, test } from 'vitest';
import { changeQuorum } from '../src/core/recovery/partition-quorum.ts';
import { recoverPartition } from '../src/core/recovery/recover-partition.ts';

const quorum = (replicas, min_isr) => ({ replicas, directories: replicas.map(() => 'disk'), min_isr });
const partition = (replicas, minimum) => ({
  generation: 0,
  version: 7,
  leader: 1,
  isr: replicas,
  eligible: [],
  ...quorum(replicas, minimum),
});

const heardBy =
  (ids, { wiped = [] } = {}) =>
  (id) => ({
    liveness: 'alive',
    status: {
      identity: { id, directory_id: wiped.includes(id) ? 'new disk' : 'disk' },
      promise: { number: 0 },
      revision: ids.includes(id) ? 7 : 6,
    },
  });

const recovers = (state, ...ids) =>
  recoverPartition(state, heardBy(ids), {
    storeGeneration: { number: 1, settled: true },
    reported: new Map(ids.map((id) => [id, 'disk'])),
  }) !== undefined;

test('a change is announced, then applied, then final, each step once enough replicas have heard of the last', () => {
  const wanted = quorum([3, 4, 5], 2);
  const announced = changeQuorum(partition([1, 2, 3, 4, 5], 2), wanted, heardBy([]));
  expect(announced).toMatchObject({ replicas: [1, 2, 3, 4, 5], joint: wanted });
  expect(changeQuorum(announced, wanted, heardBy([1]))).toBe(announced);
  expect(changeQuorum(announced, wanted, heardBy([1, 2], { wiped: [2] }))).toBe(announced);

  const applied = changeQuorum(announced, wanted, heardBy([1, 2]));
  expect(applied).toMatchObject({
    ...wanted,
    isr: [3, 4, 5],
    retired: [1, 2],
    joint: { replicas: [1, 2, 3, 4, 5] },
  });
  expect(changeQuorum(applied, wanted, heardBy([1, 2, 3]))).toBe(applied);
  expect(changeQuorum(applied, wanted, heardBy([3, 4])).joint).toBeUndefined();
});

test('while a change is under way, a new store generation needs both quorums', () => {
  const announced = changeQuorum(partition([1, 2, 3], 2), quorum([1, 2, 3, 4, 5], 2), heardBy([]));
  expect(recovers(partition([1, 2, 3], 2), 2, 3)).toBe(true);
  expect(recovers(announced, 1, 2, 3)).toBe(false);
  expect(recovers(announced, 2, 3, 4, 5)).toBe(true);
});

test('a higher minimum applies at once, and its smaller recovery quorum only once that is confirmed', () => {
  const wanted = quorum([1, 2, 3], 2);
  const raised = changeQuorum(partition([1, 2, 3], 1), wanted, heardBy([]));
  expect(raised.min_isr).toBe(2);
  expect(recovers(raised, 2, 3)).toBe(false);
  expect(recovers(changeQuorum(raised, wanted, heardBy([1, 2])), 2, 3)).toBe(true);
});
