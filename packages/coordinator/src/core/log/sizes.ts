import type { Base64, CommittedOffset, JoinSettings } from '@highwater/rpc';
import type { ClassicMemberRecord, TransactionRecord } from './records.ts';

// These sizes count towards `coordinator.max.metadata.bytes`, and towards the limits of one group or transaction.

/** Roughly what a partition's name, or an offset with it, takes in a transaction's record. */
const ENTRY_BYTES = 64;

export function decodedBytes(text: Base64): number {
  return Buffer.byteLength(text, 'base64');
}

export function joinBytes({ clientId, protocols }: JoinSettings): number {
  return protocols.reduce(
    (sum, [name, metadata]) => sum + name.length + decodedBytes(metadata),
    clientId.length,
  );
}

export function memberBytes(member: ClassicMemberRecord | null | undefined): number {
  return member ? joinBytes(member) + decodedBytes(member.assignment) : 0;
}

export function offsetBytes(offset: CommittedOffset | null | undefined): number {
  return Buffer.byteLength(offset?.metadata ?? '');
}

export function transactionBytes(transaction: TransactionRecord | null | undefined): number {
  let sizeBytes = ENTRY_BYTES * (transaction?.partitions.length ?? 0);
  for (const [group, offsets] of transaction?.groups ?? []) {
    sizeBytes += ENTRY_BYTES + group.length;
    for (const [, offset] of offsets) sizeBytes += ENTRY_BYTES + offsetBytes(offset);
  }
  return sizeBytes;
}
