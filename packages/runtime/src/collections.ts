/** Groups items by key, in the order in which they come. This is `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) getOrInsert(groups, keyOf(item), () => []).push(item);
  return groups;
}

/** Returns the key's value in a `Map` or a `WeakMap`. A missing value is first made and stored. */
export function getOrInsert<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => NoInfer<Value>,
): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}

/** Sets the key's value, or deletes the key if there is no value. Returns by how much the map grew. */
export function setOrDelete<Key, Value>(
  map: Map<Key, Value>,
  key: Key,
  value: Value | null | undefined,
): number {
  const sizeBefore = map.size;
  if (value === undefined || value === null) map.delete(key);
  else map.set(key, value);
  return map.size - sizeBefore;
}

export function isSameList<Item>(a: readonly Item[], b: readonly Item[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}
