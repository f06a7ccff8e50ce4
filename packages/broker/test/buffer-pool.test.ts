import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BufferPool } from '../src/kafka/connection/buffer-pool.ts';

const MIB = 1024 * 1024;

test('a buffer is large enough, and is never lent twice at once', () => {
  const steps = fc.array(fc.oneof(fc.integer({ min: 1, max: 40_000 }), fc.constant('give back' as const)));
  fc.assert(
    fc.property(steps, (sizes) => {
      const pool = new BufferPool();
      const lent: Buffer[] = [];
      for (const size of sizes) {
        if (size !== 'give back') {
          const buffer = pool.take(size);
          expect([buffer.length >= size, lent.includes(buffer)]).toEqual([true, false]);
          lent.push(buffer);
        } else if (lent.length > 0) pool.giveBack(lent.shift());
      }
    }),
    { seed: 1 },
  );
});

test('buffers that were given back are lent again, up to 8 MiB of them', () => {
  const reusedOf = (count: number) => {
    const pool = new BufferPool();
    const first = Array.from({ length: count }, () => pool.take(MIB - 1));
    for (const buffer of first) pool.giveBack(buffer);
    return first.filter(() => first.includes(pool.take(MIB))).length;
  };
  expect(reusedOf(8)).toBe(8);
  expect(reusedOf(50)).toBeLessThanOrEqual(8);
});
