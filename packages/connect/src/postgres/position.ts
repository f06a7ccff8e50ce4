// The PostgreSQL source's position. These types are stored as JSON, so their fields keep their names.

export interface PostgresPosition {
  snapshotId: string;
  /** The server's system identifier and the database's name. */
  database: string;
  slot: string;
  /** The stream's state is absent until a snapshot is complete or, for an outbox, until the slot exists. */
  stream?: StreamState;
}

/** How far the topics have followed the slot. Release 0.1.0 stored only `tables`, `topicIds`, `lsn` and `partial`. */
export interface StreamState {
  /** Each table's `fingerprintOf`. */
  tables: string[];
  /** The ids of the topics that the snapshot went to. */
  topicIds: string[];
  /** Each topic's partition count, by its id. */
  partitionCounts?: Record<string, number>;
  /** Every transaction that committed before this LSN is stored. */
  lsn: string;
  /** How much of the next transaction is stored. */
  partial?: { commitLsn: string; changes: number };
  /** The last transaction of which anything is stored. */
  last?: { commitLsn: string; commitTime: string };
  /** The LSN at which the slot was created. */
  slotLsn?: string;
  timeline?: number;
  /** Each table's version, by oid. A table that has none is stale, and is to be copied again. */
  versions?: Record<number, TableVersion>;
  /** Digests of the rows whose last change went to the dead-letter topic. */
  deadRows?: string[] | 'many';
  /** Present if the table is an outbox. */
  outbox?: OutboxState;
}

export interface OutboxState {
  /** When the slot was created, by the database's clock. */
  slotTimeMs: number;
  /** As in `TableVersion`. */
  publication: string;
  /** The partitions that the source knows of. */
  attachments: Attachments;
  /** Present until all the rows that are older than the slot have been sent. */
  backlog?: KeyList | 'unlisted';
}

/** By transaction id, how many of the table's partitions that transaction created or attached. */
export type Attachments = Record<string, number>;

/** The keys of the rows that are older than the slot, in the order in which they are sent. */
export interface KeyList {
  /** Names the list's pages in the positions topic. */
  id: string;
  /** The LSN of the snapshot that the keys are from, and the oid of the primary key's constraint at that time. */
  lsn: string;
  keyOid: number | null;
  pages: number;
  /** The page of the next row to send, and that row's index in the page. */
  page: number;
  index: number;
}

/** What the catalog said of a table when its topic was last known to be right. */
export interface TableVersion {
  /** A digest of the columns, their types and the primary key. */
  shape: string;
  /** A digest of how the table has been published. */
  publication: string;
  /** A digest of the ids of the transactions that last altered each column. */
  alterations: string;
  file: number;
  labels: Record<string, number>;
}
