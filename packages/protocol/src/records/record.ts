export interface RecordHeader {
  readonly key: Buffer;
  readonly value: Buffer | null;
}

/** A record that has no offset yet. Its buffers may be views of a request's body. */
export interface NewRecord {
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: readonly RecordHeader[];
  readonly timestampMs: number;
}

export interface StoredRecord extends NewRecord {
  readonly offset: number;
}

export const NO_HEADERS: readonly RecordHeader[] = [];

export const NO_TIMESTAMP = -1;
