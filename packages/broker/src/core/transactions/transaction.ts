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
} from '@highwater/rpc';
import { groupBy, Notifier } from '@highwater/runtime';
import type { RecordToWrite } from '../api.ts';
import { deliver, type WriteContext } from '../forwarding/write/deliver.ts';
import { type Part, type PartitionWrite, writeReceipt } from './part.ts';

/** What a partition says to a transaction that has timed out, or that lost a batch to an unclean election. */
const OVERTAKEN: ReadonlySet<ErrorCode> = new Set(['INVALID_TXN_STATE', 'OUT_OF_ORDER_SEQUENCE_NUMBER']);

/** What became of a part. `again` means that it was surely aborted through no fault of its own, and may be retried. */
export type PartOutcome =
  | 'committed'
  | 'again'
  | { readonly receipt: string | null }
  | (Failure & { readonly outcome: TransactionOutcome });

/** A request that waits for the outcome of the transaction that carries its part. */
export interface Participant {
  readonly part: Part;
  /** Only the first call counts. */
  settle(outcome: PartOutcome): void;
}

type ParticipantWrite = readonly [Participant, PartitionWrite];

/** One transaction of one of this broker's producers, which carries the parts of several requests. */
export class Transaction {
  readonly #context: WriteContext;
  readonly #id: NumberedTransaction;
  readonly #timeoutMs: number;
  #participants: readonly Participant[];
  /** The outcome, as far as this broker knows it. */
  #outcome: TransactionOutcome = 'aborted';

  constructor(
    context: WriteContext,
    id: NumberedTransaction,
    timeoutMs: number,
    participants: readonly Participant[],
  ) {
    this.#context = context;
    this.#id = id;
    this.#timeoutMs = timeoutMs;
    this.#participants = participants;
  }

  /** Settles every participant. Resolves to the producer's next number, or to undefined if it cannot be used again. */
  async run(): Promise<number | undefined> {
    const { number } = this.#id;
    try {
      if (!(await this.#begin())) return undefined;
      if (this.#participants.length === 0) return number;
      const commit = await this.#write();
      if (commit) this.#outcome = 'unknown';
      return (await this.#finish(commit)) ? number + 1 : undefined;
    } catch (error) {
      if (!(error instanceof HighwaterError)) throw error;
      this.#settleAll({ code: error.code, message: error.message, outcome: this.#outcome });
      return undefined;
    }
  }

  /** Begins the transaction, and settles the participants that the coordinator does not admit. Resolves to false if it did not begin. */
  async #begin(): Promise<boolean> {
    const parts = this.#participants.map(({ part }) => ({ ...part.conditions, partitions: part.keys }));
    const request = { ...this.#id, timeoutMs: this.#timeoutMs, parts };
    const { admissions } = await this.#context.coordinator.call(BeginTransaction, request);
    if (!admissions) {
      this.#settleAll('again');
      return false;
    }
    this.#participants = this.#participants.filter((participant, index) => {
      const admission = admissions[index];
      if (admission)
        participant.settle('receipt' in admission ? admission : { ...admission, outcome: 'aborted' });
      return !admission;
    });
    return true;
  }

  /** Resolves to whether every record is stored. If not, the participants are settled. */
  async #write(): Promise<boolean> {
    const byPartition = groupBy(
      this.#participants.flatMap((participant) =>
        participant.part.writes.map((write) => [participant, write] as const),
      ),
      ([, write]) => write.destination.target.key,
    );
    const changed = new Notifier(this.#context.clock);
    const givenUp = new AbortController();
    let unstored = byPartition.size;
    for (const writes of byPartition.values()) {
      this.#writePartition(writes, givenUp.signal).then((failure) => {
        if (!failure) unstored--;
        else if (!givenUp.signal.aborted) {
          const { code, message } = failure;
          if (!OVERTAKEN.has(code))
            for (const [participant] of writes) participant.settle({ code, message, outcome: 'aborted' });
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

  /** The participants' records join into as few batches as fit, sent one at a time. */
  async #writePartition(
    writes: readonly ParticipantWrite[],
    signal: AbortSignal,
  ): Promise<Failure | undefined> {
    const { producerId, number } = this.#id;
    const [, { destination }] = writes[0] as ParticipantWrite;
    const target = { ...destination.target, transactionNumber: number };
    const startMs = this.#context.clock.monotonicMs();
    let baseSequence = 0;
    for (const { builder, runs } of packBatches(writes)) {
      // With an epoch for each transaction, its sequences start at 0 on every partition.
      const batch = builder.build(
        { producerId, producerEpoch: number, baseSequence },
        BATCH_ATTRIBUTE.transactional,
      );
      const stored = await deliver(this.#context, { ...destination, target }, batch, startMs, signal);
      if (typeof stored !== 'number') return stored;
      // The participants have gone on to other transactions, whose offsets these must not overwrite.
      if (signal.aborted) return { code: 'INVALID_TXN_STATE', message: 'The transaction has ended.' };
      let offset = stored;
      for (const { part, indexes } of runs)
        for (const index of indexes) part.result.offsets[index] = offset++;
      baseSequence = addToSequence(baseSequence, builder.recordCount);
    }
    return undefined;
  }

  /** Resolves to whether all the markers are committed. A participant waits only for those of its own partitions. */
  async #finish(commit: boolean): Promise<boolean> {
    const { coordinator, clock, config } = this.#context;
    const conditions: FinishRequest['conditions'] = this.#participants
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
      for (const { part, settle } of this.#participants) {
        if (outcome === 'aborted') settle('again');
        else if (!part.keys.some((key) => lacking.has(key))) settle('committed');
      }
      if (lacking.size === 0) return true;
    } while (clock.monotonicMs() < deadlineMs);
    const message = 'The transaction was not confirmed on all of its partitions in time.';
    this.#settleAll({ code: 'REQUEST_TIMED_OUT', message, outcome: this.#outcome });
    return false;
  }

  #settleAll(outcome: PartOutcome): void {
    for (const participant of this.#participants) participant.settle(outcome);
  }
}

interface PackedBatch {
  readonly builder: BatchBuilder;
  /** The batch's records, in order. */
  readonly runs: { readonly part: Part; readonly indexes: readonly number[] }[];
}

function* packBatches(writes: readonly ParticipantWrite[]): Generator<PackedBatch> {
  let batch: PackedBatch = { builder: new BatchBuilder(), runs: [] };
  for (const [{ part }, { indexes, maxBatchBytes }] of writes) {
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
