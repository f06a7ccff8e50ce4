import { type CutTail, type PartitionKey, splitPartitionKey } from '@highwater/rpc';
import type { Journal } from '@highwater/storage';

/**
 * What a broker remembers of a replica in its journal, outside the partition's folder. A note without a folder shows
 * that the folder was lost. Notes are stored as JSON, so the fields' names must not change.
 */
export interface ReplicaNote {
  /** The leader epoch since which the replica is incomplete. The code calls this `incompleteSinceEpoch`. */
  readonly claimLostAtEpoch?: number | undefined;
  /** The replica became incomplete through a crash with `flush.before.ack=false`. */
  readonly lostUnsynced?: true | undefined;
  /**
   * The folder is missing or damaged, and nothing has been written in its place, so an operator may still put it back.
   */
  readonly awaitsFolder?: true | undefined;
  /** This is set before recovery cuts a tail, and stays until the replica is known to hold every committed record. */
  readonly cutTail?: CutTail | undefined;
  /** The replica acknowledges records before it syncs them, so a crash makes it incomplete. */
  readonly acksUnsynced?: boolean | undefined;
  /**
   * A move deleted the folder. Whatever a stale partition state says, the replica is incomplete until it has refilled.
   */
  readonly movedAway?: true;
}

const PREFIX = 'replica:';

export function loadNote(journal: Journal, key: PartitionKey): ReplicaNote | undefined {
  const saved = journal.entries.get(PREFIX + key);
  return saved === undefined ? undefined : JSON.parse(saved);
}

export function saveNote(journal: Journal, key: PartitionKey, note: ReplicaNote | null): Promise<void> {
  return journal.write([[PREFIX + key, note && JSON.stringify(note)]]);
}

/** Finds the notes that moves left behind for topics that have since been deleted. */
export function notesOfDeleted(journal: Journal, deletions: ReadonlyMap<string, unknown>): PartitionKey[] {
  return [...journal.entries.keys()]
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => key.slice(PREFIX.length) as PartitionKey)
    .filter((key) => deletions.has(splitPartitionKey(key).topicId) && loadNote(journal, key)?.movedAway);
}
