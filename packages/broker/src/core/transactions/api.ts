import type { GroupCommit } from '@highwater/protocol';
import type { KeyIdentity, RecordToWrite } from '../api.ts';

export type { GroupCommit };

export interface TransactionRequest {
  readonly records: readonly RecordToWrite[];
  /** The topic of each record, in the order of `records`. */
  readonly topics: readonly string[];
  readonly commit?: GroupCommit | undefined;
  readonly identity?: KeyIdentity | undefined;
}

/** Each array is in the order of the records. */
export interface TransactionResult {
  readonly partitions: number[];
  readonly offsets: number[];
}
