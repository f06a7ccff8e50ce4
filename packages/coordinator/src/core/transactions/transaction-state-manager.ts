import { setMaxListeners } from 'node:events';
import { HighwaterError } from '@highwater/protocol';
import { MARKER_WAIT_MS, type PartitionKey } from '@highwater/rpc';
import { Notifier, sleep } from '@highwater/runtime';
import type { CoordinatorContext } from '../context.ts';
import { checkRoomForMetadata } from '../limits.ts';
import type { TransactionRecord } from '../log/records.ts';
import { transactionBytes } from '../log/sizes.ts';
import type { MarkerSender } from './marker-sender.ts';

/** The prefix of the transactional ids under which brokers run HTTP transactions. Kafka clients may not use it. */
export const POOLED_PREFIX = '__http-';
/** These ids expire early, since a broker replaces a forgotten producer at no cost. */
const POOLED_EXPIRATION_MS = 60 * 60_000;
const SWEEP_INTERVAL_MS = 10_000;
const MAX_EXPIRED_AT_ONCE = 10_000;
const FIRST_RETRY_DELAY_MS = 10;
const MAX_RETRY_DELAY_MS = 200;

type Draft = Omit<TransactionRecord, 'updatedMs'>;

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

/**
 * Stores every transaction, whichever protocol began it, and runs its timeout, its decision and its markers.
 * Kafka splits this between `TransactionStateManager` and `TransactionCoordinator`.
 */
export class TransactionStateManager {
  /** By transactional id. */
  readonly records: ReadonlyMap<string, TransactionRecord>;
  /**
   * For each open Kafka transaction that began under this coordinator, the leader epoch in which each
   * partition verified it.
   */
  readonly leaderEpochs = new Map<string, Map<PartitionKey, number>>();
  readonly #context: CoordinatorContext;
  readonly #sender: MarkerSender;
  /** When each open transaction times out. */
  readonly #deadlinesMs = new Map<string, number>();
  readonly #endings = new Map<string, Ending>();
  readonly #closed = new AbortController();
  #nextSweepMs = 0;

  constructor(context: CoordinatorContext, sender: MarkerSender) {
    this.records = context.state.transactions;
    this.#context = context;
    this.#sender = sender;
    // Every transaction that retries its markers listens to this signal.
    setMaxListeners(0, this.#closed.signal);
    for (const [id, record] of this.records) this.#track(id, record);
  }

  get(id: string): TransactionRecord | undefined {
    return this.records.get(id);
  }

  *ongoing(): Generator<readonly [id: string, record: TransactionRecord]> {
    for (const id of this.#deadlinesMs.keys()) yield [id, this.get(id) as TransactionRecord];
  }

  /** The transactions that are open, or whose markers are still being written. */
  *unfinished(): Generator<TransactionRecord> {
    for (const ids of [this.#deadlinesMs.keys(), this.#endings.keys()])
      for (const id of ids) yield this.get(id) as TransactionRecord;
  }

  /** Throws, with nothing changed, past the coordinator's limits. */
  put(id: string, draft: Draft): void {
    const { clock, config, log } = this.#context;
    const known = this.get(id);
    const record = { ...draft, updatedMs: clock.wallMs() };
    const maxIds = config['coordinator.max.transactional.ids'];
    if (!known && this.records.size >= maxIds) {
      throw new HighwaterError(
        'POLICY_VIOLATION',
        `The coordinator holds at most ${maxIds} transactional ids (coordinator.max.transactional.ids).`,
      );
    }
    checkRoomForMetadata(this.#context, transactionBytes(record) - transactionBytes(known));
    log.write({ key: ['transaction', id], value: record });
    this.#track(id, record);
  }

  /** Leaves an open transaction able only to abort. Its producer finds out when it tries to commit. */
  markAbortOnly(id: string): void {
    this.put(id, { ...(this.get(id) as TransactionRecord), doomed: true });
  }

  /**
   * Decides an open transaction. What is written before the next `await` is committed with the decision, or
   * not at all.
   */
  decide(id: string, commit: boolean, change: Partial<Draft> = {}): void {
    const state = commit ? 'PrepareCommit' : 'PrepareAbort';
    this.put(id, { ...(this.get(id) as TransactionRecord), ...change, state, groups: [], doomed: undefined });
  }

  /**
   * Waits a short while for a decided transaction's markers, and resolves to the partitions that still lack
   * theirs.
   */
  async awaitMarkers(id: string): Promise<PartitionKey[]> {
    const ending = this.#endings.get(id);
    await ending?.done.wait(MARKER_WAIT_MS);
    // The caller may go on to write, which it must not do if this coordinator has stepped down meanwhile.
    this.#context.log.checkOpen();
    return [...(ending?.unmarked ?? [])];
  }

  /** Aborts the transactions that have timed out, and forgets the ids that have long been idle. */
  expire(): void {
    const nowMs = this.#context.clock.monotonicMs();
    for (const [id, deadlineMs] of this.#deadlinesMs) {
      if (this.#context.log.isFull) return;
      if (deadlineMs > nowMs) continue;
      // A broker's producer is fenced by its transaction's number, so it needs no new epoch.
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

  /** Starts the timeout of an open transaction, or the markers of a decided one. */
  #track(id: string, record: TransactionRecord): void {
    const { clock } = this.#context;
    if (record.state !== 'Ongoing') {
      this.#deadlinesMs.delete(id);
      this.leaderEpochs.delete(id);
    } else if (!this.#deadlinesMs.has(id)) {
      // Another coordinator's clock may have given the start time, so it can lie in the future.
      const ageMs = Math.max(0, clock.wallMs() - record.startedMs);
      this.#deadlinesMs.set(id, clock.monotonicMs() + record.timeoutMs - ageMs);
    }
    if (!isEnding(record) || this.#endings.has(id)) return;
    const ending = { unmarked: new Set(record.partitions), done: new Notifier(clock) };
    this.#endings.set(id, ending);
    this.#writeMarkers(id, record, ending).catch(this.#context.fail);
  }

  async #writeMarkers(id: string, record: TransactionRecord, { unmarked, done }: Ending): Promise<void> {
    const { clock } = this.#context;
    const { signal } = this.#closed;
    const { producerId, producerEpoch, number } = record;
    const decision = { producerId, producerEpoch, number, committed: isCommitted(record) };
    let isDurable = false;
    for (let attempt = 0; !signal.aborted; attempt++) {
      // No marker may be written for a decision that a new coordinator would not find.
      isDurable ||= await this.#context.log.barrier().then(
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
    // If a failover loses this entry, the markers are sent again.
    this.#context.log.writeLazily({ key: ['transaction', id], value });
    this.#endings.delete(id);
    done.notify();
  }

  /** Returns false if more ids are due than one call removes. */
  #forgetIdle(): boolean {
    const { state, config, clock } = this.#context;
    const nowMs = clock.wallMs();
    let count = 0;
    for (const [id, record] of state.transactions) {
      const keptMs = id.startsWith(POOLED_PREFIX)
        ? POOLED_EXPIRATION_MS
        : config['transactional.id.expiration.ms'];
      if (isUnfinished(record) || nowMs - record.updatedMs < keptMs) continue;
      if (count++ === MAX_EXPIRED_AT_ONCE) return false;
      this.#context.log.write({ key: ['transaction', id], value: null });
    }
    return true;
  }
}
