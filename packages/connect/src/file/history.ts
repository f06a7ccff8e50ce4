import { type Bookmark, endOf, hasMark } from './bookmark.ts';
import { type Entry, isSameFile, isSameTime } from './entry.ts';
import { LogFile } from './log-file.ts';
import { compressionOf } from './names.ts';

/** How many files of each role are remembered although they are older than `sinceMs`. */
const RECENT_FILES = 4;
const MAX_UNREAD_FILES = 32;

/**
 * What a file in the history is to the source:
 * - `read`: the source has read the file up to its bookmark, and reads any lines that a slow writer adds.
 * - `copy`: a copy of the current file, which `copytruncate` may be about to truncate.
 * - `backup`: a copy that the current file has outgrown.
 * - `other`: any other file, which is not to be read.
 */
export type Role = 'read' | 'copy' | 'backup' | 'other';

/** A file that is accounted for, as the position stores it. Unless the file was read, its bookmark is at its end. */
export interface KnownFile extends Bookmark {
  readonly role: Role;
  readonly path: string;
  /** The file's size on the disk. */
  readonly size: number;
  /** The size of the file's lines, which is more than `size` if the file is compressed. */
  readonly length: number;
  /** Whether the file is a copy. Nobody appends to a copy, so one that changes was overwritten by the next rotation. */
  readonly isCopy?: boolean;
}

export interface StoredHistory {
  /** No file that was last written before this time is still to be read. */
  readonly sinceMs: number;
  readonly files: readonly KnownFile[];
}

/** Tells the files that are accounted for from those that are new, whatever has become of their names. */
export class History {
  sinceMs: number;
  #files: KnownFile[];

  constructor({ sinceMs, files }: StoredHistory) {
    this.sinceMs = sinceMs;
    this.#files = [...files];
  }

  get files(): readonly KnownFile[] {
    return this.#files;
  }

  get stored(): StoredHistory {
    return { sinceMs: this.sinceMs, files: [...this.#files] };
  }

  /** Whether the current file has been copied or compressed. */
  get hasCopy(): boolean {
    return this.#files.some(({ role }) => role === 'copy');
  }

  /** Whether a file was written recently enough that it may have lines which are still to be read. */
  isNew({ path, modifiedMs, bornMs, size }: Entry): boolean {
    // A time that is not before the file's creation was not copied from the original, and so is exact.
    const mayBeRounded = compressionOf(path) && (bornMs <= 0 || modifiedMs < bornMs);
    return size > 0 && (mayBeRounded ? this.#mayBeNew(modifiedMs) : modifiedMs >= this.sinceMs);
  }

  find(entry: Entry): KnownFile | undefined {
    return this.#files.find((known) => isSameFile(known, entry));
  }

  set(known: KnownFile): void {
    this.#files = [...this.#files.filter(({ inode }) => inode !== known.inode), known];
  }

  delete(entry: Entry): void {
    this.#files = this.#files.filter((known) => !isSameFile(known, entry));
  }

  /**
   * Called when the bookmark is found in `entry`. What seemed to be later copies are really the files that follow it.
   */
  forgetCopiesFrom(entry: Entry): void {
    this.delete(entry);
    this.#files = this.#files.filter((known) => known.role !== 'copy' || known.modifiedMs < entry.modifiedMs);
  }

  /** Remembers a file that is not to be read. */
  async note(entry: Entry, role: Exclude<Role, 'read'>): Promise<void> {
    // The hash of an `other` file serves only to recognise it after compression, so a compressed one needs none.
    const isWanted = role !== 'other' || !compressionOf(entry.path);
    const end = (isWanted && (await LogFile.peek(entry, endOf))) || { offset: 0, headBytes: 0, mark: '' };
    this.set({ ...end, ...factsOf(entry), role, length: end.offset, line: 1, inLongLine: false });
  }

  /** Remembers the newest of these files as not to be read, and returns those. */
  async noteOthers(entries: readonly Entry[]): Promise<Entry[]> {
    const others = this.#files.filter(({ role }) => role === 'other' || role === 'backup');
    const kept = this.#newest([...others, ...entries.filter(({ size }) => size > 0)], MAX_UNREAD_FILES);
    const added = entries.filter((entry) => kept.has(entry));
    for (const entry of added) await this.note(entry, 'other');
    this.#files = this.#files.filter((known) => kept.has(known) || !others.includes(known));
    return added;
  }

  /**
   * Called when the source goes on to the next file. It forgets old files, and the last file's copies become `other`.
   */
  advance(sinceMs: number): void {
    this.sinceMs = sinceMs;
    const read = this.#files.filter(({ role }) => role === 'read');
    const kept = this.#newest(read.toReversed(), read.length);
    this.#files = this.#files
      .filter((known) => known.role !== 'read' || kept.has(known))
      .map((known) => (known.role === 'read' ? known : { ...known, role: 'other' }));
  }

  /**
   * Follows the known files to where they are now, forgets those that have gone, and returns the other entries. No
   * known file is taken to have become one of the `later` files, however alike they are.
   */
  async recognise(entries: readonly Entry[], later: readonly (Entry | undefined)[]): Promise<Entry[]> {
    const unknown = new Set(entries);
    const files: KnownFile[] = [];
    const lost: KnownFile[] = [];
    for (const known of this.#files) {
      const entry = entries.find((entry) => isSameFile(known, entry));
      const now = entry && (await asItIsNow(known, entry));
      if (now) for (const name of entries) if (isSameFile(entry, name)) unknown.delete(name);
      if (now) files.push(now);
      else lost.push(known);
    }
    // Both lists are matched oldest first, since several files can have the same content.
    for (const known of lost.sort(byAge)) {
      for (const entry of [...unknown].sort(byAge)) {
        const now = !later.includes(entry) && (await asMovedTo(known, entry));
        if (!now) continue;
        files.push(now);
        unknown.delete(entry);
        break;
      }
    }
    this.#files = files;
    return [...unknown];
  }

  /** Compares with `sinceMs` loosely, because compression can round a file's time down. */
  #mayBeNew(modifiedMs: number): boolean {
    return modifiedMs >= this.sinceMs || isSameTime(this.sinceMs, modifiedMs);
  }

  /** Picks the files worth remembering. Ties keep their order, so that every scan makes the same choice. */
  #newest<File extends { modifiedMs: number }>(files: readonly File[], max: number): Set<File> {
    const newestFirst = files.toSorted((a, b) => byAge(b, a)).slice(0, max);
    return new Set(
      newestFirst.filter((file, index) => index < RECENT_FILES || this.#mayBeNew(file.modifiedMs)),
    );
  }
}

export function byAge(a: { modifiedMs: number }, b: { modifiedMs: number }): number {
  return a.modifiedMs - b.modifiedMs;
}

export function factsOf({ path, inode, bornMs, modifiedMs, size }: Entry) {
  return { path, inode, bornMs, modifiedMs, size };
}

/** Updates what is known of a file from its present entry. Resolves to undefined if the file has been overwritten. */
async function asItIsNow(known: KnownFile, entry: Entry): Promise<KnownFile | undefined> {
  const now = { ...known, ...factsOf(entry) };
  if (entry.size === known.size && entry.modifiedMs === known.modifiedMs) return now;
  if (known.mark === '' || known.isCopy) return entry.size === known.size && !known.isCopy ? now : undefined;
  return LogFile.peek(entry, async (file) => {
    if (!(await hasMark(file, known))) return undefined;
    // A copy grows while it is being made.
    return { ...now, ...(known.role === 'copy' && (await endOf(file))), length: await file.length() };
  });
}

/** Resolves to undefined unless `entry` is the known file, compressed or moved from another disk. */
async function asMovedTo(known: KnownFile, entry: Entry): Promise<KnownFile | undefined> {
  const now = { ...known, ...factsOf(entry) };
  const hasItsTime = isSameTime(known.modifiedMs, entry.modifiedMs);
  const compression = compressionOf(entry.path);
  if (compression === compressionOf(known.path)) {
    if (!hasItsTime || entry.size !== known.size) return undefined;
    if (known.mark === '') return now;
  } else if (compression !== 'gz')
    return compression && hasItsTime ? { ...now, length: known.offset } : undefined;
  else if (!hasItsTime && entry.modifiedMs < known.modifiedMs) return undefined;
  return LogFile.peek(entry, async (file) => {
    if (!(await hasMark(file, known))) return undefined;
    const length = await file.length();
    // A longer file that shares only the first line is a later file with the same heading.
    const mayHaveGrown = known.role === 'read' && !known.isCopy && known.line > 2;
    return length === known.length || mayHaveGrown ? { ...now, length } : undefined;
  });
}
