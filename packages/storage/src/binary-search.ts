/** How many of `count` sorted items come before the first for which `isBefore` is false. */
export function countBefore(count: number, isBefore: (index: number) => boolean): number {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The leading entries of a sorted index for which `holds` is true. `holds` gets an entry's byte position. */
export function entriesWhile(entries: Buffer, entryBytes: number, holds: (at: number) => boolean): Buffer {
  const count = countBefore(entries.length / entryBytes, (index) => holds(index * entryBytes));
  return entries.subarray(0, count * entryBytes);
}
