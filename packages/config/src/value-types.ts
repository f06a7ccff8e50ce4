import { parseStoreUrl, STORE_URL_FORMS } from '@highwater/metadata';
import { LONG_MAX_TEXT } from '@highwater/protocol';

export type ValueKind = 'boolean' | 'int' | 'long' | 'double' | 'list' | 'string';

/** How to parse one kind of setting, and how to describe it. */
export interface ValueType<T> {
  /** The type that DescribeConfigs reports. The default is `string`. */
  readonly kind?: ValueKind | undefined;
  /** The text that completes "Allowed: …", in messages and in the docs. */
  readonly allowed: string;
  /** Parses trimmed text. Returns undefined if the text is not allowed. */
  parse(text: string): T | undefined;
}

export const MAX_INT32 = 2 ** 31 - 1;

/**
 * Without `max`, any int64 is accepted. Larger values than 2^53 - 1 are clamped to that, which no time or size
 * reaches.
 */
export function integer(min: number, max?: number): ValueType<number> {
  return {
    kind: max === undefined ? 'long' : 'int',
    allowed: max === undefined ? `a whole number, ${min} or more` : `a whole number from ${min} to ${max}`,
    parse(text) {
      if (!/^[+-]?\d{1,19}$/.test(text) || isPastInt64(text)) return undefined;
      const value = Math.min(Number(text), Number.MAX_SAFE_INTEGER);
      return value >= min && value <= (max ?? value) ? value : undefined;
    },
  };
}

function isPastInt64(text: string): boolean {
  return /^\+?\d{19,40}$/.test(text) && BigInt(text) > BigInt(LONG_MAX_TEXT);
}

/** The spelling to store and show for `value`, which was parsed from `text`. A large int64 keeps its digits. */
export function exactText(value: unknown, text: string): string {
  return String(value === Number.MAX_SAFE_INTEGER ? BigInt(text) : value);
}

/** Returns the advice for a user whose `text` the type did not allow. */
export function adviceFor({ kind, allowed }: ValueType<unknown>, text: string): string {
  return `Allowed: ${allowed}${kind === 'long' && isPastInt64(text) ? `, up to ${LONG_MAX_TEXT}` : ''}.`;
}

export function oneOf<const Choice extends string>(...choices: Choice[]): ValueType<Choice> {
  return {
    allowed: choices.length === 1 ? `only ${choices[0]}` : `one of ${choices.join(', ')}`,
    parse: (text) => choices.find((choice) => choice.toLowerCase() === text.toLowerCase()),
  };
}

export const boolean: ValueType<boolean> = {
  kind: 'boolean',
  allowed: 'true or false',
  parse: (text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined),
};

/** Also accepts empty text, which gives null. */
export function optional<T>(type: ValueType<T>): ValueType<T | null> {
  return { ...type, parse: (text) => (text === '' ? null : type.parse(text)) };
}

/** Returns the trimmed items of a list, without the empty ones. */
export function itemsOf(text: string, separator = ','): string[] {
  return text
    .split(separator)
    .map((item) => item.trim())
    .filter((item) => item !== '');
}

export function listOf<T>(type: ValueType<T>, minLength = 0): ValueType<readonly T[]> {
  return {
    kind: 'list',
    allowed: `a comma-separated list, each ${type.allowed}`,
    parse(text) {
      const values = itemsOf(text).map((item) => type.parse(item));
      return values.length >= minLength && values.every((value) => value !== undefined) ? values : undefined;
    },
  };
}

export const cleanupPolicy: ValueType<'delete' | 'compact' | 'compact,delete'> = {
  kind: 'list',
  allowed: 'delete, compact, or compact,delete',
  parse(text) {
    const chosen = listOf(oneOf('compact', 'delete'), 1).parse(text.replace(/^\[(.*)\]$/, '$1'));
    return chosen && (new Set(chosen).size > 1 ? 'compact,delete' : chosen[0]);
  },
};

export const fraction: ValueType<number> = {
  kind: 'double',
  allowed: 'a number from 0 to 1',
  parse: (text) =>
    /^(\d+\.?\d*|\.\d+)(e-?\d+)?$/i.test(text) && Number(text) <= 1 ? Number(text) : undefined,
};

// A properties file has neither quoting nor trailing comments, so they would become part of the value.
const QUOTED_OR_COMMENTED = /^["']|\s#/;

export const anyText: ValueType<string> = { allowed: 'text', parse: (text) => text };

export const plainText: ValueType<string> = {
  allowed: 'text, without quotes or a trailing comment',
  parse: (text) => (text === '' || QUOTED_OR_COMMENTED.test(text) ? undefined : text),
};

export const directory: ValueType<string> = {
  allowed: 'one directory (not a list), without quotes, a leading ~ or a trailing comment',
  parse: (text) => (/,|^~/.test(text) ? undefined : plainText.parse(text)),
};

export const storeUrl: ValueType<string> = {
  allowed: `${STORE_URL_FORMS}, without quotes`,
  parse: (text) => (parseStoreUrl(text) ? plainText.parse(text) : undefined),
};

export const webOrigin: ValueType<string> = {
  allowed: 'an origin such as https://app.example.com, or *',
  parse(text) {
    if (text === '*') return text;
    if (!/^https?:\/\/[^*]+$/i.test(text) || !URL.canParse(text)) return undefined;
    const { origin, href } = new URL(text);
    return href === `${origin}/` ? origin : undefined;
  },
};
