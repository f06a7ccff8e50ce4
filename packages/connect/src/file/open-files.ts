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
    const held = this.#find(entry);
    if (held) return held;
    const file = await LogFile.open(entry);
    this.#files.push({ entry, file });
    return file;
  }

  /** Like `LogFile.peek`, but a file that is held needs no name. */
  peek<T>(entry: Entry, ask: (file: LogFile) => Promise<T>): Promise<T | undefined> {
    const held = this.#find(entry);
    return held ? ask(held) : LogFile.peek(entry, ask);
  }

  /** Stops holding a file. The caller must close it. */
  release(file: LogFile): void {
    this.#files = this.#files.filter((held) => held.file !== file);
  }

  async close(): Promise<void> {
    await Promise.all(this.#files.splice(0).map(({ file }) => file.close()));
  }

  #find(entry: Entry): LogFile | undefined {
    return this.#files.find((held) => isSameFile(entry, held.entry))?.file;
  }
}
