import type { SourceRecord } from '../types.ts';
import { type LineFormat, recordOf } from './line-record.ts';
import { type Line, splitLines } from './lines.ts';
import type { LogFile } from './log-file.ts';
import { type Place, startOf, type View, viewFrom } from './place.ts';

const MIN_READ_BYTES = 256 * 1024;

export interface Lines {
  readonly records: SourceRecord[];
  /** The place after them. */
  readonly place: Place;
}

/**
 * One batch of a file's lines. With `isFinal`, a last line needs no line break. The result is `'lost'` if the file no
 * longer has what came before the place.
 */
export async function readLines(
  file: LogFile,
  place: Place,
  options: LineFormat & { readonly hasDeadLetterTopic: boolean },
  isFinal: boolean,
): Promise<Lines | 'lost' | undefined> {
  const { format, maxLineBytes, hasDeadLetterTopic } = options;
  const unreadBytes = Math.max(0, (await file.length()) - place.offset);
  const maxBytes = Math.min(unreadBytes, Math.max(MIN_READ_BYTES, maxLineBytes + 1));
  const view = await viewFrom(file, place, maxBytes);
  if (!view) return 'lost';
  const atEnd = isFinal ? 'take' : format === 'ndjson' ? 'take-object' : 'wait';
  const lastLine = maxBytes < unreadBytes ? 'wait' : atEnd;
  const lines = splitLines(view.bytes, { ...place, previousByte: view.previousByte, maxLineBytes, lastLine });

  const records: SourceRecord[] = [];
  let last: Line | undefined;
  for (const line of lines) {
    const record = recordOf(line, options);
    // A bad line is about to stop the worker, and those before it are stored first.
    if (record?.error && last && !hasDeadLetterTopic) break;
    if (record) records.push(record);
    last = line;
  }
  if (!last) return undefined;
  const { count, ...state } = last.after;
  const { inode, bornMs, modifiedMs } = await file.stat();
  return { records, place: { ...state, ...view.after(count), inode, bornMs, modifiedMs } };
}

/**
 * Reads the line that a truncation cut in two, as it does when the writer buffers its output. `copy` has its beginning,
 * from `place` on. The result has the place after it in `next`. It is `'unfinished'` while `next` lacks the line's end,
 * and undefined if the two parts do not make one good line.
 */
export async function readCutLine(
  copy: LogFile,
  place: Place,
  next: LogFile,
  options: LineFormat,
): Promise<Lines | 'unfinished' | undefined> {
  const { format, maxLineBytes } = options;
  const start = await startOf(next);
  const read = async (file: LogFile, from: Place): Promise<View | undefined> =>
    viewFrom(file, from, Math.min(Math.max(0, (await file.length()) - from.offset), maxLineBytes + 1));
  const [before, after] = [await read(copy, place), await read(next, start)];
  if (!before || !after || place.inLongLine || /[\r\n]/.test(before.bytes.toString('latin1')))
    return undefined;
  // A writer that does not append leaves a hole after a truncation.
  const holeBytes = after.bytes.findIndex((byte) => byte !== 0);
  if (holeBytes === -1) return undefined;
  const bytes = Buffer.concat([before.bytes, after.bytes.subarray(holeBytes)]);
  const lastLine = format === 'ndjson' ? 'take-object' : 'wait';
  const [line] = splitLines(bytes, { ...place, previousByte: undefined, maxLineBytes, lastLine });
  if (!line) return 'unfinished';
  const record = recordOf(line, options);
  const count = holeBytes + line.after.count - before.bytes.length;
  if (!record || record.error || count <= 0) return undefined;
  return { records: [record], place: { ...start, line: 2, ...after.after(count) } };
}
