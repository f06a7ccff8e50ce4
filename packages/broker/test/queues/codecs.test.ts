import fc from 'fast-check';
import { expect, test } from 'vitest';
import { receiptReader, receiptWriter } from '../../src/core/queues/forwarding/receipts.ts';
import { decodePageBlob, encodePageBlob } from '../../src/core/queues/share-partition/state/entry-codec.ts';
import { hashKey, KeySet } from '../../src/core/queues/share-partition/state/key-set.ts';
import { newLock } from '../../src/core/queues/share-partition/state/locks.ts';

const SEEDED = { seed: 932 };
const upTo = (bits: number) => fc.double({ min: 0, max: 2 ** bits - 1, noNaN: true }).map(Math.floor);
const mostly = (value, other) => fc.oneof({ weight: 6, arbitrary: fc.constant(value) }, other);

test('entries come back from their stored form as they were', () => {
  const lock = newLock({ token: 2 ** 48 - 1, member: 'ada', durationMs: 100, expiresAtMs: 2e12 });
  const anEntry = fc.record({
    gap: mostly(0, upTo(40)),
    attempts: mostly(0, fc.nat(10_000)),
    dueMs: mostly(0, upTo(49)),
    keyHash: mostly(0, upTo(52)),
    place: mostly(0, fc.nat(3)),
    copyOffset: mostly(0, upTo(40)),
    holder: mostly({}, fc.constantFrom({ lock }, { death: { cause: 'rejected', reason: '"\n' } })),
  });
  const property = fc.property(fc.array(anEntry, { maxLength: 40, size: 'max' }), (shapes) => {
    let offset = -1;
    const entries = shapes.map(({ gap, holder, place, ...fields }) => {
      offset += gap + 1;
      return { ...fields, ...holder, offset, place: place && offset + place };
    });
    expect(decodePageBlob(encodePageBlob(entries))).toEqual(entries);
  });
  fc.assert(property, SEEDED);
});

test('a key set holds what a Set would', () => {
  // These hashes agree in their low bits, so they crowd into the same slots.
  const aHash = fc.tuple(fc.nat(5), fc.nat(12)).map(([high, low]) => 1 + high * 2 ** 32 + low);
  const property = fc.property(
    fc.array(fc.tuple(fc.boolean(), aHash), { maxLength: 400, size: 'max' }),
    (steps) => {
      const [keys, model] = [new KeySet(), new Set()];
      const emptying = steps.map(([, hash]) => [false, hash]);
      for (const [isAdded, hash] of [...steps, ...emptying]) {
        if (isAdded && keys.add(hash) === model.has(hash)) return false;
        if (!isAdded) keys.delete(hash);
        model[isAdded ? 'add' : 'delete'](hash);
        if ([...model].some((other) => keys.add(other))) return false;
      }
      return true;
    },
  );
  fc.assert(property, SEEDED);
});

test("a key's hash, which is stored, stays the same", () => {
  // The high 20 bits are murmur2's, and the low 32 are FNV-1a's.
  expect(hashKey(Buffer.from('foobar'))).toBe((-790332482 >>> 12) * 2 ** 32 + 0xbf9cf968);
});

test('a receipt gives its lock, and no edit of one character gives a record of that lock', () => {
  const parseReceipt = receiptReader();
  const key = `${'A'.repeat(22)}/3`;
  const edit = fc.tuple(fc.nat(), fc.constantFrom(...'0123456789azAZ.-'));
  const property = fc.property(upTo(48), upTo(45), edit, (token, offset, [at, character]) => {
    const receipt = receiptWriter(key, token)(offset);
    expect(parseReceipt(receipt)).toEqual({ key, offset, token });
    const edited = [...receipt].with(at % receipt.length, character).join('');
    if (edited !== receipt) expect(parseReceipt(edited) ?? {}).not.toMatchObject({ key, token });
  });
  fc.assert(property, { ...SEEDED, numRuns: 1000 });
});
