import { type FileHandle, open, stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkNumbers } from '@highwater/client/internal';
import { ConnectError } from '../errors.ts';
import type { Source, SourceBatch, SourceContext, SourceRecord } from '../types.ts';
import { type LineFormat, recordOf } from './line-record.ts';
import { splitLines } from './lines.ts';
import { type Place, startOf, viewFrom } from './place.ts';
import { type Entry, findPlace, ignoreMissing, rotatedFiles, successorOf } from './rotation.ts';

const POLL_MS = 100;
const MIN_READ_BYTES = 256 * 1024;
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

/** With no place, reading begins at the first file that was changed after `modifiedMs`. */
export type FilePosition = { path: string } & (Place | { modifiedMs: number });

/** Follows a file from its start, a record for each line, through rotations and restarts. */
export function fileSource(options: FileSourceOptions): Source<FilePosition> {
  const {
    path,
    topic,
    format = 'ndjson',
    keyField,
    maxLineBytes = 1_000_000,
    rotationWaitMs = 2_000,
  } = options;
  checkNumbers(1, { maxLineBytes, rotationWaitMs });
  if (maxLineBytes > MAX_LINE_BYTES) throw new ConnectError(`maxLineBytes is at most ${MAX_LINE_BYTES}.`);
  return {
    read: (context) =>
      new Follower({ path, topic, format, keyField, maxLineBytes }, rotationWaitMs, context).batches(),
  };
}

type Batch = SourceBatch<FilePosition>;

class Follower {
  readonly #format: LineFormat;
  readonly #rotationWaitMs: number;
  readonly #context: SourceContext<FilePosition>;
  /** Held open, so that it can be read to its end even once it is deleted. */
  #current: { file: FileHandle; place: Place } | undefined;
  /** With no current file: those changed later than this are unread. */
  #readUpToMs = 0;
  #finished = { state: '', sinceMs: 0 };

  constructor(format: LineFormat, rotationWaitMs: number, context: SourceContext<FilePosition>) {
    this.#format = format;
    this.#rotationWaitMs = rotationWaitMs;
    this.#context = context;
  }

  async *batches(): AsyncGenerator<Batch> {
    const { path } = this.#format;
    const { position, signal, log } = this.#context;
    const stats = await stat(path).catch(ignoreMissing);
    if (stats && !stats.isFile()) throw new ConnectError(`${path} is not a regular file.`);
    if (!stats) log('warning', `${path} does not exist yet, so the source waits for it.`);
    try {
      if (position && 'mark' in position) await this.#resumeAt(position, position.path === path);
      else if (position) this.#readUpToMs = position.modifiedMs;
      else {
        this.#readUpToMs = (await rotatedFiles(path)).at(-1)?.modifiedMs ?? 0;
        yield { records: [], position: { path, modifiedMs: this.#readUpToMs } };
      }
      for (;;) {
        const batch = (await this.#readOn(false)) ?? (await this.#moveOn());
        if (batch) yield batch;
        else await sleep(POLL_MS, undefined, { signal });
      }
    } finally {
      await this.#current?.file.close();
    }
  }

  async #resumeAt(place: Place, isSamePath = true): Promise<void> {
    const { path } = this.#format;
    await this.#current?.file.close();
    this.#current = undefined;
    const file = await findPlace(path, place);
    if (file) {
      this.#current = { file, place };
      return;
    }
    this.#readUpToMs = isSamePath ? place.modifiedMs : ((await rotatedFiles(path)).at(-1)?.modifiedMs ?? 0);
    this.#context.log(
      'warning',
      `The file that was read up to byte ${place.offset} is no longer at or beside ${path}: it was truncated, ` +
        'compressed or removed. Any lines that it had after that are missed. Reading goes on with the next file.',
    );
  }

  /** The current file's next lines, if it has any. */
  async #readOn(isFinal: boolean): Promise<Batch | undefined> {
    if (!this.#current) return undefined;
    const { file, place } = this.#current;
    const { path, format, maxLineBytes } = this.#format;
    const { ino, size, mtimeNs } = await file.stat({ bigint: true });
    const unreadBytes = Math.max(0, Number(size) - place.offset);
    const maxBytes = Math.min(unreadBytes, Math.max(MIN_READ_BYTES, maxLineBytes + 1));
    const view = await viewFrom(file, place, maxBytes);
    if (!view) {
      await this.#resumeAt(place);
      return this.#readOn(false);
    }
    const atEnd = isFinal ? 'take' : format === 'ndjson' ? 'take-object' : 'wait';
    const lastLine = maxBytes < unreadBytes ? 'wait' : atEnd;
    const lines = splitLines(view.bytes, {
      ...place,
      previousByte: view.previousByte,
      maxLineBytes,
      lastLine,
    });

    const records: SourceRecord[] = [];
    let last: (typeof lines)[number] | undefined;
    for (const line of lines) {
      const record = recordOf(line, this.#format);
      // A bad line is about to stop the worker, and those before it are stored first.
      if (record?.error && last && !this.#context.hasDeadLetterTopic) break;
      if (record) records.push(record);
      last = line;
    }
    if (!last) return undefined;
    const { count, ...state } = last.after;
    const modifiedMs = Math.max(Number(mtimeNs) / 1e6, (await file.stat()).mtimeMs);
    this.#current.place = { ...state, ...view.after(count), inode: String(ino), modifiedMs };
    return { records, position: { path, ...this.#current.place } };
  }

  /** Goes to the next file, once there is one and the current one's writers are done with it. */
  async #moveOn(): Promise<Batch | undefined> {
    const { path } = this.#format;
    const stats = await this.#current?.file.stat({ bigint: true });
    const last = stats
      ? { inode: String(stats.ino), modifiedMs: Number(stats.mtimeNs) / 1e6 }
      : { modifiedMs: this.#readUpToMs };
    const next = await successorOf(path, last);
    if (!next || (stats && !this.#isFinished(`${stats.ino} ${stats.size}`, last.modifiedMs)))
      return undefined;
    const rest = await this.#readOn(true);
    if (rest) return rest;

    const file = await open(next.path).catch(ignoreMissing);
    const place = file && (await startOf(file));
    // A rotation that is under way can change what a name means.
    if (!file || place?.inode !== next.inode || !isSame(next, await successorOf(path, last))) {
      await file?.close();
      return undefined;
    }
    // An editor, or rsync, adds lines by putting a longer copy in the file's place.
    // Asked anew, since that may have happened after `stats` was taken.
    const isReplaced = next.path === path && (await this.#current?.file.stat())?.nlink === 0;
    const end = isReplaced ? this.#current?.place : undefined;
    const from = end && (await viewFrom(file, end, 0)) ? { ...end, inode: place.inode } : place;
    await this.#current?.file.close();
    this.#current = { file, place: from };
    return (await this.#readOn(false)) ?? { records: [], position: { path, ...from } };
  }

  #isFinished(state: string, modifiedMs: number): boolean {
    // Timed here too, since the file's time may come from another machine's clock.
    if (state !== this.#finished.state) this.#finished = { state, sinceMs: performance.now() };
    const quietMs = Math.max(performance.now() - this.#finished.sinceMs, Date.now() - modifiedMs);
    return quietMs >= this.#rotationWaitMs;
  }
}

function isSame(entry: Entry, other: Entry | undefined): boolean {
  return entry.inode === other?.inode && entry.path === other.path;
}
