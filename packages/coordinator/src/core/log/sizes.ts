import type { Base64, JoinSettings } from '@highwater/service';
import type { KafkaMemberRecord, OffsetRecord } from './records.ts';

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
