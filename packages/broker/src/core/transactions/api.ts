import type { GroupCommit } from '@highwater/protocol';
import type { KeyIdentity, RecordToWrite, WriteResult } from '../api.ts';

export type { GroupCommit };

export interface TransactionRequest {
  readonly records: readonly RecordToWrite[];
  /** The topic of each record, in the order of `records`. */
  readonly topics: readonly string[];
  readonly commit?: GroupCommit | undefined;
  readonly identity?: KeyIdentity | undefined;
}

/** A transaction is stored whole or not at all, so its result has no failures. */
export type TransactionResult = Omit<WriteResult, 'failures'>;
