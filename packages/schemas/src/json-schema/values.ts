// Values as Ajv sees them. Ajv knows only doubles, so a number that a double would change is replaced by a stand-in: a
// double that is nowhere else in the value, and is whole if the number is. Our own keywords look the number up.

import { ExactNumber, isJsonObject, parseExactJson, SURROGATE_FAULT } from '../exact-json.ts';
import { InvalidValue } from '../format.ts';
import { isJsonNumber, isWhole, type JsonNumber, partsOf } from './numbers.ts';

export type Path = (string | number)[];
export type StandIns = ReadonlyMap<number, ExactNumber>;
type Members = Record<string | number, unknown>;

export interface Instance {
  readonly value: unknown;
  readonly standIns?: StandIns;
}

/** Parses a payload, or throws `InvalidValue`. */
export function readInstance(json: Buffer): Instance {
  const value = parseExactJson(json);
  if (isPlain(value)) return { value, standIns: undefined };
  const doubles = new Set<number>();
  mapLeaves(value, [], (leaf, path) => {
    if (typeof leaf === 'string' && !leaf.isWellFormed()) throw new InvalidValue(path, SURROGATE_FAULT);
    if (typeof leaf === 'number') doubles.add(leaf);
    return leaf;
  });
  const standIns = new Map<number, ExactNumber>();
  let next = 0;
  const replaced = mapLeaves(value, [], (leaf) => {
    if (!(leaf instanceof ExactNumber)) return leaf;
    let standIn = ++next + (isWhole(leaf) ? 0 : 0.5);
    while (doubles.has(standIn)) [standIn, next] = [standIn + 1, next + 1];
    standIns.set(standIn, leaf);
    return standIn;
  });
  return { value: replaced, standIns };
}

/** Whether a value has neither an `ExactNumber` nor a lone surrogate. */
function isPlain(value: unknown): boolean {
  if (typeof value === 'string') return value.isWellFormed();
  if (typeof value !== 'object' || value === null) return true;
  if (Array.isArray(value)) return value.every(isPlain);
  if (value instanceof ExactNumber) return false;
  for (const name in value) if (!name.isWellFormed() || !isPlain((value as Members)[name])) return false;
  return true;
}

/** Replaces each scalar in place. `replace` is also shown the names of properties, which stay as they are. */
function mapLeaves(value: unknown, path: Path, replace: (leaf: unknown, path: Path) => unknown): unknown {
  if (!Array.isArray(value) && !isJsonObject(value)) return replace(value, path);
  for (const step of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    path.push(step);
    if (typeof step === 'string') replace(step, path);
    (value as Members)[step] = mapLeaves((value as Members)[step], path, replace);
    path.pop();
  }
  return value;
}

export function numberBehind(number: JsonNumber, standIns: StandIns | undefined): JsonNumber {
  return standIns?.get(number as number) ?? number;
}

/** Returns a text that is the same for two values just when JSON Schema takes them to be equal. */
export function equalityKey(value: unknown, standIns?: StandIns): string {
  if (isJsonNumber(value)) {
    const { isNegative, digits, exponent } = partsOf(numberBehind(value, standIns));
    return `${isNegative ? '-' : ''}${digits || 0}e${exponent}`;
  }
  if (Array.isArray(value)) return `[${value.map((item) => equalityKey(item, standIns))}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const names = Object.keys(value).sort();
  return `{${names.map((name) => `${JSON.stringify(name)}:${equalityKey(value[name], standIns)}`)}}`;
}
