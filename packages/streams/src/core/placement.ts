// Producers do not agree on a key's partition: librdkafka hashes with CRC-32 by default, and the Java client and
// Highwater with murmur2. A *stray* is a key that is outside the partition that murmur2 gives.
import { partitionForKey } from '@highwater/client/internal';

/** Says where else a key of a table or a changelog may be, if the record's own partition lacks it. */
export interface Placement {
  readonly partitionCount: number;
  /** The partitions that this instance has on its disk. */
  readonly searchable: ReadonlySet<number>;
  /** The searchable partitions that have ever held a stray. */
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
