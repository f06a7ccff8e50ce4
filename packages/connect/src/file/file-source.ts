// The file source stores each line of a log once, while other programs rename, copy, truncate, compress and delete the
// log's files, and even if they do so while no worker runs. Its terms are:
// - The *live* file is the one at the configured path now. The *current* file is the one that is being read.
// - A *bookmark* (bookmark.ts) is an offset, with a hash of the bytes before it. It finds the same line again in a
//   renamed, copied or compressed file, and shows when a file was truncated.
// - The *history* (history.ts) lists the files that are accounted for, so that any other file is known to be new.
// - A *scan* (scan.ts) is one consistent listing of the folder (folder.ts), compared with the history.
// - The stored position is the current file's bookmark, its *trail* (where it was written, and where it is now) and the
//   history.
//
// The tailer (tailer.ts) runs the loop. It reads lines (read-lines.ts, lines.ts, line-record.ts), scans, and then asks:
// - Was the live file copied and truncated? copies.ts answers.
// - Which file has the bookmark, after a restart or a truncation? locate.ts answers.
// - Which file comes after the current one? rotation.ts answers, from the files that the tailer saw at the path and
//   still holds open (open-files.ts), and from the pattern of the rotated names (names.ts).
//
// entry.ts says when two files are the same, and log-file.ts reads plain and gzip files alike. Wherever the evidence
// leaves doubt, the source warns and names the lines that may have been missed.
import { stat } from 'node:fs/promises';
import { checkNumbers, checkOptionNames, type OptionNames } from '@highwater/client/internal';
import { ConnectError } from '../errors.ts';
import type { Source } from '../types.ts';
import { ignoreMissing } from './entry.ts';
import { compressionOf } from './names.ts';
import { type FilePosition, Tailer } from './tailer.ts';

const POLL_MS = 100;
/** One read takes about this many bytes, and its keys at most as many again. Together they fit in one request. */
export const MAX_LINE_BYTES = 4 * 1024 * 1024;

export interface FileSourceOptions {
  path: string;
  topic: string;
  /** Default: `'ndjson'`. */
  format?: 'ndjson' | 'text';
  /** For NDJSON, the member that is a record's key, as names joined by dots. */
  keyField?: string;
  /** Default: 1,000,000. */
  maxLineBytes?: number;
  /** How long a rotated file must have been unchanged before the next one is begun. Default: 2,000. */
  rotationWaitMs?: number;
}

const OPTIONS: OptionNames<FileSourceOptions> = {
  path: true,
  topic: true,
  format: true,
  keyField: true,
  maxLineBytes: true,
  rotationWaitMs: true,
};

/** Follows a file from its start, through rotations and restarts, and makes a record of each line. */
export function fileSource(options: FileSourceOptions): Source<FilePosition> {
  checkOptionNames('fileSource', options, OPTIONS);
  const {
    path,
    topic,
    format = 'ndjson',
    keyField,
    maxLineBytes = 1_000_000,
    rotationWaitMs = 2_000,
  } = options;
  if (typeof path !== 'string' || typeof topic !== 'string')
    throw new ConnectError('fileSource needs a path and a topic.');
  if (format !== 'ndjson' && format !== 'text')
    throw new ConnectError(`fileSource has no format ${JSON.stringify(format)}. Use ndjson or text.`);
  if (keyField !== undefined && format === 'text')
    throw new ConnectError("keyField needs the format 'ndjson'.");
  checkNumbers(1, { maxLineBytes, rotationWaitMs });
  if (maxLineBytes > MAX_LINE_BYTES) throw new ConnectError(`maxLineBytes is at most ${MAX_LINE_BYTES}.`);
  return {
    async *read(context) {
      const stats = await stat(path).catch(ignoreMissing);
      if (stats && !stats.isFile()) throw new ConnectError(`${path} is not a regular file.`);
      if (compressionOf(path))
        throw new ConnectError(
          `${path} is named as a compressed file, which cannot be followed as it grows.`,
        );
      if (!stats) context.log('warning', `${path} does not exist yet, so the source waits for it.`);
      const lineFormat = { path, topic, format, keyField, maxLineBytes };
      yield* new Tailer(lineFormat, rotationWaitMs, context).batches(POLL_MS);
    },
  };
}
