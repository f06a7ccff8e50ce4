import type { Base64, JoinSettings } from '@highwater/rpc';
import type { KafkaMemberRecord, OffsetRecord, TransactionRecord } from './records.ts';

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

export function memberBytes(member: KafkaMemberRecord | null | undefined): number {
  return member ? joinBytes(member) + decodedBytes(member.assignment) : 0;
}

export function offsetBytes(offset: OffsetRecord | null | undefined): number {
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
