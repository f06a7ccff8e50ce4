import type { ConsumerSettings } from './settings.ts';

/** A poll is sized to keep the loop busy for about this long. */
const POLL_WORK_MS = 100;
/** A larger poll that takes longer than this is cut short, so that commits and rebalances do not wait for it. */
const OVERDUE_MS = 500;
/** Bounds the memory of tiny records, which `maxBytes` hardly counts. */
const MAX_POLL_RECORDS = 10_000;

/** Sizes polls by how fast the loop handles records. A slow loop gets `maxPollRecords`, and nothing is read ahead. */
export class PollSizer {
  maxRecords: number;
  readonly #minRecords: number;
  readonly #isEnabled: boolean;
  readonly #nowMs: () => number;
  #startMs = 0;
  #handledCount = 0;
  #nextCheckCount = 0;
  #isHeldBack = false;
  readsAhead = false;

  constructor({ limits, readAhead }: ConsumerSettings, nowMs = (): number => performance.now()) {
    this.#minRecords = limits.maxRecords;
    this.maxRecords = limits.maxRecords;
    this.#isEnabled = readAhead;
    this.#nowMs = nowMs;
  }

  /** Starts the clock, when a poll's records have arrived. */
  begin(): void {
    this.#startMs = this.#nowMs();
    this.#handledCount = 0;
    this.#nextCheckCount = this.#minRecords;
    this.#isHeldBack = false;
  }

  noteHandled(count: number): void {
    this.#handledCount += count;
  }

  /** Whether the rest of the poll should be given back. That is decided once in each `maxPollRecords`. */
  isOverdue(): boolean {
    if (this.#handledCount < this.#nextCheckCount) return false;
    this.#nextCheckCount = this.#handledCount + this.#minRecords;
    return this.#nowMs() - this.#startMs > OVERDUE_MS;
  }

  /** Makes the next poll of the smallest size, however fast this one goes. */
  holdBack(): void {
    this.#isHeldBack = true;
  }

  /** Sets the next poll's size, once this poll's records are used up. */
  end(): void {
    if (this.#handledCount === 0 && !this.#isHeldBack) return;
    const elapsedMs = this.#nowMs() - this.#startMs;
    const mayGrow = this.#isEnabled && !this.#isHeldBack && elapsedMs <= OVERDUE_MS;
    const affordable = mayGrow ? Math.floor((this.#handledCount * POLL_WORK_MS) / elapsedMs) : 0;
    this.readsAhead = affordable > this.#minRecords;
    this.maxRecords = Math.max(this.#minRecords, Math.min(affordable, MAX_POLL_RECORDS));
    this.#handledCount = 0;
  }
}
