import { type EndSync, MemoryFile } from './memory-file.ts';

type Entry = MemoryFile | MemoryFolder;

export class MemoryFolder {
  entries = new Map<string, Entry>();
  readonly durableEntries = new Map<string, Entry>();
}

interface Place {
  readonly folder: MemoryFolder;
  readonly name: string;
}

/** A creation has no `from`, and a removal no `to`. A power cut keeps or loses each as a whole. */
interface Move {
  readonly entry: Entry;
  readonly from?: Place;
  readonly to?: Place;
}

export function systemError(code: string, path: string): Error {
  return Object.assign(new Error(`${code}: simulated, '${path}'`), { code });
}

function namesOf(path: string): string[] {
  return path.split(/[\\/]/).filter((name) => name !== '' && name !== '.');
}

/** The simulated folders. Each holds its names twice: as the cache shows them, and as the disk holds them. */
export class MemoryTree {
  readonly #root = new MemoryFolder();
  readonly #durablePlaces = new WeakMap<Entry, Place>();
  #unsynced: Move[] = [];

  find(path: string): Entry | undefined {
    return this.#walk(namesOf(path));
  }

  file(path: string): MemoryFile {
    const entry = this.find(path);
    if (entry instanceof MemoryFile) return entry;
    throw systemError(entry ? 'EISDIR' : 'ENOENT', path);
  }

  ensureFile(path: string): MemoryFile {
    if (!this.find(path)) this.#move({ entry: new MemoryFile(), to: this.#place(path) });
    return this.file(path);
  }

  makeFolder(path: string): void {
    let folder = this.#root;
    for (const name of namesOf(path)) {
      if (!folder.entries.has(name)) this.#move({ entry: new MemoryFolder(), to: { folder, name } });
      const entry = folder.entries.get(name);
      if (!(entry instanceof MemoryFolder)) throw systemError('ENOTDIR', path);
      folder = entry;
    }
  }

  rename(from: string, to: string): void {
    const entry = this.find(from);
    if (!entry) throw systemError('ENOENT', from);
    const replaced = this.find(to);
    if (replaced instanceof MemoryFolder && replaced.entries.size > 0) throw systemError('ENOTEMPTY', to);
    this.#move({ entry, from: this.#place(from), to: this.#place(to) });
  }

  remove(path: string): void {
    const entry = this.find(path);
    if (entry) this.#move({ entry, from: this.#place(path) });
  }

  /** Returns the step that makes the folder's changes so far durable. */
  prepareSync(path: string): EndSync {
    const folder = this.find(path);
    if (!folder) throw systemError('ENOENT', path);
    const moves = new Set<Move>();
    const moved = new Set<Entry>();
    // An entry's move into this folder can be durable only together with that entry's earlier moves.
    for (const move of this.#unsynced.toReversed()) {
      if (move.from?.folder === folder || move.to?.folder === folder) moved.add(move.entry);
      if (moved.has(move.entry)) moves.add(move);
    }
    return (succeeded) => {
      if (!succeeded) return;
      for (const move of this.#unsynced) if (moves.has(move)) this.#store(move);
      this.#unsynced = this.#unsynced.filter((move) => !moves.has(move));
    };
  }

  cutPower(random: () => number): void {
    for (const move of this.#unsynced.splice(0)) if (random() < 0.5) this.#store(move);
    const restore = (folder: MemoryFolder): void => {
      folder.entries = new Map(folder.durableEntries);
      for (const entry of folder.entries.values()) {
        if (entry instanceof MemoryFolder) restore(entry);
        else entry.cutPower(random);
      }
    };
    restore(this.#root);
  }

  #walk(names: string[]): Entry | undefined {
    let entry: Entry | undefined = this.#root;
    for (const name of names) entry = entry instanceof MemoryFolder ? entry.entries.get(name) : undefined;
    return entry;
  }

  #place(path: string): Place {
    const names = namesOf(path);
    const name = names.pop();
    const folder = this.#walk(names);
    if (name === undefined || !(folder instanceof MemoryFolder)) throw systemError('ENOENT', path);
    return { folder, name };
  }

  #move(move: Move): void {
    move.from?.folder.entries.delete(move.from.name);
    move.to?.folder.entries.set(move.to.name, move.entry);
    this.#unsynced.push(move);
  }

  #store({ entry, to }: Move): void {
    const from = this.#durablePlaces.get(entry);
    if (from?.folder.durableEntries.get(from.name) === entry) from.folder.durableEntries.delete(from.name);
    if (!to) return;
    to.folder.durableEntries.set(to.name, entry);
    this.#durablePlaces.set(entry, to);
  }
}
