import type { CutTail, PartitionKey } from '@highwater/service';
import type { Journal } from '@highwater/storage';

/** What a broker remembers of a replica outside its folder. That a note exists says that the folder did. */
export interface ReplicaNote {
  /** Set while the replica may lack records that it acknowledged, and so must not count as in sync. */
  readonly claimLostAtEpoch?: number | undefined;
  /** Set before recovery cuts a tail, until the replica is known to hold every committed record. */
  readonly cutTail?: CutTail | undefined;
  /** It acknowledges records before syncing them, so a crash costs it its claim. */
  readonly acksUnsynced?: boolean | undefined;
}

function journalKey(key: PartitionKey): string {
  return `replica:${key}`;
}

export function loadNote(journal: Journal, key: PartitionKey): ReplicaNote | undefined {
  const saved = journal.entries.get(journalKey(key));
  return saved === undefined ? undefined : JSON.parse(saved);
}

export function saveNote(journal: Journal, key: PartitionKey, note: ReplicaNote | null): Promise<void> {
  return journal.write([[journalKey(key), note && JSON.stringify(note)]]);
}
