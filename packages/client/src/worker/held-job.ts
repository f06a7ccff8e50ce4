import type { PartitionOffset } from '@highwater/protocol/portable';
import type { ConsumedRecord } from '../consumer/types.ts';
import type { WireRecord } from '../consumer/wire-record.ts';
import type { RecordHeader } from '../producer/types.ts';
import type { Job } from './types.ts';

export interface WireJob extends WireRecord {
  receipt: string;
  attempt: number;
}

export function nameOf({ topic, partition, offset }: PartitionOffset): string {
  return `the job at offset ${offset} of ${topic}-${partition}`;
}

/** A received record and its lock. All times are on the clock of `performance.now()`. */
export class HeldJob {
  readonly wire: WireJob;
  readonly lockMs: number;
  /** The lock is sure to last until this time. For a job that waits for `onConfirmed`, it is when the wait ends. */
  expiresAtMs = 0;
  /** This is infinite while a renewal is in flight. */
  renewAtMs = 0;
  renewalFailures = 0;
  /** When the worker got the job. This is infinite once it has warned that the job runs for long. */
  heldSinceMs = 0;
  /** Lets a job go on whose lock may have expired on the way here, once that lock is renewed or lost. */
  onConfirmed: (() => void) | undefined;
  /** What the handler was given. */
  job: Job<unknown, unknown> | undefined;
  /** Whether the value does not fit its typed topic, which no further attempt would change. */
  isInvalid = false;
  #loss: Error | undefined;
  /** Most handlers never look at their signal, and one costs more than the rest of an empty job. */
  #controller: AbortController | undefined;

  constructor(wire: WireJob, lockMs: number) {
    this.wire = wire;
    this.lockMs = lockMs;
  }

  get isLost(): boolean {
    return this.#loss !== undefined;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#loss) this.#controller.abort(this.#loss);
    return this.#controller.signal;
  }

  /** Tells the handler to stop, while the worker still holds the lock. */
  abort(reason: Error): void {
    this.#controller ??= new AbortController();
    this.#controller.abort(this.#loss ?? reason);
  }

  lose(reason: Error): void {
    this.#loss = reason;
    this.#controller?.abort(reason);
    this.onConfirmed?.();
  }

  /** Makes the job that the user's functions see. */
  open(record: ConsumedRecord<unknown, unknown>): Job<unknown, unknown> {
    this.job = new OpenJob(record, this);
    return this.job;
  }
}

class OpenJob implements Job<unknown, unknown> {
  topic: string;
  partition: number;
  offset: number;
  timestamp: number;
  key: unknown;
  value: unknown;
  headers: RecordHeader[];
  attempt: number;
  readonly #held: HeldJob;

  constructor(record: ConsumedRecord<unknown, unknown>, held: HeldJob) {
    this.topic = record.topic;
    this.partition = record.partition;
    this.offset = record.offset;
    this.timestamp = record.timestamp;
    this.key = record.key;
    this.value = record.value;
    this.headers = record.headers;
    this.attempt = held.wire.attempt;
    this.#held = held;
  }

  get signal(): AbortSignal {
    return this.#held.signal;
  }
}
