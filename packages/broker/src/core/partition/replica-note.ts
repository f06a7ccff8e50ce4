import { type CutTail, type PartitionKey, splitPartitionKey } from '@highwater/rpc';
import type { Journal } from '@highwater/storage';

/** What a broker remembers of a replica outside its folder. That a note exists says that the folder did. */
export interface ReplicaNote {
  /** Set while the replica may lack records that it acknowledged, and so must not count as in sync. */
  readonly claimLostAtEpoch?: number | undefined;
  /** The claim was lost to a crash under `flush.before.ack=false`. */
  readonly lostUnsynced?: true | undefined;
  /** The claim was lost to a missing or damaged folder, and nothing has been written in its place, so it may yet return. */
  readonly awaitsFolder?: true | undefined;
  /** Set before recovery cuts a tail, until the replica is known to hold every committed record. */
  readonly cutTail?: CutTail | undefined;
  /** It acknowledges records before syncing them, so a crash costs it its claim. */
  readonly acksUnsynced?: boolean | undefined;
  /** A move deleted its folder. Whatever a stale state says, it has no claim until it has refilled. */
  readonly movedAway?: true;
}

const PREFIX = 'replica:';

function journalKey(key: PartitionKey): string {
  return PREFIX + key;
}

export function loadNote(journal: Journal, key: PartitionKey): ReplicaNote | undefined {
  const saved = journal.entries.get(journalKey(key));
  return saved === undefined ? undefined : JSON.parse(saved);
}

export function saveNote(journal: Journal, key: PartitionKey, note: ReplicaNote | null): Promise<void> {
  return journal.write([[journalKey(key), note && JSON.stringify(note)]]);
}

/** The notes that moves left behind, of topics that have been deleted since. */
export function notesOfDeleted(journal: Journal, deletions: ReadonlyMap<string, unknown>): PartitionKey[] {
  return [...journal.entries.keys()]
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => key.slice(PREFIX.length) as PartitionKey)
    .filter((key) => deletions.has(splitPartitionKey(key).topicId) && loadNote(journal, key)?.movedAway);
}
