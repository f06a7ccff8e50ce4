import { createHash } from 'node:crypto';
import type { Identity } from './entry.ts';
import type { LogFile } from './log-file.ts';

export const MARK_BYTES = 1_024;

/**
 * How far a file has been read. Its fields are stored in the position. The hash in `mark` finds the same point in a
 * copy of the file, and shows whether the file has been overwritten.
 */
export interface Bookmark extends Identity {
  readonly offset: number;
  /** The number of the line at `offset`. */
  readonly line: number;
  /** Whether `offset` is inside a line that is too long. */
  readonly inLongLine: boolean;
  /** How many of the file's first bytes `mark` covers, besides those just before `offset`. */
  readonly headBytes: number;
  /** A hash of the file's first bytes and of up to `MARK_BYTES` before `offset`. */
  readonly mark: string;
  readonly modifiedMs: number;
}

/** The part of a bookmark that depends only on a file's content. */
export type Mark = Pick<Bookmark, 'offset' | 'headBytes' | 'mark'>;

export async function startOf(file: LogFile): Promise<Bookmark> {
  const { inode, bornMs, modifiedMs } = await file.stat();
  return { inode, bornMs, modifiedMs, line: 1, inLongLine: false, ...(await markAt(file, 0)) };
}

/** Gives the mark at the end of `file`. Any file that has this mark is taken to begin with all that `file` holds. */
export async function endOf(file: LogFile): Promise<Mark> {
  return markAt(file, await file.length());
}

export async function hasMark(file: LogFile, mark: Mark): Promise<boolean> {
  return (await viewFrom(file, mark, 0)) !== undefined;
}

export interface View {
  /** The bytes that follow the bookmark. */
  readonly bytes: Buffer;
  readonly previousByte: number | undefined;
  /** Gives the mark that is `count` bytes further on. */
  after(count: number): Mark;
}

/** Reads on from a bookmark. Resolves to undefined if the file no longer has the bytes that came before it. */
export async function viewFrom(file: LogFile, bookmark: Mark, maxBytes: number): Promise<View | undefined> {
  const start = Math.max(0, bookmark.offset - MARK_BYTES);
  const tailBytes = bookmark.offset - start;
  // One read covers both sides of the bookmark, and the head is read last, so a truncation meanwhile is seen.
  const window = await file.readAt(start, tailBytes + maxBytes);
  const head = await file.readAt(0, MARK_BYTES);
  if (hashOf(head.subarray(0, bookmark.headBytes), window.subarray(0, tailBytes)) !== bookmark.mark)
    return undefined;
  return {
    bytes: window.subarray(tailBytes),
    previousByte: window[tailBytes - 1],
    after(count) {
      const end = tailBytes + count;
      const mark = hashOf(head, window.subarray(Math.max(0, end - MARK_BYTES), end));
      return { offset: bookmark.offset + count, headBytes: head.length, mark };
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
