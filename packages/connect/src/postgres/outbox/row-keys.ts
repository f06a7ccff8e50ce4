// A row's primary key as one line of text: a JSON array of its values. A snapshot and the stream give the same text.
import type { Table } from '../inspect.ts';
import type { Row } from '../rows.ts';

export type Tuple = Record<string, string | null | undefined>;

export function keyInRow({ keyColumns }: Table, row: Row): string {
  return `[${keyColumns.map((name) => row.get(name)).join()}]`;
}

/** An update leaves out a large value that it did not change, so that is taken from the tuple `before` it. */
export function keyInChange({ keyColumns }: Table, tuple: Tuple, before?: Tuple): string {
  return `[${keyColumns.map((name) => tuple[name] ?? before?.[name] ?? 'null').join()}]`;
}
