import type { DeliveryState } from '../state/delivery-state.ts';
import type { StateLog } from './state-log.ts';
import {
  type AnsweredCall,
  type DeadLetterProgress,
  encodeChanges,
  encodeWhole,
  type StateBody,
} from './state-record.ts';

const MAX_REMEMBERED_CALLS = 2048;
const DONE = Promise.resolve();

export interface StoreParts extends Pick<StateBody, 'leaderEpoch' | 'orderByKey'> {
  readonly log: StateLog;
  readonly state: DeliveryState;
  readonly calls: readonly AnsweredCall[];
  readonly deadLetters: DeadLetterProgress;
}

/**
 * All that a share partition must not forget, and its way to the state partition. One append is in flight, and the
 * changes that are made meanwhile share the next. After a failure, memory is ahead of the log, and must be loaded again.
 */
export class StateStore {
  readonly log: StateLog;
  readonly state: DeliveryState;
  /** Is replaced at each change, and never changed in place. */
  deadLetters: DeadLetterProgress;
  readonly #fixed: Pick<StateBody, 'leaderEpoch' | 'orderByKey'>;
  /** The latest settle calls, oldest first, so that one that is sent again gets the same answer. */
  readonly #calls: Map<number, readonly number[]>;
  #newCalls: AnsweredCall[] = [];
  #stored: Pick<StateBody, 'scanOffset' | 'deadLetters'> | undefined;
  /** The latest append, which may be in flight or wait behind the one that is. Once one has failed, all later ones fail. */
  #last = DONE;
  #isGathering = false;

  constructor({ log, state, calls, deadLetters, leaderEpoch, orderByKey }: StoreParts) {
    this.log = log;
    this.state = state;
    this.deadLetters = deadLetters;
    this.#fixed = { leaderEpoch, orderByKey };
    this.#calls = new Map(calls.slice(-MAX_REMEMBERED_CALLS));
  }

  answerTo(callId: number): readonly number[] | undefined {
    return this.#calls.get(callId);
  }

  noteAnswer(callId: number, refused: readonly number[]): void {
    this.#calls.set(callId, refused);
    this.#newCalls.push([callId, refused]);
    if (this.#calls.size > MAX_REMEMBERED_CALLS)
      this.#calls.delete(this.#calls.keys().next().value as number);
  }

  /** Resolves once every change so far is replicated. The first commit writes a checkpoint. */
  commit(): Promise<void> {
    if (this.#isGathering || !this.#hasChanges) return this.#last;
    this.#isGathering = true;
    this.#last = this.#last.then(
      () => new Promise((resolve) => this.log.partition.beforeSending(() => resolve(this.#append()))),
    );
    return this.#last;
  }

  async readBlob(stateOffset: number): Promise<Buffer> {
    if (stateOffset >= this.log.committedOffset) await this.commit();
    return this.log.readBlob(stateOffset);
  }

  get #hasChanges(): boolean {
    const { changes, scanOffset } = this.state;
    return (
      changes.offsets.length + changes.pageOffsets.length + this.#newCalls.length > 0 ||
      scanOffset !== this.#stored?.scanOffset ||
      this.deadLetters !== this.#stored.deadLetters
    );
  }

  async #append(): Promise<void> {
    const { state, log, deadLetters } = this;
    const { scanOffset } = state;
    const isCheckpoint = !this.#stored || log.isCheckpointDue(state.limits.deltas);
    const body = {
      ...this.#fixed,
      scanOffset,
      nextPlace: state.nextPlace,
      ...(isCheckpoint ? encodeWhole(state) : encodeChanges(state, state.changes)),
      calls: isCheckpoint ? [...this.#calls] : this.#newCalls,
      deadLetters: isCheckpoint || deadLetters !== this.#stored?.deadLetters ? deadLetters : undefined,
    };
    state.changes = { offsets: [], pageOffsets: [] };
    this.#newCalls = [];
    this.#stored = { scanOffset, deadLetters };
    this.#isGathering = false;
    await log.append(body, isCheckpoint);
  }
}
