import type { RecordHeader } from '@highwater/client';
import { bytesOf, type WireRecord } from '@highwater/client/internal';

/** The bytes of header names that are not UTF-8. User code sees such a name with replacement characters. */
const nameBytes = new WeakMap<RecordHeader, Buffer>();

export function readHeaders({ headers }: WireRecord): RecordHeader[] {
  return headers.map(({ key, keyFormat, value, valueFormat }) => {
    const name = keyFormat === 'base64' ? bytesOf(key as string, keyFormat) : key;
    const header = {
      key: String(name),
      value: value !== null && valueFormat === 'base64' ? bytesOf(value, valueFormat) : value,
    };
    if (Buffer.isBuffer(name)) nameBytes.set(header, name);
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
