import { stat } from 'node:fs/promises';
import { checkNumbers, checkOptionNames, type OptionNames } from '@highwater/client/internal';
import { ConnectError } from '../errors.ts';
import type { Source } from '../types.ts';
import { ignoreMissing } from './entry.ts';
import { type FilePosition, Follower } from './follower.ts';
import { compressionOf } from './names.ts';

const POLL_MS = 100;
/** A read of this size is at most this and as much again of keys, which fits in one request. */
export const MAX_LINE_BYTES = 4 * 1024 * 1024;

export interface FileSourceOptions {
  path: string;
  topic: string;
  /** Default: `'ndjson'`. */
  format?: 'ndjson' | 'text';
  /** For NDJSON: member names joined by dots. */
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

/** Follows a file from its start, a record for each line, through rotations and restarts. */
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
      yield* new Follower(lineFormat, rotationWaitMs, context).batches(POLL_MS);
    },
  };
}
