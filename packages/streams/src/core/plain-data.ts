import { isPlainObject } from '@highwater/client/internal';

/** Copies arrays and plain objects at any depth. Unlike `structuredClone`, it leaves class instances as they are. */
export function copyOf<Value>(value: Value, copies = new Map<unknown, unknown>()): Value {
  if (!Array.isArray(value) && !isPlainObject(value)) return value;
  if (copies.has(value)) return copies.get(value) as Value;
  const copy = (Array.isArray(value) ? [...value] : { ...value }) as Record<string, unknown>;
  if (Object.getPrototypeOf(value) === null) Object.setPrototypeOf(copy, null);
  copies.set(value, copy);
  for (const name of Object.keys(copy))
    if (typeof copy[name] === 'object') copy[name] = copyOf(copy[name], copies);
  return copy as Value;
}
