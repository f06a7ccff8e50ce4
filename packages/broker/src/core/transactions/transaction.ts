import {
  addToSequence,
  BATCH_ATTRIBUTE,
  BatchBuilder,
  type ErrorCode,
  type Failure,
  HighwaterError,
  type TransactionOutcome,
} from '@highwater/protocol';
import {
  BeginTransaction,
  type FinishRequest,
  FinishTransaction,
  MARKER_WAIT_MS,
  type NumberedTransaction,
  type PartitionKey,
} from '@highwater/rpc';
import { Notifier } from '@highwater/runtime';
import type { RecordToWrite } from '../api.ts';
import { deliver, type WriteContext } from '../forwarding/write/deliver.ts';
import type { ActiveLink } from '../membership/active-link.ts';
import { type Part, type Share, writeReceipt } from './part.ts';

/** What a partition says to a transaction that has timed out, or that lost a batch to an unclean election. */
const OVERTAKEN: ReadonlySet<ErrorCode> = new Set(['INVALID_TXN_STATE', 'OUT_OF_ORDER_SEQUENCE_NUMBER']);

export interface TransactionContext extends WriteContext {
  readonly coordinator: ActiveLink;
}

/** `again` is for a part that was surely aborted, through no fault of its own. */
export type Fate =
  | 'committed'
  | 'again'
  | { readonly receipt: string | null }
  | (Failure & { readonly outcome: TransactionOutcome });

export interface Rider {
  readonly part: Part;
  /** Only the first call counts. */
  settle(fate: Fate): void;
}

/** One transaction of one of this broker's producers, which carries the parts of several requests. */
export class Transaction {
  readonly #context: TransactionContext;
  readonly #id: NumberedTransaction;
  readonly #timeoutMs: number;
  #riders: readonly Rider[];
  /** As far as this broker knows. */
  #outcome: TransactionOutcome = 'aborted';

  constructor(
    context: TransactionContext,
    id: NumberedTransaction,
    timeoutMs: number,
    riders: readonly Rider[],
  ) {
    this.#context = context;
    this.#id = id;
    this.#timeoutMs = timeoutMs;
    this.#riders = riders;
  }

  /** Settles every rider. Resolves to the producer's next number, or to undefined if it cannot be used again. */
  async run(): Promise<number | undefined> {
    const { number } = this.#id;
    try {
      if (!(await this.#begin())) return undefined;
      if (this.#riders.length === 0) return number;
      const commit = await this.#write();
      if (commit) this.#outcome = 'unknown';
      return (await this.#finish(commit)) ? number + 1 : undefined;
    } catch (error) {
      if (!(error instanceof HighwaterError)) throw error;
      this.#settleAll({ code: error.code, message: error.message, outcome: this.#outcome });
      return undefined;
    }
  }

  /** Lets go of the riders that the coordinator does not admit. */
  async #begin(): Promise<boolean> {
    const parts = this.#riders.map(({ part }) => ({ ...part.conditions, partitions: part.keys }));
    const request = { ...this.#id, timeoutMs: this.#timeoutMs, parts };
    const { admissions } = await this.#context.coordinator.call(BeginTransaction, request);
    if (!admissions) {
      this.#settleAll('again');
      return false;
    }
    this.#riders = this.#riders.filter((rider, index) => {
      const admission = admissions[index];
      if (admission) rider.settle('receipt' in admission ? admission : { ...admission, outcome: 'aborted' });
      return !admission;
    });
    return true;
  }

  /** Resolves to whether every record is stored. If not, the riders are settled. */
  async #write(): Promise<boolean> {
    const byPartition = new Map<PartitionKey, (readonly [Rider, Share])[]>();
    for (const rider of this.#riders) {
      for (const share of rider.part.shares) {
        const { key } = share.destination.target;
        if (!byPartition.has(key)) byPartition.set(key, []);
        byPartition.get(key)?.push([rider, share]);
      }
    }
    const changed = new Notifier(this.#context.clock);
    const givenUp = new AbortController();
    let unstored = byPartition.size;
    for (const shares of byPartition.values()) {
      this.#writePartition(shares, givenUp.signal).then((failure) => {
        if (!failure) unstored--;
        else if (!givenUp.signal.aborted) {
          const { code, message } = failure;
          if (!OVERTAKEN.has(code))
            for (const [rider] of shares) rider.settle({ code, message, outcome: 'aborted' });
          givenUp.abort();
        }
        if (unstored === 0) changed.notify();
      }, this.#context.fail);
    }
    if (await changed.until(() => unstored === 0, this.#timeoutMs, givenUp.signal)) return true;
    givenUp.abort();
    this.#settleAll('again');
    return false;
  }

  /** The riders' records join into as few batches as fit, sent one at a time. */
  async #writePartition(
    shares: readonly (readonly [Rider, Share])[],
    signal: AbortSignal,
  ): Promise<Failure | undefined> {
    const { producerId, number } = this.#id;
    const [, { destination }] = shares[0] as readonly [Rider, Share];
    const target = { ...destination.target, transactionNumber: number };
    const startMs = this.#context.clock.monotonicMs();
    let baseSequence = 0;
    for (const { builder, runs } of packBatches(shares)) {
      // With an epoch for each transaction, its sequences start at 0 on every partition.
      const batch = builder.build(
        { producerId, producerEpoch: number, baseSequence },
        BATCH_ATTRIBUTE.transactional,
      );
      const stored = await deliver(this.#context, { ...destination, target }, batch, startMs, signal);
      if (typeof stored !== 'number') return stored;
      // The riders have gone on to other transactions, whose offsets these must not overwrite.
      if (signal.aborted) return { code: 'INVALID_TXN_STATE', message: 'The transaction has ended.' };
      let offset = stored;
      for (const { part, indexes } of runs)
        for (const index of indexes) part.result.offsets[index] = offset++;
      baseSequence = addToSequence(baseSequence, builder.recordCount);
    }
    return undefined;
  }

  /** Resolves to whether all the markers are committed. A rider waits only for those of its own partitions. */
  async #finish(commit: boolean): Promise<boolean> {
    const { coordinator, clock, config } = this.#context;
    const conditions: FinishRequest['conditions'] = this.#riders
      .filter(({ part }) => commit && (part.conditions.key || part.conditions.commit))
      .map(({ part }) => ({ ...part.conditions, receipt: part.conditions.key && writeReceipt(part) }));
    const deadlineMs = clock.monotonicMs() + config['request.timeout.ms'];
    do {
      const request = { ...this.#id, commit, conditions };
      const { outcome, unmarked } = await coordinator.call(FinishTransaction, request, {
        waitMs: MARKER_WAIT_MS,
      });
      if (outcome === 'unknown') break;
      this.#outcome = outcome;
      const lacking = new Set(unmarked);
      for (const { part, settle } of this.#riders) {
        if (outcome === 'aborted') settle('again');
        else if (!part.keys.some((key) => lacking.has(key))) settle('committed');
      }
      if (lacking.size === 0) return true;
    } while (clock.monotonicMs() < deadlineMs);
    const message = 'The transaction was not confirmed on all of its partitions in time.';
    this.#settleAll({ code: 'REQUEST_TIMED_OUT', message, outcome: this.#outcome });
    return false;
  }

  #settleAll(fate: Fate): void {
    for (const rider of this.#riders) rider.settle(fate);
  }
}

interface PackedBatch {
  readonly builder: BatchBuilder;
  /** Its records, in order. */
  readonly runs: { readonly part: Part; readonly indexes: readonly number[] }[];
}

function* packBatches(shares: readonly (readonly [Rider, Share])[]): Generator<PackedBatch> {
  let batch: PackedBatch = { builder: new BatchBuilder(), runs: [] };
  for (const [{ part }, { indexes, maxBatchBytes }] of shares) {
    let from = 0;
    for (let at = 0; at < indexes.length; ) {
      if (batch.builder.add(part.records[indexes[at] as number] as RecordToWrite, maxBatchBytes)) at++;
      else {
        batch.runs.push({ part, indexes: indexes.slice(from, at) });
        yield batch;
        batch = { builder: new BatchBuilder(), runs: [] };
        from = at;
      }
    }
    batch.runs.push({ part, indexes: from === 0 ? indexes : indexes.slice(from) });
  }
  yield batch;
}
