import type { SourceRecord } from '../types.ts';
import { type LineFormat, recordOf } from './line-record.ts';
import { type Line, splitLines } from './lines.ts';
import type { LogFile } from './log-file.ts';
import { type Place, viewFrom } from './place.ts';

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
