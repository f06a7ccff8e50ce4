import { createHash } from 'node:crypto';

/** The same numbers for the same seed, on any machine. */
export function seededRandom(seed: number | string) {
  let block = Buffer.from(String(seed));
  let at = block.length;
  function fraction() {
    if (at + 6 > block.length) {
      block = createHash('shake128', { outputLength: 6 * 256 })
        .update(block.subarray(0, 32))
        .digest();
      at = 0;
    }
    at += 6;
    return block.readUIntBE(at - 6, 6) / 2 ** 48;
  }
  const below = (limit: number) => Math.floor(fraction() * limit);
  return {
    fraction,
    below,
    pick: <T>(items: readonly T[]) => items[below(items.length)] as T,
    integer: () => below(2 ** 48),
    id: () => `${below(2 ** 48).toString(36)}${below(2 ** 48).toString(36)}`.padEnd(22, '_'),
  };
}

export type SeededRandom = ReturnType<typeof seededRandom>;

export function shuffled<T>(items: readonly T[], random: SeededRandom): T[] {
  const left = [...items];
  return items.map(() => left.splice(random.below(left.length), 1)[0]);
}
