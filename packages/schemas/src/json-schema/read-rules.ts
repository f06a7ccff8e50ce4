// Reads the keywords that hold no subschema.

import { shorten } from '@highwater/protocol/portable';
import { ExactNumber, INT32, INT64, type IntegerRange } from '../exact-json.ts';
import { type Located, refusal } from './documents.ts';
import { type Bound, compareNumbers, isJsonNumber, isWhole, type JsonNumber, partsOf } from './numbers.ts';
import { compilePattern, type Pattern, STRING_FORMATS } from './patterns.ts';
import { COUNT_KEYWORDS, KIND, KINDS_OF_TYPE, type Subschema } from './subschema.ts';
import { equalityKey } from './values.ts';

/** Returns a keyword of the subschema that is being read, if it is there and its draft has that keyword. */
export type Keywords = (keyword: string) => Located | undefined;

const MAX_STEP_DIGITS = 100;
const INTEGER_FORMATS: ReadonlyMap<string, IntegerRange> = new Map([
  ['int32', INT32],
  ['int64', INT64],
]);

export function readRules(schema: Subschema, get: Keywords): void {
  const type = get('type');
  if (type) schema.kinds = readType(type);
  readValues(schema, get);
  readBound(schema, 1, get('minimum'), get('exclusiveMinimum'));
  readBound(schema, -1, get('maximum'), get('exclusiveMaximum'));
  const multipleOf = get('multipleOf');
  if (multipleOf) schema.multipleOf = readStep(multipleOf);
  for (const keyword of COUNT_KEYWORDS) {
    const count = get(keyword);
    if (count) schema[keyword] = readCount(count);
  }
  const pattern = get('pattern');
  if (pattern) {
    schema.pattern = readString(pattern);
    readPattern(schema.pattern, pattern.place);
  }
  const format = get('format');
  if (format) readFormat(schema, readString(format));
  const unique = get('uniqueItems');
  if (unique && typeof unique.json !== 'boolean') throw refusal(unique.place, 'must be true or false');
  if (unique?.json) schema.uniqueItems = true;
  const required = get('required');
  if (required) schema.required = new Set(readNames(required));
}

export function readString({ json, place }: Located): string {
  if (typeof json !== 'string') throw refusal(place, 'must be a string');
  return json;
}

export function readNames({ json, place }: Located): string[] {
  if (!Array.isArray(json) || json.some((name) => typeof name !== 'string'))
    throw refusal(place, 'must be an array of property names');
  return json;
}

export function readPattern(source: string, place: string): Pattern {
  try {
    return compilePattern(source);
  } catch (error) {
    const cause = (error as Error).message.split(': ').at(-1);
    throw refusal(place, `is not a regular expression of ECMAScript: ${shorten(String(cause))}`);
  }
}

function readType({ json, place }: Located): number {
  const each = [json].flat().map((type) => KINDS_OF_TYPE.get(type as string) ?? 0);
  if (each.length === 0 || each.includes(0))
    throw refusal(place, `must be one or more of ${[...KINDS_OF_TYPE.keys()].join(', ')}`);
  return each.reduce((all, kinds) => all | kinds);
}

function readValues(schema: Subschema, get: Keywords): void {
  const [list, only] = [get('enum'), get('const')];
  if (list) {
    if (!Array.isArray(list.json)) throw refusal(list.place, 'must be an array');
    schema.values = new Map(list.json.map((value) => [equalityKey(value), value]));
  }
  if (only) {
    const key = equalityKey(only.json);
    schema.values = new Map(schema.values?.has(key) === false ? [] : [[key, only.json]]);
  }
}

function readNumber({ json, place }: Located): JsonNumber {
  if (!isJsonNumber(json)) throw refusal(place, 'must be a number');
  return json;
}

function readBound(schema: Subschema, side: Bound['side'], inclusive?: Located, exclusive?: Located): void {
  const isFlag = exclusive?.resource.dialect.draft === 4 && typeof exclusive.json === 'boolean';
  if (inclusive) addBound(schema, side, readNumber(inclusive), isFlag && exclusive.json === true);
  if (exclusive && !isFlag) addBound(schema, side, readNumber(exclusive), true);
}

function addBound(schema: Subschema, side: Bound['side'], limit: JsonNumber, isExclusive: boolean): void {
  schema.bounds = [...(schema.bounds ?? []), { side, limit, isExclusive }];
}

function readStep(located: Located): JsonNumber {
  const step = readNumber(located);
  if (compareNumbers(step, 0) <= 0 || partsOf(step).digits.length > MAX_STEP_DIGITS)
    throw refusal(located.place, `must be greater than 0, and have at most ${MAX_STEP_DIGITS} digits`);
  return step;
}

function readCount({ json, place }: Located): number {
  if (!isJsonNumber(json) || !isWhole(json) || compareNumbers(json, 0) < 0)
    throw refusal(place, 'must be a whole number that is not negative');
  return typeof json === 'number' ? json : Number.MAX_SAFE_INTEGER;
}

function readFormat(schema: Subschema, format: string): void {
  if (Object.hasOwn(STRING_FORMATS, format)) schema.format = format;
  const range = INTEGER_FORMATS.get(format);
  if (!range) return;
  const limitOf = (limit: bigint) => (range === INT32 ? Number(limit) : new ExactNumber(String(limit)));
  schema.kinds &= ~KIND.fraction;
  addBound(schema, 1, limitOf(range.min), false);
  addBound(schema, -1, limitOf(range.max), false);
}
