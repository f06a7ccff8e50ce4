import type { ConsumedRecord } from '@highwater/client';
import type { FormatProperties } from './options.ts';

export type RawRecord = ConsumedRecord<Uint8Array, Uint8Array>;
type Text = string | Uint8Array;

/** Formats records as Kafka's `DefaultMessageFormatter` does, with keys and values byte for byte. */
export function formatRecords(
  records: readonly RawRecord[],
  properties: FormatProperties,
  timestampType: string,
): Buffer {
  const pieces = records.flatMap((record) => [
    ...joined(columnsOf(record, properties, timestampType), properties['key.separator'] ?? '\t'),
    properties['line.separator'] ?? '\n',
  ]);
  return Buffer.concat(pieces.map((piece) => (typeof piece === 'string' ? Buffer.from(piece) : piece)));
}

function columnsOf(record: RawRecord, properties: FormatProperties, timestampType: string): Text[][] {
  const nothing = properties['null.literal'] ?? 'null';
  const columns: Text[][] = [];
  if (properties['print.timestamp']) columns.push([`${timestampType}:${record.timestamp}`]);
  if (properties['print.partition']) columns.push([`Partition:${record.partition}`]);
  if (properties['print.offset']) columns.push([`Offset:${record.offset}`]);
  if (properties['print.headers']) {
    const headers = record.headers.map(({ key, value }) => [`${key}:`, value ?? nothing]);
    columns.push(
      headers.length > 0 ? joined(headers, properties['headers.separator'] ?? ',') : ['NO_HEADERS'],
    );
  }
  if (properties['print.key']) columns.push([record.key ?? nothing]);
  if (properties['print.value'] ?? true) columns.push([record.value ?? nothing]);
  return columns;
}

function joined(parts: Text[][], separator: string): Text[] {
  return parts.flatMap((part, index) => (index === 0 ? part : [separator, ...part]));
}
