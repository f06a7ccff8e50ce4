import {
  addToSequence,
  BatchBuilder,
  ERRORS,
  HighwaterError,
  NO_HEADERS,
  toFailure,
} from '@highwater/protocol';
import type { PartitionKey } from '@highwater/rpc';
import { sleep } from '@highwater/runtime';
import type { Environment } from '@highwater/service';
import { type Entry, encodeEntry } from './records.ts';
import type { Replay } from './replay.ts';
import type { StatePartition } from './state-partition.ts';

/** An append that takes longer than this means that the partition is in trouble. */
const STALL_MS = 2000;
/** How long a stopping coordinator holds up its successor for entries that nobody waits for. */
const DRAIN_MS = 250;
const FULL_BYTES = 1024 * 1024;
const MAX_UNSENT_BYTES = 8 * 1024 * 1024;

interface Waiter {
  resolve(): void;
  reject(error: Error): void;
}

function unavailable(cause: string): HighwaterError {
  return new HighwaterError('COORDINATOR_NOT_AVAILABLE', cause);
}

/**
 * Writes the active coordinator's entries to its partition. A write changes the state at once and goes out
 * with the next append, for which a reply waits. Appends go one at a time, each only if the log still ends
 * where this coordinator thinks. So a coordinator that has been replaced can neither change nor confirm
 * anything.
 */
export class Committer {
  /** Whether the state may hold changes that the log lacks, in which case a standby must replay from the start. */
  wrote = false;
  /** When the latest committed append began. No other coordinator had taken over by then. */
  confirmedMs = Number.NEGATIVE_INFINITY;
  /**
   * Whether the committer ended because an append can never be stored, and not because another coordinator
   * took over.
   */
  wasRefused = false;
  /** The offset at which the next entry will be stored, if it ever is. */
  nextOffset: number;
  readonly ended: Promise<void>;
  readonly #environment: Environment;
  readonly #partition: StatePartition;
  readonly #replay: Replay;
  readonly #coordinatorId: string;
  readonly #producerId: number;
  #baseSequence = 0;
  #unsent = new BatchBuilder();
  #waiting: Waiter[] = [];
  #inFlight: { readonly sinceMs: number; readonly waiting: Waiter[] } | undefined;
  /** Why the last attempt at the append in flight failed. */
  #lastFailure: string | undefined;
  #sending = false;
  /** Whether another append is wanted. Lazy entries alone do not ask for one. */
  #isDue = false;
  #isDraining = false;
  #isEnded = false;
  #onEnd: () => void = () => {};

  constructor(environment: Environment, partition: StatePartition, replay: Replay, coordinatorId: string) {
    this.#environment = environment;
    this.#partition = partition;
    this.#replay = replay;
    this.nextOffset = replay.nextOffset;
    this.#coordinatorId = coordinatorId;
    this.#producerId = environment.random.integer();
    this.ended = new Promise((resolve) => {
      this.#onEnd = resolve;
    });
  }

  get partitionKey(): PartitionKey {
    return this.#replay.key;
  }

  /** The entries below this offset are committed. */
  get committedOffset(): number {
    return this.#replay.nextOffset;
  }

  get isStalled(): boolean {
    return (
      this.#inFlight !== undefined &&
      this.#environment.clock.monotonicMs() - this.#inFlight.sinceMs > STALL_MS
    );
  }

  get whyStalled(): string | undefined {
    if (!this.isStalled) return undefined;
    return `The coordinator cannot commit. ${this.#lastFailure ?? 'The leader of its partition does not answer.'}`;
  }

  /**
   * Whether the next append is large enough. Work with no bound of its own stops here, and goes on after that
   * append.
   */
  get isFull(): boolean {
    return this.#unsent.sizeBytes >= FULL_BYTES;
  }

  /** Throws if the coordinator has stepped down, cannot commit, or is too far behind to take more work. */
  checkOpen(): void {
    if (this.#isEnded || this.#isDraining) throw unavailable('This coordinator has stepped down.');
    const { whyStalled } = this;
    if (whyStalled) throw unavailable(whyStalled);
    if (this.#unsent.sizeBytes > MAX_UNSENT_BYTES)
      throw unavailable('The coordinator is behind with its commits.');
  }

  /** Entries that are written with no `await` between them are committed together, or not at all. */
  write(entry: Entry): void {
    this.writeLazily(entry);
    this.#sendSoon();
  }

  /** Writes an entry that nobody waits for. The entry goes with the next append, or at the next `flush`. */
  writeLazily(entry: Entry): void {
    this.wrote = true;
    this.#replay.state.apply(entry);
    this.#add(entry);
    if (this.isFull) this.#sendSoon();
  }

  flush(): void {
    if (this.#unsent.recordCount > 0 || this.#waiting.length > 0) this.#sendSoon();
  }

  /** Resolves once an append that begins after this call is committed. */
  barrier(): Promise<void> {
    if (!this.#isEnded) this.#sendSoon();
    return this.lazyBarrier();
  }

  /**
   * Resolves as `barrier` does, but starts no append. It waits for another request's append, or for the next
   * `flush`.
   */
  lazyBarrier(): Promise<void> {
    if (this.#isEnded) return Promise.reject(unavailable('This coordinator has stepped down.'));
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  /** Takes no more work, and gives what was written a moment to be committed. */
  async drain(): Promise<void> {
    this.#isDraining = true;
    if (this.nextOffset === this.committedOffset) return;
    const settled = new AbortController();
    const settle = (): void => settled.abort();
    this.barrier().then(settle, settle);
    await sleep(this.#environment.clock, DRAIN_MS, settled.signal);
  }

  end(): void {
    this.#isEnded = true;
    this.#rejectWaiting('This coordinator has stepped down.');
    this.#onEnd();
  }

  #add(entry: Entry): void {
    this.nextOffset++;
    this.#unsent.add({
      ...encodeEntry(entry),
      headers: NO_HEADERS,
      timestampMs: this.#environment.clock.wallMs(),
    });
  }

  #rejectWaiting(cause: string): void {
    const error = unavailable(cause);
    for (const waiter of [...(this.#inFlight?.waiting.splice(0) ?? []), ...this.#waiting.splice(0)])
      waiter.reject(error);
  }

  #sendSoon(): void {
    this.#isDue = true;
    if (this.#sending) return;
    this.#sending = true;
    this.#environment.clock.defer(() => this.#send().catch(this.#environment.fail));
  }

  async #send(): Promise<void> {
    while (!this.#isEnded && this.#isDue) {
      this.#isDue = false;
      // An append with nothing else to write gets this record. The first is the takeover, and later ones show
      // that it still holds.
      if (this.#unsent.recordCount === 0)
        this.#add({ key: ['active'], value: { coordinator: this.#coordinatorId } });
      const { recordCount } = this.#unsent;
      const batch = this.#unsent.build({
        producerId: this.#producerId,
        producerEpoch: 0,
        baseSequence: this.#baseSequence,
      });
      const inFlight = { sinceMs: this.#environment.clock.monotonicMs(), waiting: this.#waiting.splice(0) };
      this.#inFlight = inFlight;
      this.#unsent = new BatchBuilder();
      if (!(await this.#append(batch))) return this.end();
      this.#inFlight = undefined;
      this.#lastFailure = undefined;
      this.confirmedMs = inFlight.sinceMs;
      this.#replay.nextOffset += recordCount;
      this.#baseSequence = addToSequence(this.#baseSequence, recordCount);
      for (const waiter of inFlight.waiting) waiter.resolve();
    }
    this.#sending = false;
  }

  /**
   * Retries until the batch is committed. Returns false if another coordinator has written to the log, or the
   * batch is refused for good.
   */
  async #append(batch: Buffer): Promise<boolean> {
    const { key, nextOffset } = this.#replay;
    while (!this.#isEnded && this.#partition.key === key) {
      const outcome = await this.#partition.append(key, batch, nextOffset).catch(toFailure);
      if ('baseOffset' in outcome) return !this.#isEnded;
      if (outcome.code === 'OFFSET_OUT_OF_RANGE' || outcome.code === 'OUT_OF_ORDER_SEQUENCE_NUMBER') break;
      // Authorization can fail for a moment while the cluster's secret is replaced, so that is retried too.
      if (!ERRORS[outcome.code].retriable && outcome.code !== 'CLUSTER_AUTHORIZATION_FAILED') {
        this.wasRefused = true;
        this.#environment.logger.error(
          { code: outcome.code, cause: outcome.message, sizeBytes: batch.length },
          "the coordinator's append was refused",
        );
        break;
      }
      this.#lastFailure = outcome.message;
      if (this.isStalled) this.#rejectWaiting(`The coordinator cannot commit. ${outcome.message}`);
      await this.#partition.pause();
    }
    return false;
  }
}
