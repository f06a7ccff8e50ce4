import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ClusterImage, changesToMerge, KEYS } from '../src/index.ts';

const change = (key, record) => [key, JSON.stringify(record)] as const;
const topic = (id, version) => change(KEYS.topic('orders'), { name: 'orders', id, generation: 0, version });
const state = (id, generation, version) =>
  change(KEYS.partition('orders', 0), { topic_id: id, replicas: [1], generation, version });
const deletion = (id, version) => change(KEYS.deletion(id), { name: 'orders', generation: 0, version });

function merged(batches, minPartitionGeneration = 0) {
  const image = new ClusterImage();
  for (const batch of batches) image.apply(changesToMerge(image, batch, { minPartitionGeneration }));
  return Object.fromEntries(image.records);
}

test('copies of any age, merged in any order, give the newest records', () => {
  const history = [
    [topic('a', 1), state('a', 0, 1)],
    [topic('a', 1), state('a', 0, 2)],
    [deletion('a', 3)],
    [deletion('a', 3), topic('b', 4), state('b', 0, 4)],
    [deletion('a', 3), topic('b', 4), state('b', 1, 2)],
  ];
  const property = fc.property(fc.shuffledSubarray([0, 1, 2, 3, 4], { minLength: 1 }), (order) => {
    expect(merged(order.map((index) => history[index]))).toEqual(merged([history[Math.max(...order)]]));
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});

test('when two topics of one name meet, the later one keeps its own partitions', () => {
  const [later, other] = [
    [topic('a', 9), state('a', 0, 9)],
    [topic('b', 4), state('b', 3, 1)],
  ];
  expect(merged([later, other])).toEqual(merged([later]));
  expect(merged([other, later])).toEqual(merged([later]));
});

test('a removed key removes nothing, and a deletion record removes its topic', () => {
  const created = [topic('a', 1), state('a', 0, 1)];
  expect(merged([created, [[KEYS.topic('orders'), null]]])).toEqual(merged([created]));
  expect(Object.keys(merged([created, [deletion('a', 2)]]))).toEqual([KEYS.deletion('a')]);
});

test('a partition state from before a promised store generation replaces none, and has no leader', () => {
  const key = KEYS.partition('orders', 0);
  const withLeader = (version) =>
    change(key, { topic_id: 'a', replicas: [1], leader: 1, generation: 0, version });
  expect(merged([[topic('a', 1), withLeader(9)], [withLeader(10)]], 1)[key]).toMatchObject({
    leader: null,
    version: 9,
  });
});

test("a directory's highest epoch wins, whichever store generation recorded it", () => {
  const epoch = (epoch, generation) => [
    change(KEYS.directory('d'), { broker: 1, history: [['a', epoch]], generation, version: 1 }),
  ];
  expect(merged([epoch(3, 2), epoch(9, 0), epoch(4, 3)])[KEYS.directory('d')]).toMatchObject({
    history: [['a', 9]],
  });
});
