import { sleep } from '@highwater/runtime';
import { systemClock } from '@highwater/runtime/system';
import { expect, test } from 'vitest';
import { ReadLimiter } from '../src/core/forwarding/read/read-limiter.ts';

const MIB = 1024 * 1024;

test.each([
  [1, 1, 4],
  [1, 10, 16],
  [64, 1, 1],
  [64, 10, 4],
])(
  'with batches of up to %i MiB in %i partitions, %i reads run at once',
  async (sizeMib, partitions, most) => {
    const limiter = new ReadLimiter(systemClock, 60_000);
    const counts = [];
    let running = 0;
    const read = async () => {
      counts.push(++running);
      await sleep(systemClock, 1);
      running--;
    };
    await Promise.all(
      Array.from({ length: 40 }, (_, n) => limiter.run(1, `t/${n % partitions}`, sizeMib * MIB, read)),
    );
    expect([counts.length, Math.max(...counts)]).toEqual([40, most]);
  },
);
