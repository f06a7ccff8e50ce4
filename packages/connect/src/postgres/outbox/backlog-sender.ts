import { randomUUID } from 'node:crypto';
import { messageOf } from '@highwater/client/internal';
import type { SourceRecord } from '../../types.ts';
import { needsSnapshot } from '../config.ts';
import type { Table } from '../inspect.ts';
import type { KeyList, OutboxState } from '../position.ts';
import { type Session, sqlStateOf } from '../session.ts';
import { type Batches, type Setup, watchedContext } from '../slot-sync.ts';
import { lock } from '../snapshot.ts';
import { backlogOrder, comparisonsOf, rowsByKey, sortedKeys } from './backlog.ts';
import type { KeyHistory } from './key-history.ts';
import { leftoverRemovals, pageRecord, readPages } from './key-list.ts';
import { attachmentsOf, hasLostPartition } from './partitions.ts';
import { MAX_BATCH_RECORDS, type Router } from './router.ts';

/** PostgreSQL gives this for a listed key with an enum's label that has since been renamed. */
const INVALID_TEXT_REPRESENTATION = '22P02';

/** A snapshot that is open in a session. */
export interface Snapshot {
  readonly session: Session;
  readonly lsn: string;
  /** The table as it was just before the snapshot. */
  readonly table: Table;
  /** What happened between the slot's creation and the snapshot. */
  readonly history: KeyHistory;
}

/** Lists the backlog's keys, and then sends the listed rows. It keeps its progress in the `outbox` state. */
export class BacklogSender {
  readonly #config: Setup['config'];
  readonly #context: Setup['context'];
  readonly #router: Router;
  readonly #store: (records: readonly SourceRecord[]) => Batches;

  constructor(setup: Setup, router: Router, store: (records: readonly SourceRecord[]) => Batches) {
    this.#config = setup.config;
    this.#context = watchedContext(setup);
    this.#router = router;
    this.#store = store;
  }

  async *send(snapshot: Snapshot, outbox: OutboxState): Batches {
    const isSkipped = this.#config.outbox?.existingRows === 'skip';
    if (isSkipped || outbox.backlog === 'unlisted') {
      outbox.backlog = isSkipped ? undefined : 'unlisted';
      const removals = await leftoverRemovals(this.#context);
      while (removals.length > 0) yield* this.#store(removals.splice(0, MAX_BATCH_RECORDS));
    }
    if (!outbox.backlog) return;
    await lock(snapshot.session, snapshot.table);
    if (outbox.backlog === 'unlisted') {
      outbox.backlog = yield* this.#list(snapshot, outbox);
      outbox.attachments = attachmentsOf(snapshot.table);
      yield* this.#store([]);
    }
    try {
      yield* this.#sendListed(snapshot, outbox.backlog, outbox.slotTimeMs);
    } catch (error) {
      if (sqlStateOf(error) !== INVALID_TEXT_REPRESENTATION) throw error;
      throw needsSnapshot(
        `The keys of ${snapshot.table.sqlName} were altered before its existing rows were sent: ${messageOf(error)}.`,
      );
    }
    outbox.backlog = undefined;
  }

  async *#list({ session, lsn, table, history }: Snapshot, outbox: OutboxState): Batches<KeyList> {
    const { log } = this.#context;
    if (history.hasOlderRowGone || hasLostPartition(table, outbox.attachments))
      log('warning', `Existing rows of ${table.sqlName} may have been removed before they could be sent.`);
    const order = backlogOrder(table, this.#config.outbox?.orderColumns);
    log(
      'info',
      `Listing the existing rows of ${table.sqlName}, in the order of ${order[0] ?? 'their transactions'}.`,
    );
    const list = { id: randomUUID(), lsn, keyOid: table.keyOid, pages: 0, page: 0, index: 0 };
    for await (const all of sortedKeys(session, table, order)) {
      const keys = all.filter((key) => !history.isNewer(key));
      yield* this.#store(keys.length > 0 ? [pageRecord(this.#context, list.id, list.pages++, keys)] : []);
    }
    if (list.pages > 0 && order.length === 0) log('warning', unorderedWarning(table));
    return list;
  }

  async *#sendListed({ session, table, history }: Snapshot, list: KeyList, timestampMs: number): Batches {
    if (list.page === list.pages) return;
    // ALTER COLUMN TYPE makes the constraint anew, and can change every key without a word in the stream.
    if (list.keyOid !== table.keyOid)
      throw needsSnapshot(
        `The primary key of ${table.sqlName} was altered before its existing rows were sent.`,
      );
    this.#context.log('info', `Sending the existing rows of ${table.sqlName}.`);
    const presentKeyOf = history.presentKeys();
    const comparisons = await comparisonsOf(session, table);
    for await (const page of readPages(this.#context, list)) {
      const first = list.index;
      const records: SourceRecord[] = [];
      let next = first;
      /** The listed keys since the last batch that no row has any more. */
      const gone: string[] = [];
      for await (const rows of rowsByKey(session, table, comparisons, page.slice(first).map(presentKeyOf))) {
        for (const row of rows) {
          gone.push(...page.slice(next, first + row.index));
          next = first + row.index + 1;
          records.push(...(await this.#router.recordsOf(table, { ...row, timestampMs })));
          // The page's last row waits for the batch that removes the page.
          if (next === page.length || (records.length < MAX_BATCH_RECORDS && row !== rows.at(-1))) continue;
          this.#warnOfGone(table, gone.splice(0));
          list.index = next;
          yield* this.#store(records.splice(0));
        }
      }
      this.#warnOfGone(table, [...gone, ...page.slice(next)]);
      records.push(pageRecord(this.#context, list.id, list.page));
      [list.page, list.index] = [list.page + 1, 0];
      yield* this.#store(records);
    }
  }

  #warnOfGone({ sqlName }: Table, keys: readonly string[]): void {
    if (keys.length === 0) return;
    this.#context.log(
      'warning',
      `Existing rows of ${sqlName} were removed before they could be sent: ${keys.length}, from the key ${keys[0]} on.`,
    );
  }
}

function unorderedWarning({ sqlName }: Table): string {
  return (
    `${sqlName} has no column that gives the order of its existing rows, so they go in the order in which their ` +
    'transactions began to write. That may not be commit order if they overlapped, or if a row was updated.'
  );
}
