// Finds the numbers that `JSON.parse` has rounded. The engine's own parser does the work: the text is parsed again with
// those numbers in quotes.

/**
 * A number with at most 15 digits and a modest exponent always survives as a double. The digits are spelt out, since
 * V8 then skips ahead through the text, which is seven times as fast as with `{16}`.
 */
const MAYBE_INEXACT = new RegExp(`${'[\\d.]'.repeat(16)}|\\d[eE][+-]?\\d{3}`);
/**
 * Matches an escape, a quote, or a number. Strings are not matched whole, which would take stack space for each escape.
 */
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;

/**
 * Returns `parsed`, which is what `JSON.parse` made of `text`, with `keep(token)` in place of each number that a double
 * changes. A number that is left prints with the digits that it was written with.
 */
export function keepInexactNumbers(text: string, parsed: unknown, keep: (token: string) => unknown): unknown {
  if (!MAYBE_INEXACT.test(text)) return parsed;
  let isInString = false;
  const quoted = text.replace(TOKEN, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString || !MAYBE_INEXACT.test(token) || fitsDouble(token) ? token : `"${token}"`;
  });
  return quoted.length === text.length ? parsed : restore(parsed, JSON.parse(quoted), keep);
}

function restore(rounded: unknown, quoted: unknown, keep: (token: string) => unknown): unknown {
  if (typeof rounded === 'number') return typeof quoted === 'string' ? keep(quoted) : rounded;
  if (typeof rounded !== 'object' || rounded === null) return rounded;
  const members = rounded as Record<string | number, unknown>;
  for (const name of Array.isArray(rounded) ? rounded.keys() : Object.keys(rounded))
    members[name] = restore(members[name], (quoted as typeof members)[name], keep);
  return rounded;
}

/** Whether the double prints with the same digits and, for a whole number, also equals it. */
function fitsDouble(token: string): boolean {
  const number = Number(token);
  if (!Number.isFinite(number) || significantDigits(String(number)) !== significantDigits(token))
    return false;
  return !isWholeToken(token) || BigInt(number) === BigInt(token);
}

/** Returns a JSON number's digits, from the first that is not zero to the last. */
export function significantDigits(token: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(token.replace(/[eE].*|\./g, ''))?.[0] ?? '';
}

/** Whether a JSON number is written with no fraction and no exponent. */
export function isWholeToken(token: string): boolean {
  return !/[.eE]/.test(token);
}
