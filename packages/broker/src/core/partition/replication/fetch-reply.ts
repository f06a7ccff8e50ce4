import type { FetchedPartition } from '@highwater/rpc';

/**
 * Collects one reply to a follower. Batches from the tail cache are copied only if the reply has to wait for a read.
 */
export class FetchReply {
  readonly partitions: FetchedPartition[] = [];
  readonly payload: Buffer[] = [];
  bytesLeft: number;
  /** The parts of the payload from this one on may be views of the tail cache. */
  #firstView = 0;

  constructor(maxBytes: number) {
    this.bytesLeft = maxBytes;
  }

  add(partition: FetchedPartition, parts?: readonly Buffer[]): void {
    this.partitions.push(partition);
    if (parts) this.payload.push(...parts);
    this.bytesLeft -= partition.sizeBytes ?? 0;
  }

  /** Adds bytes that nothing will overwrite. */
  addRead(partition: FetchedPartition, batches: Buffer): void {
    this.copyViews();
    this.add(partition, [batches]);
    this.#firstView++;
  }

  /** Call this before any `await`, during which appends could overwrite the tail cache. */
  copyViews(): void {
    if (this.#firstView === this.payload.length) return;
    this.#firstView = this.payload.push(Buffer.concat(this.payload.splice(this.#firstView)));
  }
}
