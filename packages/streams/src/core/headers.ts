import type { RecordHeader } from '@highwater/client';
import { bytesOf, decodeHeader, type WireRecord } from '@highwater/client/internal';

/** The bytes of header names that are not UTF-8. User code sees such a name with replacement characters. */
const nameBytes = new WeakMap<RecordHeader, Buffer>();

export function readHeaders({ headers }: Pick<WireRecord, 'headers'>): RecordHeader[] {
  return headers.map((wire) => {
    const header = decodeHeader(wire);
    if (wire.keyFormat === 'base64') nameBytes.set(header, bytesOf(wire.key as string, wire.keyFormat));
    return header;
  });
}

/** Gives headers as `encodeRecord` takes them, with the original bytes of each name that user code left alone. */
export function headersToWrite(headers: readonly RecordHeader[]): RecordHeader[] | undefined {
  if (headers.length === 0) return undefined;
  return headers.map((header) => {
    const name = nameBytes.get(header);
    // `encodeRecord` takes bytes for a name as it does for a value.
    return name?.toString() === header.key ? { ...header, key: name as unknown as string } : header;
  });
}
