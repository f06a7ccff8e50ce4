import { expect, test } from 'vitest';
import { withFastPath } from '../src/consumer/fast-path.ts';

/** Counts up. The fast path takes every number that it can, but no multiple of three. */
function setUp() {
  const log = [];
  let count = 0;
  async function* numbers() {
    try {
      for (;;) yield { number: count++, by: 'generator' };
    } finally {
      log.push('ended');
    }
  }
  const step = () => (count % 3 === 0 ? undefined : { number: count++, by: 'step' });
  return { loop: withFastPath(numbers(), step), log };
}

test('the fast path serves what it can, and nothing once the generator has ended', async () => {
  const { loop, log } = setUp();
  for await (const { number, by } of loop) {
    log.push(by);
    if (number === 3) break;
  }
  expect(log).toEqual(['generator', 'step', 'step', 'generator', 'ended']);
  expect((await loop.next()).done).toBe(true);
});

test('calls that overlap are answered in order', async () => {
  const { loop } = setUp();
  const calls = [loop.next(), loop.next()];
  await calls[0];
  calls.push(loop.next(), loop.return(), loop.next());
  expect((await Promise.all(calls)).map(({ value }) => value?.number)).toEqual([
    0,
    1,
    2,
    undefined,
    undefined,
  ]);
});
