import { dirname } from 'node:path';
import type { Disk, DiskFile } from '../disk/disk.ts';
import { isOutOfSpace } from '../errors.ts';
import {
  ENTRY_HEADER_BYTES,
  encodeHeader,
  encodeRingMarker,
  MARKER_BYTES,
  RING_START,
  type RingPosition,
  type WalEntry,
  writeEntry,
} from './wal-format.ts';

const PAGE_BYTES = 4096;
const ROUNDS_PER_RING = 32;
/** The file grows only while the disk has this many times its size free. */
const MIN_FREE_TO_SIZE = 8;

/**
 * Writes rounds to the write-ahead log's file, which is a ring. A round only overwrites bytes that are on disk
 * already, so its sync has no file metadata to store. The file grows by zeros ahead of the rounds, until it has its
 * full size.
 */
export class WalFile {
  /** The most that the entries of one round may take. */
  readonly maxRoundBytes: number;
  /** Where the synced rounds end. */
  head: RingPosition = { position: RING_START, round: 0 };
  readonly #disk: Disk;
  readonly #path: string;
  readonly #fileId: Buffer;
  readonly #maxBytes: number;
  readonly #file: DiskFile;
  /** The round that is being put together: room for its marker, then its entries. */
  readonly #round: Buffer;
  #roundBytes = MARKER_BYTES;
  #checkpoint = this.head;
  #sizeBytes = 0;
  #hasWrapped = false;

  /** Creates the file, or empties it. It takes rounds once `prepare` has resolved. */
  constructor(disk: Disk, path: string, fileId: Buffer, maxBytes: number) {
    this.#disk = disk;
    this.#path = path;
    this.#fileId = fileId;
    this.#maxBytes = maxBytes;
    this.maxRoundBytes = maxRoundBytesOf(maxBytes);
    this.#round = Buffer.allocUnsafeSlow(this.maxRoundBytes + 2 * MARKER_BYTES + PAGE_BYTES);
    this.#file = disk.open(path, 'empty');
  }

  /** Whether half of the ring waits for a checkpoint. */
  get isHalfFull(): boolean {
    const aheadBytes = this.head.position - this.#checkpoint.position;
    const usedBytes = aheadBytes < 0 ? aheadBytes + this.#sizeBytes : aheadBytes;
    return 2 * usedBytes >= (this.#hasWrapped ? this.#sizeBytes : this.#maxBytes);
  }

  get isEmpty(): boolean {
    return this.head.round === this.#checkpoint.round;
  }

  /** How many bytes the entries of the next round may take. */
  get roomBytes(): number {
    const position = this.#nextPosition();
    return Math.min(this.maxRoundBytes, this.#limitFrom(position) - position - 2 * MARKER_BYTES);
  }

  async prepare(): Promise<void> {
    const start = Buffer.concat([encodeHeader({ fileId: this.#fileId, checkpoint: this.head })], RING_START);
    const bytes = Buffer.concat([start, encodeRingMarker(this.#fileId, 'end', 0)]);
    this.#file.writeNow(bytes, 0);
    this.#sizeBytes = bytes.length;
    const sizeBytes = this.#growAhead(RING_START);
    if (sizeBytes === bytes.length) throw new Error(`The disk has too little room for ${this.#path}.`);
    await Promise.all([this.#file.sync(), this.#disk.syncFolder(dirname(this.#path))]);
    this.#sizeBytes = sizeBytes;
  }

  /** The space for the next entry's batches. Reading them straight into it saves a buffer and a copy. */
  spaceForBatches(): Buffer {
    return this.#round.subarray(this.#roundBytes + ENTRY_HEADER_BYTES);
  }

  /** The caller keeps a round's entries within `roomBytes`. */
  add(entry: WalEntry): void {
    this.#roundBytes = writeEntry(this.#round, this.#roundBytes, entry);
  }

  /** Makes the added entries durable, and the checkpoint with them. After a failure the file must not be used again. */
  async commit(checkpoint = this.#checkpoint): Promise<void> {
    const head = this.#roundBytes > MARKER_BYTES ? this.#writeRound() : this.head;
    const sizeBytes = this.#growAhead(head.position);
    if (checkpoint !== this.#checkpoint)
      this.#file.writeNow(encodeHeader({ fileId: this.#fileId, checkpoint }), 0);
    await this.#file.syncUrgently();
    this.head = head;
    this.#checkpoint = checkpoint;
    this.#sizeBytes = sizeBytes;
  }

  close(): void {
    this.#file.close();
  }

  #writeRound(): RingPosition {
    const { round } = this.head;
    const bytes = this.#round;
    const roundBytes = this.#roundBytes;
    this.#roundBytes = MARKER_BYTES;
    bytes.set(encodeRingMarker(this.#fileId, 'round', round, bytes.subarray(MARKER_BYTES, roundBytes)));
    bytes.set(encodeRingMarker(this.#fileId, 'end', round + 1), roundBytes);

    const position = this.#nextPosition();
    let endPosition = position + roundBytes + MARKER_BYTES;
    // The write is padded to the end of its page, since the kernel must read an uncached page to change only a part.
    const pageEnd = Math.ceil(endPosition / PAGE_BYTES) * PAGE_BYTES;
    if (pageEnd - PAGE_BYTES > position) endPosition = Math.min(pageEnd, this.#limitFrom(position));
    bytes.fill(0, roundBytes + MARKER_BYTES, endPosition - position);
    this.#file.writeNow(bytes.subarray(0, endPosition - position), position);
    if (position !== this.head.position) {
      this.#file.writeNow(encodeRingMarker(this.#fileId, 'wrap', round), this.head.position);
      this.#hasWrapped = true;
    }
    return { position: position + roundBytes, round: round + 1 };
  }

  #nextPosition(): number {
    const { position } = this.head;
    const checkpointPosition = this.#checkpoint.position;
    const leftBytes = this.#sizeBytes - position;
    const isAtEnd = position >= checkpointPosition && leftBytes < this.maxRoundBytes + 2 * MARKER_BYTES;
    return isAtEnd && checkpointPosition - RING_START > leftBytes ? RING_START : position;
  }

  /** How far a round at this position may reach without overwriting one that is still needed. */
  #limitFrom(position: number): number {
    return position < this.#checkpoint.position ? this.#checkpoint.position : this.#sizeBytes;
  }

  /**
   * Writes zeros so that the largest round fits at the position, if the size limit and the free space allow. Returns
   * the file's new size.
   */
  #growAhead(position: number): number {
    const sizeBytes = this.#sizeBytes;
    const neededBytes = position + this.maxRoundBytes + 2 * MARKER_BYTES;
    if (neededBytes <= sizeBytes || sizeBytes >= this.#maxBytes) return sizeBytes;
    const grownBytes = Math.min(this.#maxBytes, neededBytes + (this.maxRoundBytes >> 2));
    if (this.#disk.spaceNow(this.#path).freeBytes < MIN_FREE_TO_SIZE * grownBytes) return sizeBytes;
    try {
      for (let at = sizeBytes; at < grownBytes; ) {
        const zeroBytes = Math.min(grownBytes - at, this.maxRoundBytes >> 2);
        this.#file.writeNow(this.#round.fill(0, 0, zeroBytes).subarray(0, zeroBytes), at);
        at += zeroBytes;
      }
      return grownBytes;
    } catch (error) {
      if (!isOutOfSpace(error)) throw error;
      this.#file.truncateNow(sizeBytes);
      return sizeBytes;
    }
  }
}

export function maxRoundBytesOf(walBytes: number): number {
  return Math.floor(walBytes / ROUNDS_PER_RING);
}
