import { setTimeout as sleep } from 'node:timers/promises';
import type { SourceBatch, SourceContext } from '../types.ts';
import { wasTruncated } from './copies.ts';
import { type Entry, isQuiet, isSameFile, RotationUnderWay } from './entry.ts';
import { Folder, type Trail } from './folder.ts';
import { factsOf, History, type StoredHistory } from './history.ts';
import type { LineFormat } from './line-record.ts';
import { isContinuedBy, locate, type Sought } from './locate.ts';
import { LogFile } from './log-file.ts';
import { OpenFiles } from './open-files.ts';
import { type Place, startOf } from './place.ts';
import { readCutLine, readLines } from './read-lines.ts';
import { successorOf, warnOfDoubtfulFiles, warnOfGap } from './rotation.ts';
import type { Current, Survey } from './survey.ts';

/** The smallest step of a file's time that a number of milliseconds can hold, rounded up. */
const INSTANT_MS = 0.001;
/** A file that is made later than this after the source last knew what was at its path may not be the next. */
const UNWATCHED_MS = 1_000;

/** Version 0.1 stored no trail and no history: all that was written up to `modifiedMs` had been read. */
export type FilePosition = { path: string; trail?: Trail; history?: StoredHistory; isCopy?: boolean } & (
  | Place
  | { modifiedMs: number }
);

type Batch = SourceBatch<FilePosition>;

/** Reads the files that a path leads to, one after the other. */
export class Follower {
  readonly #format: LineFormat & { hasDeadLetterTopic: boolean };
  readonly #waitMs: number;
  readonly #context: SourceContext<FilePosition>;
  readonly #folder: Folder;
  readonly #history: History;
  /** The files that have been at the path since the current one. */
  readonly #sighted = new OpenFiles();
  /** An earlier file whose late lines are being read. */
  readonly #late = new OpenFiles();
  #trail: Trail;
  #current: Current | undefined;
  /** A place whose file is still to be found. */
  #sought: Sought | undefined;
  /** Whether the files beside the path are from before the source's time. */
  #isNew: boolean;
  #quiet = { state: '', sinceMs: 0 };
  /** When the path last led to the current file, or to none. */
  #watchedMs = 0;
  /** The live file up to which doubtful files have been reported. */
  #reportedUpTo: Entry | undefined;
  #storedOutline = '';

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
    this.#isNew = !position;
    if (position && 'mark' in position) {
      const { path, trail, history, isCopy, ...place } = position;
      this.#sought = { place, isTruncated: false, isCopy: isCopy === true };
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
        if (!this.#sought && !this.#isNew && this.#outline() !== this.#storedOutline) yield this.#batch([]);
        await sleep(pollMs, undefined, { signal: this.#context.signal });
      }
    } finally {
      await Promise.all([this.#current?.file.close(), this.#sighted.close(), this.#late.close()]);
    }
  }

  /** Undefined if there is nothing to do for now. */
  async #next(): Promise<Batch | undefined> {
    try {
      if (this.#sought) await this.#seek(this.#sought);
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
    const lines = current && (await readLines(current.file, current.place, this.#format, false));
    if (lines === 'lost') return this.#loseCurrent();
    // After the read, so that the survey shows any rotation that came before it.
    const survey = await this.#survey();
    const { live, target, unknown } = survey;
    const isLive = stats !== undefined && isSameFile(stats, live);
    if (isLive || (!live && Date.now() - this.#watchedMs < UNWATCHED_MS)) this.#watchedMs = Date.now();
    if (current && isLive) {
      this.#trail = { origin: target, seenAt: target };
      if (await wasTruncated(current, { ...stats, path: target }, survey)) return this.#loseCurrent();
    } else if (live) await this.#sighted.hold(live);
    if (this.#isNew) {
      this.#history.sinceMs = unknown.reduce(
        (ms, { modifiedMs }) => Math.max(ms, modifiedMs + INSTANT_MS),
        0,
      );
      await this.#history.noteOthers(unknown);
      this.#trail = live ? { origin: target } : {};
      this.#isNew = false;
    }

    const late = await this.#readLateLines(survey);
    if (late) return late;
    if (current && lines) {
      this.#current = { ...current, place: lines.place };
      return this.#batch(lines.records);
    }
    return !isLive && (!stats || this.#isFinished(stats)) ? this.#moveOn(survey) : undefined;
  }

  async #survey(): Promise<Survey> {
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
    const unknown = (await history.recognise(others, live)).filter((entry) => !isSameFile(entry, live));
    const warn = (message: string): void => this.#context.log('warning', message);
    return { ...listing, trail: this.#trail, history, unknown, waitMs: this.#waitMs, everything, warn };
  }

  /** The current file has been truncated, so its place is now in a copy or nowhere. */
  async #loseCurrent(): Promise<Batch> {
    const { file, place } = this.#current as Current;
    this.#current = undefined;
    this.#sought = { place, isTruncated: true, isCopy: true };
    await file.close();
    await this.#seek(this.#sought);
    return this.#batch([]);
  }

  async #seek(sought: Sought): Promise<void> {
    const { path } = this.#format;
    this.#folder.forget();
    const survey = await this.#survey();
    const found = await locate(sought, survey);
    if (found) {
      const { entry, isCopy } = found;
      const place = { ...sought.place, inode: entry.inode, bornMs: entry.bornMs };
      this.#current = { file: await this.#sighted.open(entry), place, isCopy };
      this.#sighted.release(this.#current.file);
      if (isSameFile(sought.place, entry)) this.#history.delete(entry);
      else this.#history.forgetCopiesFrom(entry);
    } else {
      survey.warn(
        `The file that was read up to byte ${sought.place.offset} is no longer at or beside ${path}: it was ` +
          'truncated, removed or moved away. Any lines that it had after that are missed, as are those of any ' +
          'later file that went the same way. Reading goes on with the next file.',
      );
      this.#isNew = !sought.isTruncated && this.#context.position?.path !== path;
    }
    this.#trail = { origin: this.#trail.origin ?? survey.target, seenAt: found?.entry.path };
    this.#sought = undefined;
  }

  /** Reads what a slow writer has added to a file that the source had left. */
  async #readLateLines({ beside }: Survey): Promise<Batch | undefined> {
    for (const known of this.#history.files) {
      const entry =
        known.role === 'read' && known.length > known.offset && beside.find((one) => isSameFile(known, one));
      if (!entry) continue;
      const file = await this.#late.open(entry);
      const lines = await readLines(file, known, this.#format, isQuiet(entry, this.#waitMs));
      if (!lines || lines === 'lost') continue;
      this.#history.set({ ...known, ...lines.place, modifiedMs: known.modifiedMs });
      return this.#batch(lines.records);
    }
    await this.#late.close();
    return undefined;
  }

  /** Goes to the next file, if there is one. */
  async #moveOn(survey: Survey): Promise<Batch | undefined> {
    const current = this.#current;
    const sighted = await this.#sighted.all();
    const next = await successorOf(current, sighted, survey);
    if (!next) return undefined;
    const rest = current && (await readLines(current.file, current.place, this.#format, true));
    if (rest === 'lost') return this.#loseCurrent();
    const { entry, sinceMs } = next;
    const isLive = isSameFile(entry, survey.live);
    const cut =
      rest && current.isCopy
        ? await LogFile.peek(entry, (file) => readCutLine(current.file, current.place, file, this.#format))
        : undefined;
    if (cut === 'unfinished' && isLive) return undefined;
    const joined = cut === 'unfinished' ? undefined : cut;
    if (rest && !joined) {
      this.#current = { ...current, place: rest.place };
      return this.#batch(rest.records);
    }

    const file = await this.#sighted.open(entry);
    const start = joined?.place ?? (await startOf(file));
    // The live file may have been copied and truncated since the survey, and then the copy comes first.
    if (isLive && !isSameFile(entry, (await successorOf(current, sighted, await this.#survey()))?.entry))
      throw new RotationUnderWay();
    if (!this.#reportedUpTo || !isSameFile(this.#reportedUpTo, survey.live))
      await warnOfDoubtfulFiles(sighted, survey);
    this.#reportedUpTo = isLive ? undefined : survey.live;
    const known = this.#history.find(entry);
    const continued =
      current && (await isContinuedBy(current, entry, file, survey)) ? current.place : undefined;
    if (current && !continued)
      await this.#leave({ ...current, place: rest?.place ?? current.place }, entry, survey);

    this.#sighted.release(file);
    this.#history.delete(entry);
    this.#history.turnOver(sinceMs);
    // A link can be pointed back at a file that was read before.
    const { offset, line, inLongLine, headBytes, mark } =
      continued ?? (known?.role === 'read' ? known : start);
    const isCopy =
      !isLive && current?.isCopy === true && !sighted.some((one) => isSameFile(one.entry, entry));
    this.#current = { file, place: { ...start, offset, line, inLongLine, headBytes, mark }, isCopy };
    this.#trail = {
      origin: isLive ? survey.target : (this.#trail.origin ?? survey.target),
      seenAt: entry.path,
    };
    await current?.file.close();
    return this.#batch(joined && !continued ? joined.records : []);
  }

  /** Puts the file that has been read to its end in the history, and reports any gap after it. */
  async #leave({ file, place, isCopy }: Current, next: Entry, survey: Survey): Promise<void> {
    const stats = await file.stat();
    warnOfGap(next, survey);
    const watchedMs = Math.max(this.#watchedMs, stats.modifiedMs);
    if (stats.isDeleted && !this.#history.hasCopy && next.bornMs > watchedMs + UNWATCHED_MS)
      survey.warn(
        `Files of ${this.#format.path} were removed while the source was behind. It has read its own to the end, ` +
          `but the lines of any file between that one and ${next.path} are missed.`,
      );
    const path = this.#trail.seenAt;
    // A file that has been compressed is in the history already, as that copy.
    if (path === undefined || (stats.isDeleted && this.#history.hasCopy)) return;
    this.#history.set({
      ...place,
      ...factsOf(stats),
      path,
      role: 'read',
      length: await file.length(),
      isCopy,
    });
  }

  #isFinished(stats: Entry): boolean {
    const state = `${stats.inode} ${stats.size}`;
    // Timed here too, since the file's time may come from another machine's clock.
    if (state !== this.#quiet.state) this.#quiet = { state, sinceMs: performance.now() };
    return Math.max(performance.now() - this.#quiet.sinceMs, Date.now() - stats.modifiedMs) >= this.#waitMs;
  }

  /** What is worth storing a position for, even with no new lines. */
  #outline(): string {
    const files = this.#history.files.map(({ inode, role }) => `${inode} ${role}`);
    return JSON.stringify([this.#trail, files.sort()]);
  }

  #batch(records: Batch['records']): Batch {
    this.#storedOutline = this.#outline();
    const history = this.#history.stored;
    const { place = { modifiedMs: history.sinceMs }, isCopy } = this.#current ?? {};
    return { records, position: { path: this.#format.path, ...place, isCopy, trail: this.#trail, history } };
  }
}
