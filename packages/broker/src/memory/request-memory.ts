import type { Clock } from '@highwater/runtime';
import { MemoryPool, type MemoryShare } from './pool.ts';

/** Small bodies have a share of their own, so that they never wait behind large ones. */
export interface BodyShares {
  readonly small: MemoryShare;
  readonly large: MemoryShare;
}

/** The shares of `queued.max.request.bytes`, the one pool for the requests of both fronts. */
export interface RequestMemory {
  /** The bodies of HTTP writes, and of every other HTTP request except polls. */
  readonly writes: BodyShares;
  /** A poll holds its body while it waits for writes, so polls may never use all the memory that writes need. */
  readonly polls: BodyShares;
  /** The parsed records of HTTP writes, until their reply. The size of the body decides the share. */
  readonly parsedRecords: BodyShares;
  /**
   * The records that `acks=0` has left queued after its reply, and what a schema's defaults add to a write. One client can
   * fill this share by writing to a stuck partition, so no request ever waits for it, and it may not take all of the
   * common part.
   */
  readonly queuedRecords: MemoryShare;
  /** Kafka requests, from their first byte until their reply. */
  readonly kafka: MemoryShare;
  /**
   * Half-received Kafka requests can fill their share, and then none could finish. This share has no memory, so it
   * admits one connection at a time, and that connection may finish its request regardless.
   */
  readonly kafkaOverdraft: MemoryShare;
}

/**
 * Half of the pool is guaranteed to the shares, and the rest goes to whichever of them needs it. Writes to a stuck
 * partition do not give back what they have borrowed, so only the guaranteed parts protect the other clients.
 */
export function divideRequestMemory(clock: Clock, capacityBytes: number): RequestMemory {
  const pool = new MemoryPool(clock, capacityBytes);
  const share = (guaranteed: number, max: number): MemoryShare =>
    pool.addShare({ guaranteedBytes: guaranteed * capacityBytes, maxBytes: max * capacityBytes });
  return {
    writes: { small: share(1 / 8, 1 / 8), large: share(1 / 32, 1) },
    polls: { small: share(1 / 32, 1 / 8), large: share(0, 1 / 4) },
    parsedRecords: { small: share(3 / 32, 1), large: share(1 / 32, 1) },
    queuedRecords: share(0, 1 / 2),
    kafka: share(3 / 16, 1),
    kafkaOverdraft: share(0, 0),
  };
}
