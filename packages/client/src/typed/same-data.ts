/** Values that nest deeper than this count as different, which also ends the walk of a circular one. */
const MAX_DEPTH = 200;

/** Whether two values are equal in depth. Objects are compared by their class and their own fields. */
export function isSameData(a: unknown, b: unknown, depth = 0): boolean {
  if (a === b) return true;
  if (depth === MAX_DEPTH) return false;
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && b.every((item, index) => isSameData(a[index], item, depth + 1));
  if (a instanceof Date && b instanceof Date) return a.getTime() === b.getTime();
  if (!isObject(a) || !isObject(b)) return false;
  const isSameClass = Object.getPrototypeOf(a) === Object.getPrototypeOf(b);
  if (!isSameClass && !(isPlainObject(a) && isPlainObject(b))) return false;
  const names = Object.keys(a);
  return (
    names.length === Object.keys(b).length &&
    names.every((name) => Object.hasOwn(b, name) && isSameData(a[name], b[name], depth + 1))
  );
}

/** True for an object literal of any realm, as Jest has several, and for an object with no prototype. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (!isObject(value)) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}
