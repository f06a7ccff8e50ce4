import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Layout } from '../src/core/moves/layout.ts';
import { balance, evacuate, resize } from '../src/core/moves/plan.ts';
import { brokerRing, placeReplicas } from '../src/core/topics/placement.ts';

const brokersIn = (racks) => racks.map((rack, index) => ({ id: index + 1, rack, role: 'open' }));
const rackless = (count) => brokersIn(Array(count).fill(null));
const withRole = (brokers, id, role) =>
  brokers.map((broker) => (broker.id === id ? { ...broker, role } : broker));

/** As the controller would have made them on those brokers. */
function topicsOn(brokers, sizes, replicationFactor) {
  let start = 0;
  return sizes.flatMap((size, index) => {
    start += size;
    return Array.from({ length: size }, (_, partition) => {
      const replicas = placeReplicas({
        brokers: brokerRing(brokers),
        start: start - size,
        partition,
        replicationFactor,
      });
      return { topic: `t${index}`, partition, replicas, inSync: replicas };
    });
  });
}

function planned(brokers, before, work) {
  const layout = new Layout(brokers, structuredClone(before));
  work(layout);
  const after = layout.partitions;
  const copies = after.flatMap(({ replicas }, index) =>
    replicas.filter((id) => !before[index].replicas.includes(id)),
  );
  return { layout, after, copies: copies.length };
}

const spreadOf = (counts) => Math.max(...counts) - Math.min(...counts);
const SIZES = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1, maxLength: 5 });

test('after brokers are added, a balance evens replicas and leaders, copies the least that could, and is final', () => {
  const property = fc.property(
    fc.integer({ min: 3, max: 6 }),
    fc.integer({ min: 1, max: 3 }),
    SIZES,
    fc.integer({ min: 2, max: 3 }),
    (old, added, sizes, count) => {
      const brokers = rackless(old + added);
      const before = topicsOn(rackless(old), sizes, count);
      const { layout, after, copies } = planned(brokers, before, balance);

      expect(after.filter(({ replicas }) => new Set(replicas).size !== count)).toEqual([]);
      expect(spreadOf(layout.open.map((id) => layout.replicasOn(id)))).toBeLessThanOrEqual(1);
      expect(spreadOf(layout.open.map((id) => layout.leadersOn(id)))).toBeLessThanOrEqual(1);
      const start = new Layout(brokers, before);
      const mean = (before.length * count) / brokers.length;
      const sum = (gapOf) =>
        layout.open.reduce((total, id) => total + Math.max(0, gapOf(start.replicasOn(id))), 0);
      expect(copies).toBe(
        Math.max(
          sum((load) => load - Math.ceil(mean)),
          sum((load) => Math.floor(mean) - load),
        ),
      );
      expect(planned(brokers, after, balance).after).toEqual(after);
    },
  );
  fc.assert(property, { seed: 8, numRuns: 150 });
});

test('a balance puts each partition in as many racks as it can be in', () => {
  const racks = fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 3, maxLength: 7 });
  const property = fc.property(racks, SIZES, (names, sizes) => {
    const { after } = planned(brokersIn(names), topicsOn(rackless(3), sizes, 3), balance);
    for (const { replicas } of after) {
      expect(new Set(replicas).size).toBe(3);
      expect(new Set(replicas.map((id) => names[id - 1])).size).toBe(new Set(names).size);
    }
  });
  fc.assert(property, { seed: 8, numRuns: 100 });
});

test('a new broker gets a share of every topic', () => {
  const { layout } = planned(rackless(4), topicsOn(rackless(3), [12, 12, 12], 3), balance);
  expect(['t0', 't1', 't2'].map((topic) => layout.topicReplicasOn(topic, 4))).toEqual([9, 9, 9]);
});

test('a balance neither gives to a broker that is down nor takes from it', () => {
  const { layout } = planned(
    withRole(withRole(rackless(5), 3, 'down'), 5, 'down'),
    topicsOn(rackless(3), [12], 2),
    balance,
  );
  expect([3, 5].map((id) => layout.replicasOn(id))).toEqual([8, 0]);
  expect(layout.replicasOn(4)).toBe(5);
});

test("a drain copies only the broker's own replicas, each into the rack that it leaves empty", () => {
  const brokers = brokersIn(['a', 'b', 'c', 'a', 'b', 'c']);
  const before = topicsOn(brokers, [12], 3);
  const { layout, copies } = planned(withRole(brokers, 3, 'closed'), before, (each) =>
    evacuate(each, each.partitions, (id) => id === 3),
  );
  expect(copies).toBe(new Layout(brokers, before).replicasOn(3));
  expect([3, 6].map((id) => layout.replicasOn(id))).toEqual([0, 12]);
});

test('fewer replicas keep the leaders and drop those out of sync, and more keep what there is', () => {
  const before = topicsOn(rackless(4), [8], 3);
  before[0].inSync = [1, 3];
  const fewer = planned(rackless(4), before, (layout) => resize(layout, layout.partitions, 2));
  expect(fewer.copies).toBe(0);
  expect(fewer.after[0].replicas).toEqual([1, 3]);
  expect(fewer.after.map(({ replicas }) => replicas[0])).toEqual(before.map(({ replicas }) => replicas[0]));

  const more = planned(rackless(4), before, (layout) => resize(layout, layout.partitions, 4));
  expect(more.after.map(({ replicas }) => replicas.slice(0, 3))).toEqual(
    before.map(({ replicas }) => replicas),
  );
  expect(more.copies).toBe(8);
});
