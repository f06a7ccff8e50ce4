import type { PartitionOffset } from '@highwater/protocol';
import type { KeyIdentity, RecordToWrite } from '../api.ts';
import type { MemberRef } from '../consumer-api.ts';

export interface GroupCommit extends MemberRef {
  readonly cursor: string;
  /** In place of the cursor's positions. */
  readonly offsets?: readonly PartitionOffset[] | undefined;
}

export interface TransactionRequest {
  readonly records: readonly RecordToWrite[];
  /** One for each record. */
  readonly topics: readonly string[];
  readonly commit?: GroupCommit | undefined;
  readonly identity?: KeyIdentity | undefined;
}

/** Each array is in the order of the records. */
export interface TransactionResult {
  readonly partitions: number[];
  readonly offsets: number[];
}
