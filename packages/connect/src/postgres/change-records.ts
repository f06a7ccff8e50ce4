import type {
  MessageDelete,
  MessageInsert,
  MessageRelation,
  MessageUpdate,
} from 'pg-logical-replication/dist/output-plugins/pgoutput/pgoutput.types.js';
import type { SourceContext, SourceRecord } from '../types.ts';
import type { Table } from './inspect.ts';
import { keyOf, recordOf, textOf } from './rows.ts';
import { StoredRows } from './stored-rows.ts';
import { digestOf, plainType } from './versions.ts';

/** The most dead-lettered rows that a position lists. Beyond that, it only says `'many'`. */
const MAX_DEAD_ROWS = 1_000;

export type RowChange = MessageInsert | MessageUpdate | MessageDelete;
type Tuple = Record<string, string | null | undefined>;

/** Whether the stream describes a table as the catalog does. It does not for changes made before or between DDL. */
export function matches(table: Table, relation: MessageRelation): boolean {
  const layoutOf = (columns: readonly { name: string; typeOid: number }[]): string =>
    JSON.stringify(columns.map(({ name, typeOid }) => [name, plainType(typeOid >>> 0)]));
  // From version 18 on, the stream can have stored generated columns.
  const generated = table.columns.filter(({ isGenerated }) => isGenerated).map(({ name }) => name);
  const sent = new Set(relation.columns.map(({ name }) => name));
  const expected = table.columns.filter(({ name }) => !generated.includes(name) || sent.has(name));
  return layoutOf(relation.columns) === layoutOf(expected) && hasKey(table, relation);
}

/** Whether a change has an enum value that the catalog lacked when it was last read. */
export function hasUnknownLabel({ columns }: Table, change: RowChange): boolean {
  if (change.tag === 'delete') return false;
  return columns.some(
    ({ name, labels }) =>
      labels && typeof change.new[name] === 'string' && !labels.includes(JSON.parse(change.new[name])),
  );
}

function hasKey({ keyColumns }: Table, relation: MessageRelation): boolean {
  return keyColumns.every((name) => relation.keyColumns.includes(name));
}

/** Turns changes into records, and fills in the large values that PostgreSQL leaves out of an update. */
export class ChangeRecords {
  readonly #context: SourceContext<unknown>;
  /** By table oid, the rows that are already in the topics. */
  readonly #stored = new Map<number, StoredRows>();
  /** By topic and key, the rows of the current batch, which are not in the topics yet. */
  readonly #unstored = new Map<string, Uint8Array | undefined>();
  /** The rows whose last change went to the dead-letter topic, so that their topic has old values. */
  #deadRows: Set<string> | 'many';

  constructor(context: SourceContext<unknown>, deadRows: string[] | 'many' = []) {
    this.#context = context;
    this.#deadRows = deadRows === 'many' ? deadRows : new Set(deadRows);
  }

  /** The rows whose last change was a dead letter, in the form that the position stores. */
  get deadRows(): string[] | 'many' {
    return this.#deadRows === 'many' ? 'many' : [...this.#deadRows];
  }

  /**
   * Makes the records for one change. A stale table is about to be copied again, so changes to it that cannot be given
   * exactly are left out.
   */
  async of(table: Table, change: RowChange, isStale: boolean): Promise<SourceRecord[]> {
    if (!hasKey(table, change.relation)) return [];
    const before: Tuple | null = change.tag === 'insert' ? null : (change.old ?? change.key);
    const oldKey =
      before && keyOf(table, new Map(table.keyColumns.map((name) => [name, before[name] ?? 'null'])));
    if (change.tag === 'delete') return this.#noted([recordOf(table, 'delete', oldKey as string)]);

    const row = new Map<string, string>();
    const unchanged: string[] = [];
    const generated = table.columns.filter(({ isGenerated }) => isGenerated).map(({ name }) => name);
    for (const { name } of change.relation.columns) {
      if (generated.includes(name)) continue;
      // A large key that is unchanged comes only in the old tuple.
      const value = change.new[name] === undefined ? before?.[name] : change.new[name];
      if (value === undefined) unchanged.push(name);
      row.set(name, value ?? 'null');
    }
    if (unchanged.length > 0 && isStale) return [];
    const key = keyOf(table, row);
    const earlier = unchanged.length > 0 ? await this.#earlierRow(table, oldKey ?? key) : {};
    const lost = unchanged.filter((name) => typeof earlier[name] !== 'string');
    for (const name of unchanged) {
      if (lost.includes(name)) row.delete(name);
      else row.set(name, JSON.stringify(earlier[name]));
    }

    const isMoved = oldKey !== null && oldKey !== key;
    const record = recordOf(table, isMoved ? 'insert' : change.tag, key, row);
    if (lost.length > 0) {
      record.error =
        `An update of ${table.sqlName} left ${lost.join(', ')} unchanged, so PostgreSQL did not send it, and ` +
        `${table.topic} lacks the row as it was before. Keep the topic compacted, and give snapshot.id a new value.`;
    }
    return this.#noted(isMoved ? [recordOf(table, 'delete', oldKey), record] : [record]);
  }

  /** Must be called with each of the source's batches, before the batch's position is built, and again if some are refused. */
  async noteBatch(records: readonly SourceRecord[], refused?: ReadonlySet<SourceRecord>): Promise<void> {
    this.#unstored.clear();
    if (records.length > 0) for (const rows of this.#stored.values()) rows.noteWrite();
    const { hasDeadLetterTopic, fits } = this.#context;
    for (const record of records) {
      if (this.#deadRows === 'many') return;
      const isDead =
        hasDeadLetterTopic && (record.error !== undefined || refused?.has(record) || !(await fits(record)));
      if (isDead) this.#deadRows.add(digestOf(idOf(record)));
      else if (this.#deadRows.size > 0) this.#deadRows.delete(digestOf(idOf(record)));
      if (this.#deadRows.size > MAX_DEAD_ROWS) this.#deadRows = 'many';
    }
  }

  /** Remembers the records as the latest rows for their keys, and returns them. */
  #noted(records: SourceRecord[]): SourceRecord[] {
    for (const record of records)
      this.#unstored.set(
        idOf(record),
        record.error ? undefined : ((record.value as Uint8Array | null) ?? undefined),
      );
    return records;
  }

  /** Finds the row before an update. Only its strings are used, since no type that is written as a number is large. */
  async #earlierRow(table: Table, key: string): Promise<Record<string, unknown>> {
    const id = idOf({ topic: table.topic, key });
    let value = this.#unstored.get(id);
    if (!this.#unstored.has(id) && this.#deadRows !== 'many' && !this.#deadRows.has(digestOf(id))) {
      const rows = this.#stored.get(table.oid) ?? new StoredRows(table, this.#context);
      this.#stored.set(table.oid, rows);
      value = await rows.get(key);
    }
    return value ? JSON.parse(textOf(value)) : {};
  }
}

function idOf({ topic, key }: Pick<SourceRecord, 'topic' | 'key'>): string {
  return `${topic} ${key}`;
}
