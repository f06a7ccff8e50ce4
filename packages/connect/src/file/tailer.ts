import { setTimeout as sleep } from 'node:timers/promises';
import type { SourceBatch, SourceContext } from '../types.ts';
import { type Bookmark, startOf } from './bookmark.ts';
import { wasTruncated } from './copies.ts';
import { type Entry, isQuiet, isSameFile, RotationUnderWay } from './entry.ts';
import { Folder, type Trail } from './folder.ts';
import { factsOf, History, type StoredHistory } from './history.ts';
import type { LineFormat } from './line-record.ts';
import { isContinuedBy, locate, type Search } from './locate.ts';
import { OpenFiles } from './open-files.ts';
import { readCutLine, readLines } from './read-lines.ts';
import { successorOf, warnOfDoubtfulFiles, warnOfGap } from './rotation.ts';
import type { CurrentFile, Scan } from './scan.ts';

/** The smallest step of a file's time that a number of milliseconds can hold, rounded up. */
const INSTANT_MS = 0.001;
/** If the next file was created this long after the source last saw its path, another file may have come between. */
const UNWATCHED_MS = 1_000;

/**
 * The file source's position, which is stored as JSON. It has a bookmark unless no file is open. Release 0.1.0 stored
 * no trail and no history: there, all that was written up to `modifiedMs` had been read.
 */
export type FilePosition = { path: string; trail?: Trail; history?: StoredHistory; isCopy?: boolean } & (
  | Bookmark
  | { modifiedMs: number }
);

type Batch = SourceBatch<FilePosition>;

/** Reads the files that a path leads to, one after the other, as `tail -F` does. See file-source.ts for the terms. */
export class Tailer {
  readonly #format: LineFormat & { hasDeadLetterTopic: boolean };
  readonly #waitMs: number;
  readonly #context: SourceContext<FilePosition>;
  readonly #folder: Folder;
  readonly #history: History;
  /** The files that were seen at the path after the current one, held open until they are read. */
  readonly #queued = new OpenFiles();
  /** An earlier file whose late lines are being read. */
  readonly #late = new OpenFiles();
  #trail: Trail;
  #current: CurrentFile | undefined;
  /** A bookmark whose file is still to be found. */
  #search: Search | undefined;
  /** Whether the source starts afresh, so that the files now beside the path are older than it and are not read. */
  #isFirstScan: boolean;
  /** The current file's inode and size, and since when they have been unchanged. */
  #quiet = { state: '', sinceMs: 0 };
  /** When the path last led to the current file, or to none. */
  #watchedMs = 0;
  /** The live file up to which doubtful files have been reported. */
  #reportedUpTo: Entry | undefined;
  #storedSummary = '';

  constructor(format: LineFormat, waitMs: number, context: SourceContext<FilePosition>) {
    const { position, hasDeadLetterTopic } = context;
    this.#format = { ...format, hasDeadLetterTopic };
    this.#waitMs = waitMs;
    this.#context = context;
    this.#folder = new Folder(format.path);
    this.#history = new History(
      position?.history ?? { sinceMs: (position?.modifiedMs ?? 0) + INSTANT_MS, files: [] },
    );
    this.#trail = (position?.path === format.path && position.trail) || {};
    this.#isFirstScan = !position;
    if (position && 'mark' in position) {
      const { path, trail, history, isCopy, ...bookmark } = position;
      this.#search = { bookmark, isTruncated: false, isCopy: isCopy === true };
    }
  }

  async *batches(pollMs: number): AsyncGenerator<Batch> {
    try {
      for (;;) {
        const batch = await this.#next();
        if (batch) {
          yield batch;
          continue;
        }
        if (!this.#search && !this.#isFirstScan && this.#summary() !== this.#storedSummary)
          yield this.#batch([]);
        await sleep(pollMs, undefined, { signal: this.#context.signal });
      }
    } finally {
      await Promise.all([this.#current?.file.close(), this.#queued.close(), this.#late.close()]);
    }
  }

  /** Resolves to undefined if there is nothing to do for now. */
  async #next(): Promise<Batch | undefined> {
    try {
      if (this.#search) await this.#resume(this.#search);
      return await this.#step();
    } catch (error) {
      if (!(error instanceof RotationUnderWay)) throw error;
      this.#folder.forget();
      return undefined;
    }
  }

  async #step(): Promise<Batch | undefined> {
    const current = this.#current;
    const stats = await current?.file.stat();
    const lines = current && (await readLines(current.file, current.bookmark, this.#format, false));
    if (lines === 'lost') return this.#findTruncated();
    // The scan comes after the read, so that it shows any rotation that happened before the read.
    const scan = await this.#readEntries();
    const { live, target, unknown } = scan;
    const isLive = stats !== undefined && isSameFile(stats, live);
    if (isLive || (!live && Date.now() - this.#watchedMs < UNWATCHED_MS)) this.#watchedMs = Date.now();
    if (current && isLive) {
      this.#trail = { origin: target, seenAt: target };
      if (await wasTruncated(current, { ...stats, path: target }, scan)) return this.#findTruncated();
    } else if (live) await this.#queued.hold(live);
    if (this.#isFirstScan) {
      this.#history.sinceMs = unknown.reduce(
        (ms, { modifiedMs }) => Math.max(ms, modifiedMs + INSTANT_MS),
        0,
      );
      await this.#history.noteOthers(unknown);
      this.#trail = live ? { origin: target } : {};
      this.#isFirstScan = false;
    }

    const late = await this.#readLateLines(scan);
    if (late) return late;
    if (current && lines) {
      this.#current = { ...current, bookmark: lines.bookmark };
      return this.#batch(lines.records);
    }
    return !isLive && (!stats || this.#isFinished(stats)) ? this.#openNext(scan) : undefined;
  }

  /** Lists the folder, and updates the trail and the history to where the files are now. */
  async #readEntries(): Promise<Scan> {
    const stats = await this.#current?.file.stat();
    const history = this.#history;
    const list = () => {
      const paths = [this.#trail.seenAt ?? [], history.files.map(({ path }) => path)].flat();
      return this.#folder.list(this.#trail, paths);
    };
    const everything = () => this.#folder.everything(this.#trail);
    let listing = await list();
    const all = (): Entry[] => [...listing.beside, ...(listing.live ? [listing.live] : [])];
    if (stats && this.#trail.seenAt !== undefined) {
      const isCurrent = (entry: Entry): boolean => isSameFile(stats, entry);
      const { seenAt } = this.#trail;
      if (!all().some((entry) => entry.path === seenAt && isCurrent(entry))) {
        const found = all().find(isCurrent) ?? (await everything()).find(isCurrent);
        this.#trail = { ...this.#trail, seenAt: found?.path };
        listing = await list();
      }
    }
    const others = all().filter((entry) => !stats || !isSameFile(stats, entry));
    const { live } = listing;
    const sought = others.find((entry) => this.#search && isSameFile(this.#search.bookmark, entry));
    const unknown = (await history.recognise(others, [live, sought])).filter(
      (entry) => !isSameFile(entry, live),
    );
    const warn = (message: string): void => this.#context.log('warning', message);
    return { ...listing, trail: this.#trail, history, unknown, waitMs: this.#waitMs, everything, warn };
  }

  /** Handles a truncation of the current file. The bookmark is now in a copy, or nowhere. */
  async #findTruncated(): Promise<Batch> {
    const { file, bookmark } = this.#current as CurrentFile;
    this.#current = undefined;
    this.#search = { bookmark, isTruncated: true, isCopy: true };
    await file.close();
    await this.#resume(this.#search);
    return this.#batch([]);
  }

  /** Makes the file that has the bookmark the current one, or warns that there is no such file. */
  async #resume(search: Search, isSecondScan = false): Promise<void> {
    const { path } = this.#format;
    this.#folder.forget();
    const scan = await this.#readEntries();
    const found = await locate(search, scan);
    // The file may have been copied and truncated since the scan, and then only a later scan lists the copy.
    if (!found && !isSecondScan) return this.#resume(search, true);
    if (found) {
      const { entry, isCopy } = found;
      const bookmark = { ...search.bookmark, inode: entry.inode, bornMs: entry.bornMs };
      this.#current = { file: await this.#queued.open(entry), bookmark, isCopy };
      this.#queued.release(this.#current.file);
      if (isSameFile(search.bookmark, entry)) this.#history.delete(entry);
      else this.#history.forgetCopiesFrom(entry);
    } else {
      scan.warn(
        `The file that was read up to byte ${search.bookmark.offset} is no longer at or beside ${path}: it was ` +
          'truncated, removed or moved away. Any lines that it had after that are missed, as are those of any ' +
          'later file that went the same way. Reading goes on with the next file.',
      );
      this.#isFirstScan = !search.isTruncated && this.#context.position?.path !== path;
    }
    this.#trail = { origin: this.#trail.origin ?? scan.target, seenAt: found?.entry.path };
    this.#search = undefined;
  }

  /** Reads what a slow writer has added to a file that the source had left. */
  async #readLateLines({ beside }: Scan): Promise<Batch | undefined> {
    for (const known of this.#history.files) {
      const entry =
        known.role === 'read' && known.length > known.offset && beside.find((one) => isSameFile(known, one));
      if (!entry) continue;
      const file = await this.#late.open(entry);
      const lines = await readLines(file, known, this.#format, isQuiet(entry, this.#waitMs));
      if (!lines || lines === 'lost') continue;
      this.#history.set({ ...known, ...lines.bookmark, modifiedMs: known.modifiedMs });
      return this.#batch(lines.records);
    }
    await this.#late.close();
    return undefined;
  }

  /**
   * Stores the current file's last lines, or else goes on to the next file. Does nothing until there is a next file.
   */
  async #openNext(scan: Scan): Promise<Batch | undefined> {
    const current = this.#current;
    const queued = await this.#queued.all();
    const next = await successorOf(current, queued, scan);
    if (!next) return undefined;
    const rest = current && (await readLines(current.file, current.bookmark, this.#format, true));
    if (rest === 'lost') return this.#findTruncated();
    const { entry, sinceMs } = next;
    const isLive = isSameFile(entry, scan.live);
    const cut =
      rest && current.isCopy
        ? await this.#queued.peek(entry, (file) =>
            readCutLine(current.file, current.bookmark, file, this.#format),
          )
        : undefined;
    if (cut === 'unfinished' && isLive) return undefined;
    const joined = cut === 'unfinished' ? undefined : cut;
    if (rest && !joined) {
      this.#current = { ...current, bookmark: rest.bookmark };
      return this.#batch(rest.records);
    }

    const file = await this.#queued.open(entry);
    const start = joined?.bookmark ?? (await startOf(file));
    // The live file may have been copied and truncated since the scan, and then the copy comes first.
    if (isLive && !isSameFile(entry, (await successorOf(current, queued, await this.#readEntries()))?.entry))
      throw new RotationUnderWay();
    if (!this.#reportedUpTo || !isSameFile(this.#reportedUpTo, scan.live))
      await warnOfDoubtfulFiles(queued, scan);
    this.#reportedUpTo = isLive ? undefined : scan.live;
    const known = this.#history.find(entry);
    const continued = current && (await isContinuedBy(current, file, scan)) ? current.bookmark : undefined;
    if (current && !continued)
      await this.#leave({ ...current, bookmark: rest?.bookmark ?? current.bookmark }, entry, scan);

    this.#queued.release(file);
    this.#history.delete(entry);
    this.#history.advance(sinceMs);
    // A link can be pointed back at a file that was read before.
    const { offset, line, inLongLine, headBytes, mark } =
      continued ?? (known?.role === 'read' ? known : start);
    const isCopy = !isLive && current?.isCopy === true && !queued.some((one) => isSameFile(one.entry, entry));
    this.#current = { file, bookmark: { ...start, offset, line, inLongLine, headBytes, mark }, isCopy };
    this.#trail = {
      origin: isLive ? scan.target : (this.#trail.origin ?? scan.target),
      seenAt: entry.path,
    };
    await current?.file.close();
    return this.#batch(joined && !continued ? joined.records : []);
  }

  /** Puts the file that has been read to its end in the history, and reports any gap after it. */
  async #leave({ file, bookmark, isCopy }: CurrentFile, next: Entry, scan: Scan): Promise<void> {
    const stats = await file.stat();
    warnOfGap(next, scan);
    const watchedMs = Math.max(this.#watchedMs, stats.modifiedMs);
    if (stats.isDeleted && !this.#history.hasCopy && next.bornMs > watchedMs + UNWATCHED_MS)
      scan.warn(
        `Files of ${this.#format.path} were removed while the source was behind. It has read its own to the end, ` +
          `but the lines of any file between that one and ${next.path} are missed.`,
      );
    const path = this.#trail.seenAt;
    // A file that has been compressed is in the history already, as that copy.
    if (path === undefined || (stats.isDeleted && this.#history.hasCopy)) return;
    this.#history.set({
      ...bookmark,
      ...factsOf(stats),
      path,
      role: 'read',
      length: await file.length(),
      isCopy,
    });
  }

  /** Whether a rotated file has been unchanged for long enough that its writer is taken to be done. */
  #isFinished(stats: Entry): boolean {
    const state = `${stats.inode} ${stats.size}`;
    // The wait is also timed on this machine, since the file's time may come from another machine's clock.
    if (state !== this.#quiet.state) this.#quiet = { state, sinceMs: performance.now() };
    return Math.max(performance.now() - this.#quiet.sinceMs, Date.now() - stats.modifiedMs) >= this.#waitMs;
  }

  /** Summarizes the trail and the history. A change in the summary is worth a new position, even with no new lines. */
  #summary(): string {
    const files = this.#history.files.map(({ inode, role }) => `${inode} ${role}`);
    return JSON.stringify([this.#trail, files.sort()]);
  }

  #batch(records: Batch['records']): Batch {
    this.#storedSummary = this.#summary();
    const history = this.#history.stored;
    const { bookmark = { modifiedMs: history.sinceMs }, isCopy } = this.#current ?? {};
    return {
      records,
      position: { path: this.#format.path, ...bookmark, isCopy, trail: this.#trail, history },
    };
  }
}
