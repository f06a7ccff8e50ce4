import { setMaxListeners } from 'node:events';
import { HighwaterError } from '@highwater/protocol';
import { MARKER_WAIT_MS, type PartitionKey } from '@highwater/rpc';
import { Notifier, sleep } from '@highwater/runtime';
import type { Environment } from '@highwater/service';
import type { Ledger } from '../groups/ledger.ts';
import type { Committer } from '../log/committer.ts';
import type { TransactionRecord } from '../log/records.ts';
import { transactionBytes } from '../log/sizes.ts';
import type { MarkerSender } from './marker-sender.ts';

/** Begins the ids of the producers that brokers keep for HTTP. Kafka clients may not use it. */
export const POOLED_PREFIX = '__http-';
/** A broker has a new producer in place of a forgotten one at no cost. */
const POOLED_EXPIRATION_MS = 60 * 60_000;
const SWEEP_INTERVAL_MS = 10_000;
const MAX_EXPIRED_AT_ONCE = 10_000;
const FIRST_RETRY_DELAY_MS = 10;
const MAX_RETRY_DELAY_MS = 200;

export type Draft = Omit<TransactionRecord, 'updatedMs'>;

/** A decided transaction whose markers are on their way. */
interface Ending {
  readonly unmarked: Set<PartitionKey>;
  readonly done: Notifier;
}

export function isEnding({ state }: TransactionRecord): boolean {
  return state === 'PrepareCommit' || state === 'PrepareAbort';
}

export function isCommitted({ state }: TransactionRecord): boolean {
  return state === 'PrepareCommit' || state === 'CompleteCommit';
}

export function isUnfinished(record: TransactionRecord): boolean {
  return record.state === 'Ongoing' || isEnding(record);
}

/** The life of every transaction, whichever protocol began it: its timeout, its decision and its markers. */
export class Transactions {
  readonly ledger: Ledger;
  /** For each open Kafka transaction that began in this term: the leader epoch in which each partition verified it. */
  readonly leaderEpochs = new Map<string, Map<PartitionKey, number>>();
  readonly #fail: Environment['fail'];
  readonly #committer: Committer;
  readonly #sender: MarkerSender;
  /** Of the open ones. */
  readonly #deadlinesMs = new Map<string, number>();
  readonly #endings = new Map<string, Ending>();
  readonly #closed = new AbortController();
  #nextSweepMs = 0;

  constructor(ledger: Ledger, committer: Committer, sender: MarkerSender, fail: Environment['fail']) {
    this.ledger = ledger;
    this.#committer = committer;
    this.#sender = sender;
    this.#fail = fail;
    // Every transaction that retries its markers listens to it.
    setMaxListeners(0, this.#closed.signal);
    for (const [id, record] of ledger.state.transactions) this.#track(id, record);
  }

  get(id: string): TransactionRecord | undefined {
    return this.ledger.state.transactions.get(id);
  }

  *open(): Generator<readonly [id: string, record: TransactionRecord]> {
    for (const id of this.#deadlinesMs.keys()) yield [id, this.get(id) as TransactionRecord];
  }

  *unfinished(): Generator<TransactionRecord> {
    for (const ids of [this.#deadlinesMs.keys(), this.#endings.keys()])
      for (const id of ids) yield this.get(id) as TransactionRecord;
  }

  /** Throws, with nothing changed, past the coordinator's limits. */
  put(id: string, draft: Draft): void {
    const { ledger } = this;
    const known = this.get(id);
    const record = { ...draft, updatedMs: ledger.clock.wallMs() };
    const maxIds = ledger.config['coordinator.max.transactional.ids'];
    if (!known && ledger.state.transactions.size >= maxIds) {
      throw new HighwaterError(
        'POLICY_VIOLATION',
        `The coordinator holds at most ${maxIds} transactional ids (coordinator.max.transactional.ids).`,
      );
    }
    ledger.checkRoomForMetadata(transactionBytes(record) - transactionBytes(known));
    ledger.write({ key: ['transaction', id], value: record });
    this.#track(id, record);
  }

  /** For an open transaction. What is written in the same turn is committed with the decision, or not at all. */
  decide(id: string, commit: boolean, change: Partial<Draft> = {}): void {
    const state = commit ? 'PrepareCommit' : 'PrepareAbort';
    this.put(id, { ...(this.get(id) as TransactionRecord), ...change, state, groups: [], doomed: undefined });
  }

  /** Waits a short while for a decided transaction's markers, and resolves to the partitions that still lack theirs. */
  async awaitMarkers(id: string): Promise<PartitionKey[]> {
    const ending = this.#endings.get(id);
    await ending?.done.wait(MARKER_WAIT_MS);
    // The caller may go on to write, which must not reach a state that is a standby's again.
    this.#committer.checkOpen();
    return [...(ending?.unmarked ?? [])];
  }

  /** Aborts the overdue, and forgets the ids that have long been idle. */
  expire(): void {
    const nowMs = this.ledger.clock.monotonicMs();
    for (const [id, deadlineMs] of this.#deadlinesMs) {
      if (this.ledger.isAppendFull) return;
      if (deadlineMs > nowMs) continue;
      // A broker's producer is fenced by its transaction's number.
      const bump = id.startsWith(POOLED_PREFIX) ? 0 : 1;
      const { producerId, producerEpoch } = this.get(id) as TransactionRecord;
      // Nobody has replaced the producer, so it may ask for the new epoch and go on (KIP-588).
      const previous = bump ? { producerId, producerEpoch } : undefined;
      this.decide(id, false, { producerEpoch: producerEpoch + bump, previous });
    }
    if (nowMs >= this.#nextSweepMs && this.#forgetIdle()) this.#nextSweepMs = nowMs + SWEEP_INTERVAL_MS;
  }

  close(): void {
    this.#closed.abort();
    for (const { done } of this.#endings.values()) done.notify();
  }

  #track(id: string, record: TransactionRecord): void {
    const { clock } = this.ledger;
    if (record.state !== 'Ongoing') {
      this.#deadlinesMs.delete(id);
      this.leaderEpochs.delete(id);
    } else if (!this.#deadlinesMs.has(id)) {
      // The start may be by another machine's clock.
      const ageMs = Math.max(0, clock.wallMs() - record.startedMs);
      this.#deadlinesMs.set(id, clock.monotonicMs() + record.timeoutMs - ageMs);
    }
    if (!isEnding(record) || this.#endings.has(id)) return;
    const ending = { unmarked: new Set(record.partitions), done: new Notifier(clock) };
    this.#endings.set(id, ending);
    this.#end(id, record, ending).catch(this.#fail);
  }

  async #end(id: string, record: TransactionRecord, { unmarked, done }: Ending): Promise<void> {
    const { clock } = this.ledger;
    const { signal } = this.#closed;
    const { producerId, producerEpoch, number } = record;
    const decision = { producerId, producerEpoch, number, committed: isCommitted(record) };
    let isDurable = false;
    for (let attempt = 0; !signal.aborted; attempt++) {
      // No marker may be written for a decision that a new coordinator would not find.
      isDurable ||= await this.#committer.barrier().then(
        () => true,
        () => false,
      );
      const sends = Array.from(isDurable ? unmarked : [], async (key) => {
        if (await this.#sender.send(key, decision, attempt > 0)) unmarked.delete(key);
      });
      await Promise.all(sends);
      if (isDurable && unmarked.size === 0) break;
      await sleep(clock, Math.min(MAX_RETRY_DELAY_MS, FIRST_RETRY_DELAY_MS * 2 ** attempt), signal);
    }
    if (signal.aborted) return;
    const state = decision.committed ? 'CompleteCommit' : 'CompleteAbort';
    const value = { ...record, state, partitions: [], updatedMs: clock.wallMs() } as const;
    // If this is lost, the markers are sent again.
    this.#committer.writeLazily({ key: ['transaction', id], value });
    this.#endings.delete(id);
    done.notify();
  }

  /** False if there is more to do. */
  #forgetIdle(): boolean {
    const { state, config, clock } = this.ledger;
    const nowMs = clock.wallMs();
    let count = 0;
    for (const [id, record] of state.transactions) {
      const keptMs = id.startsWith(POOLED_PREFIX)
        ? POOLED_EXPIRATION_MS
        : config['transactional.id.expiration.ms'];
      if (isUnfinished(record) || nowMs - record.updatedMs < keptMs) continue;
      if (count++ === MAX_EXPIRED_AT_ONCE) return false;
      this.ledger.write({ key: ['transaction', id], value: null });
    }
    return true;
  }
}
