import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeEventId, encodeEventId, UNREAD } from '../../src/http/stream/event-id.ts';

const SEED = 20_260_103;
const topicId = randomUUID();
const offsets = fc.array(fc.oneof(fc.constant(UNREAD), fc.nat(40), fc.maxSafeNat()), { minLength: 1 });

test('an event id gives back its positions, and any part of one is refused', () => {
  fc.assert(
    fc.property(offsets, fc.nat(), (offsets, cut) => {
      const id = encodeEventId({ topicId, offsets });
      expect(decodeEventId(id)).toEqual({ topicId, offsets });
      expect(() => decodeEventId(id.slice(0, cut % id.length))).toThrow('not one that a stream gave');
    }),
    { seed: SEED, numRuns: 1000 },
  );
});

test('an event id fits a header with 1,000 partitions at any offsets, or 3,000 that grow alike', () => {
  const apart = Array.from({ length: 1000 }, (_, n) => (n % 2) * Number.MAX_SAFE_INTEGER);
  const alike = Array.from({ length: 3000 }, (_, n) => 1e12 + (n % 2) * 10_000);
  for (const offsets of [apart, alike])
    expect(decodeEventId(encodeEventId({ topicId, offsets })).offsets).toEqual(offsets);
  expect(() => encodeEventId({ topicId, offsets: [...apart, ...apart] })).toThrow('consumer group');
});

test.each(['7', 't.1.F', 't.1.gA', `t.1.${'_'.repeat(300)}A`, 't.0.', 't.1.A.'])(
  'the event id %s is refused',
  (id) => {
    expect(() => decodeEventId(id)).toThrow('not one that a stream gave');
  },
);
