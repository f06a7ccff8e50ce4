import type { NewRecord } from '@highwater/protocol/portable';
import { DeliveryError } from '../errors.ts';
import type { RecordBuffer } from './record-buffer.ts';

const CROWDED_LENGTH = 256;

export interface SerializingRecord {
  readonly bytes: NewRecord | Promise<NewRecord>;
  /** What the record counts against `bufferMemory` while it is in this queue. */
  readonly heldBytes: number;
  pass(bytes: NewRecord): void;
  fail(error: unknown): void;
}

/** Holds records whose serializers are async, and those sent after them, so that all keep the order of the calls. */
export class SerializingQueue {
  readonly #buffer: RecordBuffer;
  readonly #timeoutMs: number;
  #tail: Promise<void> = Promise.resolve();
  #length = 0;

  constructor(buffer: RecordBuffer, timeoutMs: number) {
    this.#buffer = buffer;
    this.#timeoutMs = timeoutMs;
  }

  get isEmpty(): boolean {
    return this.#length === 0;
  }

  /**
   * Whether senders should wait. The queued records' sizes are not known yet, so `bufferMemory` alone cannot bound
   * them.
   */
  get isCrowded(): boolean {
    return this.#length >= CROWDED_LENGTH;
  }

  /** Resolves once the records that are here now have left. */
  get drained(): Promise<void> {
    return this.#tail;
  }

  add({ bytes, heldBytes, pass, fail }: SerializingRecord): void {
    const settled = Promise.allSettled([bytes instanceof Promise ? this.#inTime(bytes) : bytes]);
    this.#length++;
    this.#buffer.take(heldBytes);
    this.#tail = this.#tail.then(async () => {
      const [result] = await settled;
      this.#length--;
      try {
        if (result.status === 'rejected') throw result.reason;
        pass(result.value);
        // The record is still in the buffer, so its leaving this queue lets no waiting sender in.
        this.#buffer.free(heldBytes, 0);
      } catch (error) {
        this.#buffer.free(heldBytes, 1);
        fail(error);
      }
    });
  }

  #inTime(bytes: Promise<NewRecord>): Promise<NewRecord> {
    return new Promise((resolve, reject) => {
      const message = "The record's serializer did not finish within deliveryTimeoutMs.";
      const giveUp = (): void => reject(new DeliveryError({ code: 'REQUEST_TIMED_OUT', message }, false));
      const timer = setTimeout(giveUp, this.#timeoutMs);
      void bytes.then(resolve, reject).then(() => clearTimeout(timer));
    });
  }
}
