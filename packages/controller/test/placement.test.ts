import fc from 'fast-check';
import { expect, test } from 'vitest';
import { brokerRing, placeReplicas } from '../src/core/topics/placement.ts';

function place(racks, partitions, replicationFactor, start = 0) {
  const brokers = brokerRing(racks.map((rack, index) => ({ id: index + 1, rack })));
  return Array.from({ length: partitions }, (_, partition) =>
    placeReplicas({ brokers, start, partition, replicationFactor }),
  );
}

const spread = (ids, brokerCount) => {
  const counts = Array.from(
    { length: brokerCount },
    (_, index) => ids.filter((id) => id === index + 1).length,
  );
  return Math.max(...counts) - Math.min(...counts);
};

const shapes = fc
  .record({
    brokers: fc.integer({ min: 1, max: 9 }),
    laps: fc.integer({ min: 1, max: 6 }),
    pick: fc.nat(),
    start: fc.nat(50),
  })
  .map((shape) => ({ ...shape, factor: (shape.pick % shape.brokers) + 1 }));

test('three partitions on three brokers each lead on their own broker', () => {
  expect(place([null, null, null], 3, 1)).toEqual([[1], [2], [3]]);
  expect(place([null, null, null], 3, 3)).toEqual([
    [1, 2, 3],
    [2, 3, 1],
    [3, 1, 2],
  ]);
});

test('replicas are distinct, and leaders and replicas are spread evenly', () => {
  const property = fc.property(shapes, ({ brokers, laps, factor, start }) => {
    const placed = place(Array(brokers).fill(null), brokers * laps, factor, start);
    for (const replicas of placed) expect(new Set(replicas).size).toBe(factor);
    expect(
      spread(
        placed.map(([leader]) => leader),
        brokers,
      ),
    ).toBe(0);
    expect(spread(placed.flat(), brokers)).toBe(0);
  });
  fc.assert(property, { seed: 1 });
});

test('a partition uses as many racks as it can', () => {
  const racks = fc.array(fc.constantFrom('a', 'b', 'c', 'd'), { minLength: 1, maxLength: 9 });
  const property = fc.property(racks, fc.nat(), fc.nat(50), (rackOf, pick, start) => {
    const factor = (pick % rackOf.length) + 1;
    for (const replicas of place(rackOf, 12, factor, start)) {
      expect(new Set(replicas.map((id) => rackOf[id - 1])).size).toBe(Math.min(factor, new Set(rackOf).size));
    }
  });
  fc.assert(property, { seed: 2 });
});

test('a partition has its minimum on live brokers, and keeps its even placement where that already has', () => {
  const broker = fc.record({ rack: fc.constantFrom(null, 'a', 'b'), live: fc.boolean() });
  const numbers = fc.tuple(fc.nat(), fc.nat(), fc.nat(50), fc.nat(50));
  const property = fc.property(fc.array(broker, { minLength: 1, maxLength: 9 }), numbers, (all, picks) => {
    const brokers = brokerRing(all.map((one, id) => ({ ...one, id })));
    const replicationFactor = (picks[0] % all.length) + 1;
    const minLive = picks[1] % (Math.min(replicationFactor, all.filter(({ live }) => live).length) + 1);
    const request = { brokers, start: picks[2], partition: picks[3], replicationFactor };
    const liveAmong = (ids) => ids.filter((id) => all[id].live).length;
    const [even, replicas] = [placeReplicas(request), placeReplicas({ ...request, minLive })];
    expect(new Set(replicas).size).toBe(replicationFactor);
    expect(liveAmong(replicas)).toBe(Math.max(minLive, liveAmong(even)));
    if (minLive < replicationFactor && liveAmong(even) >= minLive) expect(replicas).toEqual(even);
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test("a broker's partitions fail over to different brokers", () => {
  const seconds = place([null, null, null, null], 12, 3)
    .filter(([leader]) => leader === 1)
    .map(([, second]) => second);
  expect(seconds).toEqual([2, 3, 4]);
});
