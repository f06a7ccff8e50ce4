import fc from 'fast-check';
import { expect, test } from 'vitest';
import { alterIsr } from '../src/core/elections/alter-isr.ts';
import { electLeader } from '../src/core/elections/elect-leader.ts';
import { recoveryQuorum } from '../src/core/recovery/partition-quorum.ts';

const CLEAN = { unclean: false, restorePreferred: false };

const partition = (fields) => ({
  generation: 0,
  version: 7,
  leader: 1,
  leader_incarnation: 'first',
  leader_epoch: 3,
  replicas: [1, 2, 3],
  directories: ['disk', 'disk', 'disk'],
  isr: [1, 2, 3],
  eligible: [],
  min_isr: 2,
  ...fields,
});

const alive = (id, { incarnation = 'first', directory = 'disk', trouble = undefined } = {}) => ({
  liveness: 'alive',
  status: { identity: { id, incarnation, directory_id: directory } },
  trouble,
});

const CONDITIONS = {
  well: (id) => alive(id),
  restarted: (id) => alive(id, { incarnation: 'second' }),
  wiped: (id) => alive(id, { incarnation: 'second', directory: 'new disk' }),
  incomplete: (id) => alive(id, { trouble: { incompleteSinceEpoch: 3 } }),
  faulty: (id) => alive(id, { trouble: { fault: 'no space' } }),
  dead: () => ({ liveness: 'dead' }),
  unknown: () => ({ liveness: 'unknown' }),
};

test('whatever befalls the replicas, no incomplete replica becomes complete, and a decision is final', () => {
  const round = fc.record({
    conditions: fc.array(fc.constantFrom(...Object.keys(CONDITIONS)), { minLength: 5, maxLength: 5 }),
    restorePreferred: fc.boolean(),
  });
  const property = fc.property(fc.integer({ min: 1, max: 5 }), fc.array(round), (minimum, rounds) => {
    const all = [1, 2, 3, 4, 5];
    let state = partition({ replicas: all, isr: all, directories: all.map(() => 'disk'), min_isr: minimum });
    for (const { conditions, restorePreferred } of rounds) {
      const views = (id) => CONDITIONS[conditions[id - 1]](id);
      const policy = { unclean: false, restorePreferred };
      const next = electLeader(state, views, policy);

      const complete = [...next.isr, ...next.eligible];
      const all = [...complete, ...(next.suspended ?? [])];
      const before = [...state.isr, ...state.eligible, ...(state.suspended ?? [])];
      expect(new Set(all).size).toBe(all.length);
      expect(before).toEqual(expect.arrayContaining(all));
      // No complete or suspended replica is given up unless the ISR meets the minimum without it.
      if (next.isr.length < minimum) expect(all.toSorted()).toEqual(before.toSorted());
      else expect(next.suspended).toBeUndefined();
      expect(next.unclean_epoch).toBeUndefined();
      expect(complete.filter((id) => ['wiped', 'incomplete'].includes(conditions[id - 1]))).toEqual([]);
      if (next.isr.length >= minimum) expect(next.eligible).toEqual([]);
      if (next.leader !== null) expect(next.isr).toContain(next.leader);
      const sameLeader = next.leader === state.leader && next.leader_incarnation === state.leader_incarnation;
      expect(next.leader_epoch).toBe(state.leader_epoch + (sameLeader ? 0 : 1));
      expect(electLeader(next, views, policy)).toBe(next);
      state = next;
    }
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test('after a crash of unsynced replicas, the highest last epoch wins over the longest log, once all have reported', () => {
  const state = partition({ leader: null, leader_incarnation: null, isr: [], suspended: [1, 2, 3] });
  const ends = { 1: [1, 900], 2: [2, 10], 3: [2, 20] };
  const viewsWith = (lostUnsynced) => (id) => {
    const logEnd = { leaderEpoch: 3, lastEpoch: ends[id][0], endOffset: ends[id][1] };
    return alive(id, { trouble: { incompleteSinceEpoch: 3, lostUnsynced, logEnd } });
  };
  const views = viewsWith(true);

  expect(electLeader(state, viewsWith(undefined), CLEAN).leader).toBeNull();
  expect(electLeader(state, (id) => (id === 1 ? { liveness: 'dead' } : views(id)), CLEAN)).toBe(state);
  expect(electLeader(state, views, CLEAN)).toMatchObject({
    leader: 3,
    isr: [3],
    leader_epoch: 4,
    unclean_epoch: 4,
  });
});

test('an ISR change applies only to the version that it names', () => {
  const proposal = { stamp: { generation: 0, version: 6 }, remove: [3], add: [] };
  expect(alterIsr(partition({}), proposal, alive)).toBeUndefined();
  expect(alterIsr(partition({ version: 6 }), proposal, alive)?.isr).toEqual([1, 2]);
});

test('a replica joins the ISR only in the incarnation that caught up', () => {
  const state = partition({ isr: [1, 2] });
  const proposal = { stamp: state, remove: [], add: [{ broker: 3, incarnation: 'first' }] };
  expect(alterIsr(state, proposal, CONDITIONS.restarted)?.isr).toEqual([1, 2]);
  expect(alterIsr(state, proposal, CONDITIONS.well)?.isr).toEqual([1, 2, 3]);
});

test('a recovery quorum meets every other quorum, and every ISR that can commit', () => {
  for (let replicas = 1; replicas <= 9; replicas++) {
    for (let minimum = 1; minimum <= replicas; minimum++) {
      const quorum = recoveryQuorum(replicas, minimum);
      expect(Math.min(2 * quorum, quorum + minimum)).toBeGreaterThan(replicas);
      expect(quorum).toBeLessThanOrEqual(replicas);
    }
  }
});
