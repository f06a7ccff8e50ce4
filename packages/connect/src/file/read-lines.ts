import type { SourceRecord } from '../types.ts';
import { type Bookmark, startOf, type View, viewFrom } from './bookmark.ts';
import { type LineFormat, recordOf } from './line-record.ts';
import { type Line, splitLines } from './lines.ts';
import type { LogFile } from './log-file.ts';

const MIN_READ_BYTES = 256 * 1024;

export interface Lines {
  readonly records: SourceRecord[];
  /** The bookmark after the records' lines. */
  readonly bookmark: Bookmark;
}

/**
 * Reads one batch of a file's lines. With `isFinal`, a last line needs no line break. The result is `'lost'` if the
 * file no longer has the bytes before the bookmark, and undefined if there is no whole line yet.
 */
export async function readLines(
  file: LogFile,
  bookmark: Bookmark,
  options: LineFormat & { readonly hasDeadLetterTopic: boolean },
  isFinal: boolean,
): Promise<Lines | 'lost' | undefined> {
  const { format, maxLineBytes, hasDeadLetterTopic } = options;
  const unreadBytes = Math.max(0, (await file.length()) - bookmark.offset);
  const maxBytes = Math.min(unreadBytes, Math.max(MIN_READ_BYTES, maxLineBytes + 1));
  const view = await viewFrom(file, bookmark, maxBytes);
  if (!view) return 'lost';
  const atEnd = isFinal ? 'take' : format === 'ndjson' ? 'take-object' : 'wait';
  const lastLine = maxBytes < unreadBytes ? 'wait' : atEnd;
  const lines = splitLines(view.bytes, {
    ...bookmark,
    previousByte: view.previousByte,
    maxLineBytes,
    lastLine,
  });

  const records: SourceRecord[] = [];
  let last: Line | undefined;
  for (const line of lines) {
    const record = recordOf(line, options);
    // A bad line is about to stop the worker, so the lines before it are stored in a batch of their own.
    if (record?.error && last && !hasDeadLetterTopic) break;
    if (record) records.push(record);
    last = line;
  }
  if (!last) return undefined;
  const { count, ...state } = last.after;
  const { inode, bornMs, modifiedMs } = await file.stat();
  return { records, bookmark: { ...state, ...view.after(count), inode, bornMs, modifiedMs } };
}

/**
 * Reads a line that a truncation cut in two, as happens when the writer buffers its output. `copy` has the line's
 * beginning, from `bookmark` on, and `next` has its end. The result's bookmark is in `next`. The result is
 * `'unfinished'` while `next` lacks the line's end, and undefined if the two parts do not make one good line.
 */
export async function readCutLine(
  copy: LogFile,
  bookmark: Bookmark,
  next: LogFile,
  options: LineFormat,
): Promise<Lines | 'unfinished' | undefined> {
  const { format, maxLineBytes } = options;
  const start = await startOf(next);
  const read = async (file: LogFile, from: Bookmark): Promise<View | undefined> =>
    viewFrom(file, from, Math.min(Math.max(0, (await file.length()) - from.offset), maxLineBytes + 1));
  const [before, after] = [await read(copy, bookmark), await read(next, start)];
  if (!before || !after || bookmark.inLongLine || /[\r\n]/.test(before.bytes.toString('latin1')))
    return undefined;
  // A writer that does not append leaves a hole of NUL bytes after a truncation.
  const holeBytes = after.bytes.findIndex((byte) => byte !== 0);
  if (holeBytes === -1) return undefined;
  const bytes = Buffer.concat([before.bytes, after.bytes.subarray(holeBytes)]);
  const lastLine = format === 'ndjson' ? 'take-object' : 'wait';
  const [line] = splitLines(bytes, { ...bookmark, previousByte: undefined, maxLineBytes, lastLine });
  if (!line) return 'unfinished';
  const record = recordOf(line, options);
  const count = holeBytes + line.after.count - before.bytes.length;
  if (!record || record.error || count <= 0) return undefined;
  return { records: [record], bookmark: { ...start, line: 2, ...after.after(count) } };
}
