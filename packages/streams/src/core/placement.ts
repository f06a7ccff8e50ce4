// Producers do not agree on a key's partition: librdkafka hashes with CRC-32 by default, and the Java client and
// Highwater with murmur2. A key that is not in the partition that murmur2 gives is called a stray here.
import { partitionForKey } from '@highwater/client/internal';

/** Which partitions of a table or a changelog a batch can search, beyond a record's own. */
export interface Placement {
  readonly partitionCount: number;
  readonly searchable: ReadonlySet<number>;
  /** Those that have held a stray. */
  readonly withStrays: Set<number>;
}

export function isStray(key: Uint8Array, partition: number, partitionCount: number): boolean {
  return partitionForKey(key, partitionCount) !== partition;
}

/** The searchable partitions, other than `own`, in which the key can be. */
export function otherPartitionsFor(key: Uint8Array, own: number, placement: Placement): number[] {
  const { partitionCount, searchable, withStrays } = placement;
  const usual = partitionForKey(key, partitionCount);
  const candidates = withStrays.has(usual) ? [...withStrays] : [usual, ...withStrays];
  return candidates.filter((partition) => partition !== own && searchable.has(partition));
}
