import type { MessageRelation } from 'pg-logical-replication/dist/output-plugins/pgoutput/pgoutput.types.js';
import type { SourceBatch, SourceRecord } from '../types.ts';
import type { RowChange } from './change-records.ts';
import type { Table } from './inspect.ts';
import type { StreamState } from './position.ts';
import { formatLsn, parseLsn, type WalEvent } from './replication.ts';
import { lostHistory, type Resumption } from './resume.ts';

/** How often a position is stored when no captured table changes, so that the server can free its log. */
const IDLE_PROGRESS_MS = 1_000;
/** A batch ends at this size. The log's size is no guide, since a row with many nulls is far larger as JSON. */
const MAX_BATCH_BYTES = 1024 * 1024;

export type Progress = Pick<StreamState, 'lsn' | 'partial' | 'last'>;

/** What `changes` asks of its caller. */
export interface ChangeHandler {
  /** Gives undefined for a table that is published but not captured. */
  tableOf(relation: MessageRelation): Table | undefined;
  recordsOf(
    table: Table,
    change: RowChange,
    commitTimeMs: number,
    commitLsn: string,
  ): Promise<SourceRecord[]>;
  /** Gives the records for a `TRUNCATE`, a batch at a time. */
  truncationOf(table: Table): AsyncIterable<SourceRecord[]> | Iterable<SourceRecord[]>;
  readonly maxBatchRecords?: number;
  /** Whether to end here, between transactions, with all that committed before `lsn` stored. */
  isDone(lsn: bigint): boolean;
}

/** Turns a slot's events into batches. A batch can end inside a transaction, so a huge transaction fits in memory. */
export async function* changes(
  events: AsyncIterable<WalEvent[]>,
  { partial, last }: Progress,
  { lsn, expected }: Resumption,
  handler: ChangeHandler,
): AsyncGenerator<SourceBatch<Progress>> {
  /** The open transaction, with how many of its changes have come, and how many were stored before a restart. */
  let open: { id: NonNullable<Progress['last']>; changes: number; stored: number } | undefined;
  const records: SourceRecord[] = [];
  let bytes = 0;
  let yielded = { lsn, atMs: 0 };
  function batchOf(taken: SourceRecord[]): SourceBatch<Progress> {
    yielded = { lsn, atMs: performance.now() };
    bytes = 0;
    return { records: taken, position: { lsn: formatLsn(lsn), partial, last } };
  }
  const missing = (): Error =>
    lostHistory(`it lacks the transaction that committed at ${expected?.commitLsn}`);

  for await (const batch of events) {
    for (const event of batch) {
      switch (event.tag) {
        case 'keepalive':
          if (open || event.lsn <= lsn) break;
          if (expected) throw missing();
          lsn = event.lsn;
          break;
        case 'begin': {
          const commitLsn = parseLsn(event.commitLsn);
          const id = { commitLsn: formatLsn(commitLsn), commitTime: String(event.commitTime) };
          const { commitTime = id.commitTime } = expected ?? {};
          if (expected && (id.commitLsn !== expected.commitLsn || id.commitTime !== commitTime))
            throw missing();
          if (!expected && handler.isDone(commitLsn)) {
            lsn = commitLsn;
            return yield batchOf(records);
          }
          // The server sends a transaction from its start, in the same order each time.
          const stored = partial?.commitLsn === id.commitLsn ? partial.changes : expected ? Infinity : 0;
          [open, expected] = [{ id, changes: 0, stored }, undefined];
          break;
        }
        case 'commit':
          [lsn, open, partial] = [parseLsn(event.commitEndLsn), undefined, undefined];
          break;
        case 'insert':
        case 'update':
        case 'delete':
        case 'truncate': {
          if (!open) throw new Error('PostgreSQL sent a change outside a transaction.');
          if (++open.changes <= open.stored) break;
          last = open.id;
          if (event.tag === 'truncate') {
            partial = { commitLsn: last.commitLsn, changes: open.changes - 1 };
            if (records.length > 0) yield batchOf(records.splice(0));
            for (const table of event.relations.flatMap((relation) => handler.tableOf(relation) ?? [])) {
              for await (const tombstones of handler.truncationOf(table)) yield batchOf(tombstones);
            }
          } else {
            const table = handler.tableOf(event.relation);
            const commitTimeMs = Math.floor(Number(last.commitTime) / 1000);
            for (const record of table
              ? await handler.recordsOf(table, event, commitTimeMs, last.commitLsn)
              : []) {
              records.push(record);
              bytes += (record.value as Uint8Array | null)?.length ?? 0;
            }
          }
          partial = { commitLsn: last.commitLsn, changes: open.changes };
          if (bytes >= MAX_BATCH_BYTES || records.length === handler.maxBatchRecords)
            yield batchOf(records.splice(0));
        }
      }
    }
    if (!open && !expected && handler.isDone(lsn)) return yield batchOf(records);
    if (records.length > 0 || (lsn > yielded.lsn && performance.now() - yielded.atMs >= IDLE_PROGRESS_MS))
      yield batchOf(records.splice(0));
  }
}
