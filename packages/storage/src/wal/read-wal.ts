import { crc32c } from '@node-rs/crc32';
import type { PooledFile } from '../disk/file-pool.ts';
import { LogDamagedError } from '../errors.ts';
import { FRAME_HEADER_BYTES } from '../frames.ts';
import type { LogServices } from '../log/log-state.ts';
import {
  decodeHeader,
  decodeRingMarker,
  HEADER_BYTES,
  MARKER_BYTES,
  RING_START,
  type WalHeader,
} from './wal-format.ts';

const WINDOW_BYTES = 4 << 20;

/** How a write-ahead log ends. */
export interface WalEnd {
  /** The number of the first round that could not be read. */
  readonly round: number;
  /**
   * Set if that round was begun but is not intact. A crash causes this, but so does damage to the last synced round.
   */
  readonly isTorn?: boolean;
  /** Set if that round is known to have been synced, and so has been lost. */
  readonly damage?: LogDamagedError;
}

/** Receives the entries of several rounds at a time, in one buffer for each round. */
type RoundsHandler = (rounds: Buffer[]) => Promise<void>;

/** What the caller knows of the file from the journal, or from having written or read it. */
export interface WalExpectation {
  readonly fileId?: Buffer | undefined;
  /** The number after the last synced round. If it is given, exactly the rounds before it are read. */
  readonly endRound?: number | undefined;
}

/** Passes the rounds since the last checkpoint to `onRounds`, and resolves to how the file ends. */
export async function readWal(
  { disk, files }: LogServices,
  path: string,
  expected: WalExpectation,
  onRounds: RoundsHandler,
): Promise<WalEnd> {
  const sizeBytes = await disk.sizeOf(path);
  if (sizeBytes === undefined) return { round: 0, damage: new LogDamagedError(path, 'it is missing') };
  const file = files.file(path);
  const reader = new WalReader(file, sizeBytes, onRounds);
  let end: WalEnd;
  try {
    end = await reader.read(expected);
  } catch (error) {
    if (!(error instanceof LogDamagedError)) throw error;
    end = { round: reader.round, damage: error };
  } finally {
    file.release();
  }
  await reader.deliverRounds();
  return end;
}

class WalReader {
  round = 0;
  readonly #file: PooledFile;
  readonly #sizeBytes: number;
  readonly #onRounds: RoundsHandler;
  #rounds: Buffer[] = [];
  #window: Buffer = Buffer.alloc(0);
  #windowStart = 0;

  constructor(file: PooledFile, sizeBytes: number, onRounds: RoundsHandler) {
    this.#file = file;
    this.#sizeBytes = sizeBytes;
    this.#onRounds = onRounds;
  }

  async read({ fileId, endRound }: WalExpectation): Promise<WalEnd> {
    const header = decodeHeader(await this.#file.read(0, HEADER_BYTES));
    if (!header) throw new LogDamagedError(this.#file.path, 'its header fails its checksum');
    if (fileId && !fileId.equals(header.fileId))
      throw new LogDamagedError(this.#file.path, 'it is not the one that this directory last wrote');
    let { position } = header.checkpoint;
    for (this.round = header.checkpoint.round; this.round < (endRound ?? Number.POSITIVE_INFINITY); ) {
      const { round } = this;
      const markerBytes = this.#cached(position, MARKER_BYTES) ?? (await this.#load(position, MARKER_BYTES));
      const marker = decodeRingMarker(header.fileId, markerBytes);
      if (marker?.round === round && marker.kind === 'wrap' && position !== RING_START) {
        position = RING_START;
        continue;
      }
      if (marker?.round === round && marker.kind === 'round') {
        const start = position + MARKER_BYTES;
        const { entriesBytes } = marker;
        const entries = this.#cached(start, entriesBytes) ?? (await this.#load(start, entriesBytes));
        if (crc32c(entries) === marker.entriesCrc) {
          this.#rounds.push(entries);
          position = start + entriesBytes;
          this.round++;
          continue;
        }
      }
      if (endRound === undefined && marker?.round === round && marker.kind === 'end') break;
      if (endRound === undefined && !(await this.#hasLaterRound(header))) return { round, isTorn: true };
      throw new LogDamagedError(this.#file.path, `it is unreadable from byte ${position}, which was synced`);
    }
    return { round: this.round };
  }

  async deliverRounds(): Promise<void> {
    await this.#onRounds(this.#rounds.splice(0));
  }

  /** A round is written only after the one before is synced, so any marker of a later round proves that sync. */
  async #hasLaterRound({ fileId }: WalHeader): Promise<boolean> {
    for (let start = RING_START; start < this.#sizeBytes; start += WINDOW_BYTES - MARKER_BYTES) {
      const bytes = await this.#file.read(start, Math.min(WINDOW_BYTES, this.#sizeBytes - start));
      for (let at = bytes.indexOf(fileId, FRAME_HEADER_BYTES); at >= 0; at = bytes.indexOf(fileId, at + 1)) {
        const marker = decodeRingMarker(fileId, bytes, at - FRAME_HEADER_BYTES);
        if (marker && marker.round > this.round + (marker.kind === 'end' ? 1 : 0)) return true;
      }
    }
    return false;
  }

  #cached(position: number, length: number): Buffer | undefined {
    const at = position - this.#windowStart;
    return at >= 0 && at + length <= this.#window.length ? this.#window.subarray(at, at + length) : undefined;
  }

  /** Rounds lie within the part of the file that was synced before them, so a file that ends sooner is damaged. */
  async #load(position: number, length: number): Promise<Buffer> {
    await this.deliverRounds();
    const windowBytes = Math.max(length, Math.min(WINDOW_BYTES, this.#sizeBytes - position));
    this.#window = await this.#file.read(position, windowBytes);
    this.#windowStart = position;
    return this.#window.subarray(0, length);
  }
}
