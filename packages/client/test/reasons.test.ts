import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { reasonOf } from '../src/worker/reasons.ts';

const coded = (error: Error, code: string) => Object.assign(error, { code });
const refused = (host: string) => coded(new Error(`connect ECONNREFUSED ${host}`), 'ECONNREFUSED');
const bothRefused = coded(new AggregateError([refused('a'), refused('b')]), 'ECONNREFUSED');

test.each([
  [new Error('Bad.'), 'Bad.'],
  [new TypeError(), 'TypeError'],
  [new TypeError('fetch failed', { cause: refused('a') }), 'fetch failed: connect ECONNREFUSED a'],
  [bothRefused, 'connect ECONNREFUSED a; connect ECONNREFUSED b'],
  [
    new Error('Failed.', { cause: coded(new Error('hang up'), 'ECONNRESET') }),
    'Failed: hang up (ECONNRESET)',
  ],
  [new Error('Cannot parse: bad', { cause: new Error('bad') }), 'Cannot parse: bad'],
  [runInNewContext('new Error("far", { cause: 7 })'), 'far: 7'],
  [new DOMException('Too slow.', 'TimeoutError'), 'Too slow.'],
  [{ code: 42 }, '{"code":42}'],
  [new Error('Outer', { cause: { id: 1n } }), 'Outer: A value was thrown that cannot be turned into text.'],
])('a reason has the causes (%#)', (thrown, reason) => {
  expect(reasonOf(thrown)).toBe(reason);
});

test('a loop of causes, and a great many errors, give a short reason', () => {
  const first = new Error('a');
  first.cause = new Error('b', { cause: first });
  expect(reasonOf(first)).toBe('a: b: a: b: a: b: a: b');
  expect(reasonOf(new AggregateError(Array(100_000).fill('x')))).toBe('x; x; x; x; x; x; x');
});
