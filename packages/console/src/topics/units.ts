import { badInput } from '../api/error.ts';

const TIME_UNITS: readonly (readonly [RegExp, number])[] = [
  [/^(ms|milliseconds?)$/i, 1],
  [/^(s|secs?|seconds?)$/i, 1000],
  // A capital M could be meant as months.
  [/^(m|[mM]ins?|[mM]inutes?)$/, 60_000],
  [/^(h|hours?)$/i, 3_600_000],
  [/^(d|days?)$/i, 86_400_000],
  [/^(w|weeks?)$/i, 604_800_000],
];
const SIZE_UNITS: readonly (readonly [RegExp, number])[] = [
  [/^(b|bytes?)$/i, 1],
  ...[...'kmgt'].map((letter, index) => [new RegExp(`^${letter}(i?b)?$`, 'i'), 1024 ** (index + 1)] as const),
];

/** Returns a hint on what to type, for a setting that is a time or a size. */
export function unitsHint(key: string): string | undefined {
  if (key.endsWith('.ms')) return 'Milliseconds, or a time such as 30s, 15m, 12h, 1d or 2w.';
  return key.endsWith('.bytes') ? 'Bytes, or a size such as 512KiB, 100MiB or 2GiB.' : undefined;
}

/** Turns `1d` or `2GiB` into the number that the broker takes. Text with no unit is left for the broker to check. */
export function withoutUnit(key: string, text: string): string {
  const hint = unitsHint(key);
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*([a-z]+)$/i.exec(text.trim()) ?? [];
  if (!hint || !amount) return text;
  const scale = (key.endsWith('.ms') ? TIME_UNITS : SIZE_UNITS).find(([name]) => name.test(unit))?.[1];
  if (!scale) throw badInput(`"${unit}" is not a unit of ${key}. ${hint}`);
  const value = Math.round(Number(amount) * scale);
  if (!Number.isSafeInteger(value)) throw badInput(`${text.trim()} is too large for ${key}.`);
  return String(value);
}
