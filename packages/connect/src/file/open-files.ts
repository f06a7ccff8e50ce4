import { type Entry, type Identity, isSameFile } from './entry.ts';
import { LogFile } from './log-file.ts';

const MAX_OPEN_FILES = 64;

export interface HeldFile {
  readonly entry: Entry;
  readonly file: LogFile;
}

/** Files that are held open for later, so that no rename or deletion can take them away. */
export class OpenFiles {
  #files: HeldFile[] = [];

  /** A file that cannot be held is left to be found by its name. */
  async hold(entry: Entry): Promise<void> {
    if (this.#files.length < MAX_OPEN_FILES) await this.open(entry).catch(() => {});
  }

  /** The files as they are now. Those that were deleted with nothing in them are let go. */
  async all(): Promise<HeldFile[]> {
    const all = await Promise.all(this.#files.map(async ({ file }) => ({ entry: await file.stat(), file })));
    const spent = all.filter(({ entry }) => entry.isDeleted && entry.size === 0);
    this.#files = all.filter((held) => !spent.includes(held));
    await Promise.all(spent.map(({ file }) => file.close()));
    return [...this.#files];
  }

  /** Opens a file unless it is held already. It stays held until it is released. */
  async open(entry: Entry): Promise<LogFile> {
    const held = this.#find(entry) ?? { entry, file: await LogFile.open(entry) };
    if (!this.#files.includes(held)) this.#files.push(held);
    return held.file;
  }

  /** Leaves it to the caller to close the file. */
  release(file: LogFile): void {
    this.#files = this.#files.filter((held) => held.file !== file);
  }

  async close(): Promise<void> {
    await Promise.all(this.#files.splice(0).map(({ file }) => file.close()));
  }

  #find(identity: Identity): HeldFile | undefined {
    return this.#files.find(({ entry }) => isSameFile(identity, entry));
  }
}
