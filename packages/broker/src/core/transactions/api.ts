import type { PartitionOffset } from '@highwater/protocol';
import type { KeyIdentity, RecordToWrite } from '../api.ts';
import type { MemberRef } from '../consumer-api.ts';

/** The position of a group's member, which a transaction commits together with its records. */
export interface GroupCommit extends MemberRef {
  readonly cursor: string;
  /** If these offsets are given, they are committed in place of the cursor's positions. */
  readonly offsets?: readonly PartitionOffset[] | undefined;
}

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
