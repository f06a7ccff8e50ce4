import { createHash } from 'node:crypto';
import type { FileHandle } from 'node:fs/promises';

const MARK_BYTES = 1_024;

/** A place in a file that is known by its content, since rotation changes names and inodes are used again. */
export interface Place {
  inode: string;
  offset: number;
  /** The number of the line at `offset`. */
  line: number;
  /** Whether `offset` is inside a line that is too long. */
  inLongLine: boolean;
  /** How many of the file's first bytes `mark` covers, besides those just before `offset`. */
  headBytes: number;
  mark: string;
  modifiedMs: number;
}

export async function readAt(file: FileHandle, offset: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, offset);
  return buffer.subarray(0, bytesRead);
}

/** Undefined for an empty file, which has nothing to be known by. */
export async function startOf(file: FileHandle): Promise<Place | undefined> {
  const { ino, mtimeNs } = await file.stat({ bigint: true });
  const head = await readAt(file, 0, MARK_BYTES);
  if (head.length === 0) return undefined;
  const place = {
    inode: String(ino),
    offset: 0,
    line: 1,
    inLongLine: false,
    modifiedMs: Number(mtimeNs) / 1e6,
  };
  return { ...place, headBytes: head.length, mark: markOf(head, Buffer.alloc(0)) };
}

export interface View {
  /** What follows the place. */
  readonly bytes: Buffer;
  readonly previousByte: number | undefined;
  /** The marks of the place that is `count` bytes on. */
  after(count: number): Pick<Place, 'offset' | 'headBytes' | 'mark'>;
}

/** Reads on from a place. Undefined if the file no longer has what came before it. */
export async function viewFrom(file: FileHandle, place: Place, maxBytes: number): Promise<View | undefined> {
  const start = Math.max(0, place.offset - MARK_BYTES);
  const tailBytes = place.offset - start;
  // One read covers both sides of the place, and the head is read last, so a truncation meanwhile is seen.
  const window = await readAt(file, start, tailBytes + maxBytes);
  const head = await readAt(file, 0, MARK_BYTES);
  if (markOf(head.subarray(0, place.headBytes), window.subarray(0, tailBytes)) !== place.mark)
    return undefined;
  return {
    bytes: window.subarray(tailBytes),
    previousByte: window[tailBytes - 1],
    after(count) {
      const end = tailBytes + count;
      const mark = markOf(head, window.subarray(Math.max(0, end - MARK_BYTES), end));
      return { offset: place.offset + count, headBytes: head.length, mark };
    },
  };
}

function markOf(head: Buffer, tail: Buffer): string {
  return createHash('sha256').update(head).update(tail).digest('base64url');
}
