// The format of the source's records: a row's key and value as JSON, and the headers.
import type { RawRecord, SourceRecord } from '../types.ts';
import type { Table } from './inspect.ts';

const SOURCE_HEADER = 'connect.source';

export type Operation = 'snapshot' | 'insert' | 'update' | 'delete' | 'truncate';

/** Each column's value as JSON, in the table's order. */
export type Row = ReadonlyMap<string, string>;

type Encode = (text: string) => string;

const asString: Encode = (text) => JSON.stringify(text);
const asNumber: Encode = (text) => (/^-?\d/.test(text) ? text : asString(text));
/** Years BC, and infinity, stay as PostgreSQL writes them. */
const asTimestamp: Encode = (text) =>
  asString(
    text.replace(
      /^(\d{4}-\d\d-\d\d) ([\d:.]+)(\+00)?$/,
      (_, day, time, zone) => `${day}T${time}${zone ? 'Z' : ''}`,
    ),
  );

/** The types with an encoding of their own. Any other value is its text as a string, which JavaScript cannot round. */
const TYPES: readonly (readonly [oid: number, name: string, encode: Encode])[] = [
  [16, 'bool', (text) => String(text === 't')],
  [21, 'int2', asNumber],
  [23, 'int4', asNumber],
  [700, 'float4', asNumber],
  [701, 'float8', asNumber],
  [1114, 'timestamp', asTimestamp],
  [1184, 'timestamptz', asTimestamp],
];

/** Gives the function that turns a value's text into JSON. A built-in type is named by its oid or its name. */
export function encoderOf(type: number | string | null): Encode {
  return TYPES.find(([oid, name]) => oid === type || name === type)?.[2] ?? asString;
}

export function keyOf({ keyColumns }: Table, row: Row): string {
  return objectOf(keyColumns.map((name) => [name, row.get(name) as string]));
}

/** Makes the record for a row, or a tombstone if there is no row. */
export function recordOf(
  table: Table,
  operation: Operation,
  key: string | Uint8Array,
  row?: Row,
): SourceRecord {
  return {
    topic: table.topic,
    key,
    value: row ? Buffer.from(objectOf([...row])) : null,
    headers: {
      [SOURCE_HEADER]: table.connector,
      'postgres.table': table.sqlName,
      'postgres.operation': operation,
    },
  };
}

/** Whether this source wrote the record, since others may write to the same topic. */
export function isOwnRecord({ connector }: Table, { key, headers }: RawRecord): boolean {
  return Boolean(key) && headers.some((header) => header.key === SOURCE_HEADER && header.value === connector);
}

export function textOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
}

/** Gives a value as text, or null if it is null or the row has no such column. */
export function columnTextOf(row: Row, column: string): string | null {
  const json = row.get(column) ?? 'null';
  return json === 'null' || json.startsWith('"') ? JSON.parse(json) : json;
}

export function objectOf(members: readonly (readonly [string, string])[]): string {
  return `{${members.map(([name, json]) => `${JSON.stringify(name)}:${json}`).join(',')}}`;
}
