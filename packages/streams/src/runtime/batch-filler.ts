import type { TopicPartition } from '@highwater/client';
import { nextLoopTick, type WireRecord } from '@highwater/client/internal';
import type { Batch } from '../core/batch.ts';
import type { ProcessingError } from '../core/errors.ts';
import type { Unit } from '../core/refusals.ts';
import type { Settings } from './settings.ts';

/** The longest that processing holds the event loop before it lets heartbeats run. */
const TIME_SLICE_MS = 50;

export interface Progress {
  /** How many records the batch has passed, including the skipped ones. */
  count: number;
  skipped: number;
  /** An error that ends the instance, once the work before it is committed. */
  failure?: { error: unknown };
}

/** Puts the work of one poll into a batch, and into another if a broker refuses that one's outputs. */
export class BatchFiller {
  readonly #onFailedRecord: Settings['onFailedRecord'];
  readonly #mayContinue: () => boolean;
  /** The units for which `onFailedRecord` has returned, and is not called again. */
  readonly #reported = new Set<Unit>();
  #sliceEndsMs = 0;

  constructor(onFailedRecord: Settings['onFailedRecord'], mayContinue: () => boolean) {
    this.#onFailedRecord = onFailedRecord;
    this.#mayContinue = mayContinue;
  }

  /** Adds as many of the records as fit, and then as many of the tasks' expiries. */
  async fill(
    batch: Batch,
    records: readonly WireRecord[],
    tasks: readonly TopicPartition[],
  ): Promise<Progress> {
    const progress: Progress = { count: 0, skipped: 0 };
    this.#sliceEndsMs = performance.now() + TIME_SLICE_MS;
    for (const record of records) {
      const outcome = batch.add(record);
      if (outcome === 'full') break;
      if (outcome !== 'taken') {
        if (!(await this.#maySkip(record, outcome, progress))) return progress;
        batch.pass(record);
      }
      progress.count++;
      if (performance.now() >= this.#sliceEndsMs && !(await this.#nextSlice())) return progress;
    }
    for (const task of tasks) {
      for (const expiry of batch.expiries(task)) {
        const outcome = expiry.run();
        if (outcome === 'full') return progress;
        if (outcome !== 'taken') {
          if (!(await this.#maySkip(expiry.id, outcome, progress))) return progress;
          expiry.skip();
        }
        if (performance.now() >= this.#sliceEndsMs && !(await this.#nextSlice())) return progress;
      }
    }
    return progress;
  }

  async #maySkip(unit: Unit, failure: ProcessingError, progress: Progress): Promise<boolean> {
    const onFailedRecord = this.#onFailedRecord;
    try {
      if (!onFailedRecord) throw failure;
      if (!this.#reported.has(unit)) await onFailedRecord(failure);
    } catch (error) {
      progress.failure = { error };
      return false;
    }
    this.#reported.add(unit);
    progress.skipped++;
    return true;
  }

  async #nextSlice(): Promise<boolean> {
    await nextLoopTick();
    this.#sliceEndsMs = performance.now() + TIME_SLICE_MS;
    return this.#mayContinue();
  }
}
