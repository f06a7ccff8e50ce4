import { createHash } from 'node:crypto';
import { crc32c } from '@node-rs/crc32';
import { FRAME_HEADER_BYTES, frame, frameTwice, unframe, unframeEither } from '../frames.ts';
import type { LogEnd, SyncedPoint } from '../log/synced-point.ts';

// The write-ahead log is a header, and then a ring of numbered rounds. A round is a ring marker and the entries that
// one sync made durable. An `end` marker follows the last round, and the next round overwrites it.

export const WAL_FILE = 'write-ahead.wal';
/** The header has the first sector to itself. */
export const RING_START = 512;
const FILE_ID_BYTES = 8;
export const MARKER_BYTES = FRAME_HEADER_BYTES + FILE_ID_BYTES + 17;
export const ENTRY_HEADER_BYTES = 44;

/** Where a round starts, or will start. */
export interface RingPosition {
  readonly position: number;
  readonly round: number;
}

export interface WalHeader {
  /** Every ring marker repeats this id. It is random, so no record's bytes can pass for a marker. */
  readonly fileId: Buffer;
  /** A replay starts here. The segments durably hold the batches of all earlier rounds. */
  readonly checkpoint: RingPosition;
}

/**
 * `round` comes before a round's entries, `wrap` says that the round is at the ring's start, and `end` follows the
 * last round.
 */
export const MARKER_KINDS = ['round', 'wrap', 'end'] as const;

export interface RingMarker {
  readonly kind: (typeof MARKER_KINDS)[number];
  readonly round: number;
  readonly entriesBytes: number;
  readonly entriesCrc: number;
}

/** The newest batches of one log. They lie in one segment, and all batches before them are durable. */
export interface WalEntry {
  readonly logKey: number;
  readonly batches: Buffer;
  readonly end: LogEnd;
  readonly highWatermark: number;
}

const hashOf = (text: string): Buffer => createHash('sha256').update(text).digest();

export function fileIdOf(randomId: string): Buffer {
  return hashOf(randomId).subarray(0, FILE_ID_BYTES);
}

/** The first lineage of a new folder, which no earlier folder of that name has had. */
export function lineageOf(randomId: string): number {
  return hashOf(randomId).readUIntBE(0, 6);
}

/** Identifies a log and its lineage in the write-ahead log. An entry is replayed only into a log with the same key. */
export function logKeyOf(folderName: string, { topicId, lineage }: SyncedPoint): number {
  return hashOf(`${folderName}/${topicId}/${lineage}`).readUIntBE(0, 6);
}

export function encodeHeader({ fileId, checkpoint }: WalHeader): Buffer {
  const payload = Buffer.concat([fileId], FILE_ID_BYTES + 16);
  payload.writeDoubleBE(checkpoint.position, FILE_ID_BYTES);
  payload.writeDoubleBE(checkpoint.round, FILE_ID_BYTES + 8);
  return frameTwice(payload);
}

export const HEADER_BYTES = 2 * (FRAME_HEADER_BYTES + FILE_ID_BYTES + 16);

export function decodeHeader(bytes: Buffer): WalHeader | undefined {
  const payload = unframeEither(bytes);
  if (!payload) return undefined;
  return {
    fileId: payload.subarray(0, FILE_ID_BYTES),
    checkpoint: {
      position: payload.readDoubleBE(FILE_ID_BYTES),
      round: payload.readDoubleBE(FILE_ID_BYTES + 8),
    },
  };
}

export function encodeRingMarker(
  fileId: Buffer,
  kind: RingMarker['kind'],
  round: number,
  entries?: Buffer,
): Buffer {
  const payload = Buffer.allocUnsafe(MARKER_BYTES - FRAME_HEADER_BYTES);
  payload.set(fileId);
  let at = payload.writeUInt8(MARKER_KINDS.indexOf(kind), FILE_ID_BYTES);
  at = payload.writeDoubleBE(round, at);
  at = payload.writeUInt32BE(entries?.length ?? 0, at);
  payload.writeUInt32BE(entries ? crc32c(entries) : 0, at);
  return frame(payload);
}

export function decodeRingMarker(fileId: Buffer, bytes: Buffer, at = 0): RingMarker | undefined {
  const payload = unframe(bytes.subarray(at, at + MARKER_BYTES));
  if (!payload?.subarray(0, FILE_ID_BYTES).equals(fileId)) return undefined;
  return {
    kind: MARKER_KINDS[payload.readUInt8(FILE_ID_BYTES)] as RingMarker['kind'],
    round: payload.readDoubleBE(FILE_ID_BYTES + 1),
    entriesBytes: payload.readUInt32BE(FILE_ID_BYTES + 9),
    entriesCrc: payload.readUInt32BE(FILE_ID_BYTES + 13),
  };
}

/** Encodes the entry at `at`, and returns where it ends. */
export function writeEntry(target: Buffer, at: number, entry: WalEntry): number {
  const { end, batches } = entry;
  target.writeDoubleBE(entry.logKey, at);
  target.writeDoubleBE(end.segmentBaseOffset, at + 8);
  target.writeDoubleBE(end.endOffset, at + 16);
  target.writeDoubleBE(entry.highWatermark, at + 24);
  target.writeUInt32BE(end.position, at + 32);
  target.writeInt32BE(end.digest, at + 36);
  target.writeUInt32BE(batches.length, at + 40);
  target.set(batches, at + ENTRY_HEADER_BYTES);
  return at + ENTRY_HEADER_BYTES + batches.length;
}

export function* readEntries(bytes: Buffer): Generator<WalEntry> {
  for (let at = 0; at < bytes.length; ) {
    const next = at + ENTRY_HEADER_BYTES + bytes.readUInt32BE(at + 40);
    yield {
      logKey: bytes.readDoubleBE(at),
      end: {
        segmentBaseOffset: bytes.readDoubleBE(at + 8),
        endOffset: bytes.readDoubleBE(at + 16),
        position: bytes.readUInt32BE(at + 32),
        digest: bytes.readInt32BE(at + 36),
      },
      highWatermark: bytes.readDoubleBE(at + 24),
      batches: bytes.subarray(at + ENTRY_HEADER_BYTES, next),
    };
    at = next;
  }
}
