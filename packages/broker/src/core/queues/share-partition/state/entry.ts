import type { DeadLetterCause } from '@highwater/protocol';

/** The records that one request locked or extended, which expire together. */
export interface Lock {
  /** The secret in the records' receipts. An extension keeps it. */
  readonly token: number;
  /** A Kafka member's id, or the id of the HTTP receive. */
  readonly member: string;
  readonly durationMs: number;
  /** The wall time of the expiry, for the next leader. */
  readonly expiresAtMs: number;
  /** The monotonic time of the expiry. It is infinite until the lock is replicated. */
  deadlineMs: number;
  /** Includes the entries that have since left the lock. */
  readonly entries: Entry[];
  heldCount: number;
}

/** Why a record is on its way to the dead-letter topic. */
export interface Death {
  readonly cause: DeadLetterCause;
  readonly reason?: string | undefined;
}

/** A record that a queue has read and not yet settled, like Kafka's `InFlightState`. It has none of the record's bytes. */
export interface Entry {
  readonly offset: number;
  attempts: number;
  /** The wall time before which the record must not go out, or 0. */
  dueMs: number;
  /** 0 if the record is not ordered. */
  keyHash: number;
  /** 0 unless the record waits behind another of its key. Lower places go first. */
  place: number;
  /** 0 unless this is a dead letter that was sent back. Its bytes are then at this offset of the state partition. */
  readonly copyOffset: number;
  lock: Lock | undefined;
  death: Death | undefined;
}

export function newEntry(offset: number, dueMs: number, keyHash: number, copyOffset = 0): Entry {
  return { offset, attempts: 0, dueMs, keyHash, place: 0, copyOffset, lock: undefined, death: undefined };
}

/** What stays in memory of entries that were parked: written to the state partition, and forgotten. */
export interface Page {
  /** Where the entries are in the state partition. */
  readonly stateOffset: number;
  readonly count: number;
  /** The lowest offset that retention must keep for these entries. */
  readonly minOffset: number;
  readonly firstDueMs: number;
  readonly lastDueMs: number;
  /** The key in whose line the entries wait, and the first one's place. Both are 0 for a page of delayed entries. */
  readonly keyHash: number;
  readonly place: number;
}

export function byOffset(a: Entry, b: Entry): number {
  return a.offset - b.offset;
}
