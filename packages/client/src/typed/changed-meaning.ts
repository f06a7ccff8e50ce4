// A validator that coerces, or has defaults, can take what a reader gets and make something else of it. For example,
// `z.coerce.date()` takes Avro's count of days for milliseconds, and the `null` of a field that was left out for 1970.

import { isPlainObject, isSameData } from './same-data.ts';

/** A `float` field may round a number by this part of it. */
const FLOAT_PRECISION = 1e-6;

/** A part of a value: as JSON has it, and as the validator gives it. */
export interface Validated {
  readonly input: unknown;
  readonly output: unknown;
}

export interface ChangedMeaning {
  readonly path: readonly (string | number)[];
  readonly meant: unknown;
  readonly got: unknown;
}

/** Finds the first part for which a reader's validator gives something else than the writer's does. */
export function findChangedMeaning(
  written: Validated,
  read: Validated,
  path: ChangedMeaning['path'] = [],
): ChangedMeaning | undefined {
  // A part that the schema did not change is not compared, since a validator's default may be random.
  if (isSameData(written.input, read.input)) return undefined;
  const keys = keysOf(written.input, read.input);
  if (!keys) return isChanged(written, read) ? { path, meant: written.output, got: read.output } : undefined;
  for (const key of keys) {
    const found = findChangedMeaning(partOf(written, key), partOf(read, key), [...path, key]);
    if (found) return found;
  }
  return undefined;
}

/** Another spelling is no change, as when digits come back as a number. Nor is the default of the topic's schema. */
function isChanged(
  { input, output: meant }: Validated,
  { input: readInput, output: got }: Validated,
): boolean {
  if (isSameData(meant, got)) return false;
  if (isNullish(meant)) return readInput === null && !isNullish(got);
  if (isNullish(input) || isNullish(got)) return true;
  // Text that came back as a number is text again only by a fallback or a transform.
  if (typeof meant === 'string' && typeof got === 'string')
    return typeof input !== typeof readInput && Number(meant) !== Number(got);
  if (typeof meant === 'number' && typeof got === 'number')
    return Math.abs(meant - got) > FLOAT_PRECISION * Math.abs(meant);
  return meant instanceof Date && got instanceof Date;
}

function keysOf(written: unknown, read: unknown): Iterable<string | number> | undefined {
  if (Array.isArray(written) && Array.isArray(read)) return written.keys();
  if (isPlainObject(written) && isPlainObject(read)) return Object.keys({ ...written, ...read });
  return undefined;
}

function partOf({ input, output }: Validated, key: string | number): Validated {
  const memberOf = (value: unknown): unknown =>
    isNullish(value) || !Object.hasOwn(value as object, key) ? undefined : Reflect.get(Object(value), key);
  return { input: memberOf(input), output: memberOf(output) };
}

function isNullish(value: unknown): boolean {
  return value === undefined || value === null;
}
