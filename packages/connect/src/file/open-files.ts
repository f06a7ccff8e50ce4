import { type Entry, isSameFile } from './entry.ts';
import { LogFile } from './log-file.ts';

const MAX_OPEN_FILES = 64;

export interface HeldFile {
  readonly entry: Entry;
  readonly file: LogFile;
}

/** Files that are held open for later, so that no rename or deletion can take them away. */
export class OpenFiles {
  #files: HeldFile[] = [];

  /** Holds a file open if possible. A file that cannot be held is found later by its name. */
  async hold(entry: Entry): Promise<void> {
    if (this.#files.length < MAX_OPEN_FILES) await this.open(entry).catch(() => {});
  }

  /** Gives the files as they are now, and closes those that were deleted while empty. */
  async all(): Promise<HeldFile[]> {
    const all = await Promise.all(this.#files.map(async ({ file }) => ({ entry: await file.stat(), file })));
    const spent = all.filter(({ entry }) => entry.isDeleted && entry.size === 0);
    this.#files = all.filter((held) => !spent.includes(held));
    await Promise.all(spent.map(({ file }) => file.close()));
    return [...this.#files];
  }

  /** Opens a file unless it is held already. It stays held until it is released. */
  async open(entry: Entry): Promise<LogFile> {
    const held = this.#files.find((one) => isSameFile(entry, one.entry));
    if (held) return held.file;
    const file = await LogFile.open(entry);
    this.#files.push({ entry, file });
    return file;
  }

  /** Stops holding a file. The caller must close it. */
  release(file: LogFile): void {
    this.#files = this.#files.filter((held) => held.file !== file);
  }

  async close(): Promise<void> {
    await Promise.all(this.#files.splice(0).map(({ file }) => file.close()));
  }
}
