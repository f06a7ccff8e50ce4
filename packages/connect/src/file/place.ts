import { createHash } from 'node:crypto';
import type { Identity } from './entry.ts';
import type { LogFile } from './log-file.ts';

export const MARK_BYTES = 1_024;

/** A place in a file. Its mark finds it again in a copy, and shows whether the file has been written anew. */
export interface Place extends Identity {
  readonly offset: number;
  /** The number of the line at `offset`. */
  readonly line: number;
  /** Whether `offset` is inside a line that is too long. */
  readonly inLongLine: boolean;
  /** How many of the file's first bytes `mark` covers, besides those just before `offset`. */
  readonly headBytes: number;
  readonly mark: string;
  readonly modifiedMs: number;
}

export type Mark = Pick<Place, 'offset' | 'headBytes' | 'mark'>;

export async function startOf(file: LogFile): Promise<Place> {
  const { inode, bornMs, modifiedMs } = await file.stat();
  return { inode, bornMs, modifiedMs, line: 1, inLongLine: false, ...(await markAt(file, 0)) };
}

/** A file that has this mark begins with all that `file` holds. */
export async function endOf(file: LogFile): Promise<Mark> {
  return markAt(file, await file.length());
}

export async function hasMark(file: LogFile, mark: Mark): Promise<boolean> {
  return (await viewFrom(file, mark, 0)) !== undefined;
}

export interface View {
  /** What follows the place. */
  readonly bytes: Buffer;
  readonly previousByte: number | undefined;
  /** The mark of the place that is `count` bytes on. */
  after(count: number): Mark;
}

/** Reads on from a place. Undefined if the file no longer has what came before it. */
export async function viewFrom(file: LogFile, place: Mark, maxBytes: number): Promise<View | undefined> {
  const start = Math.max(0, place.offset - MARK_BYTES);
  const tailBytes = place.offset - start;
  // One read covers both sides of the place, and the head is read last, so a truncation meanwhile is seen.
  const window = await file.readAt(start, tailBytes + maxBytes);
  const head = await file.readAt(0, MARK_BYTES);
  if (hashOf(head.subarray(0, place.headBytes), window.subarray(0, tailBytes)) !== place.mark)
    return undefined;
  return {
    bytes: window.subarray(tailBytes),
    previousByte: window[tailBytes - 1],
    after(count) {
      const end = tailBytes + count;
      const mark = hashOf(head, window.subarray(Math.max(0, end - MARK_BYTES), end));
      return { offset: place.offset + count, headBytes: head.length, mark };
    },
  };
}

async function markAt(file: LogFile, offset: number): Promise<Mark> {
  const start = Math.max(0, offset - MARK_BYTES);
  const tail = await file.readAt(start, offset - start);
  const head = await file.readAt(0, MARK_BYTES);
  return { offset, headBytes: head.length, mark: hashOf(head, tail) };
}

function hashOf(head: Buffer, tail: Buffer): string {
  return createHash('sha256').update(head).update(tail).digest('base64url');
}
