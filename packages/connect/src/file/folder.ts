import { access, constants, readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import pLimit from 'p-limit';
import { type Entry, entryAt, ignoreMissing, isStillThere, RotationUnderWay } from './entry.ts';
import { RotationNames, uncompressed } from './names.ts';

/** Two changes of a folder that are this close together can leave it with the same `ctime`. */
const CLOCK_TICK_MS = 2_000;
/** A file that is overwritten in place does not change its folder, so no listing is cached for longer than this. */
const MAX_LISTING_AGE_MS = 5_000;
const MAX_FOLDERS = 1_000;
const STATS_AT_ONCE = 64;

/** Where the current file came from and where it is, as real paths. */
export interface Trail {
  /** Where the source's path led while the current file was being written. */
  readonly origin?: string;
  /** Where the file was last seen. */
  readonly seenAt?: string;
}

export interface Listing {
  /** Where the source's path leads, through any symbolic links. */
  readonly target: string;
  /** Whether the target has another name than the source's path. */
  readonly isLinked: boolean;
  /** The file at the target. */
  readonly live: Entry | undefined;
  /** The other files with similar names. A file that is being compressed is listed only as the original. */
  readonly beside: readonly Entry[];
  readonly names: RotationNames;
}

type EntriesByPath = ReadonlyMap<string, Entry>;

/** Lists the files around the source's path, as of one moment. */
export class Folder {
  readonly #path: string;
  /** The folders between the trail's origin and the target, which are cached while those two stay the same. */
  #folders = { key: '', paths: [] as string[] };
  /** The last listing, which serves while the folders and the name patterns in its key stay the same. */
  #cached: { key: string; atMs: number; entries: EntriesByPath } | undefined;

  constructor(path: string) {
    this.#path = resolve(path);
  }

  /**
   * Lists the files, or throws `RotationUnderWay` if they change meanwhile. The files at the `watched` paths are listed
   * whatever their names, and never from the cache.
   */
  async list(trail: Trail, watched: readonly string[]): Promise<Listing> {
    const target = await this.#target(trail);
    const names = new RotationNames(trail.origin ?? target, target, trail.seenAt);
    const near = await this.#foldersOf(trail, target);
    // A watched file can be compressed in a folder that the link has left.
    const left = trail.origin ? watched.map(dirname).filter((folder) => !near.includes(folder)) : [];
    const folders = [...near, ...(await readable([...new Set(left)].sort()))];
    const stamp = await stampOf(folders);
    const key = names.key + stamp.text;
    const readEntries = async (): Promise<EntriesByPath> =>
      entriesAt([
        target,
        ...(await pathsIn(folders)).filter((path) => path !== target && names.isSimilar(path)),
      ]);
    if (this.#cached?.key !== key || performance.now() - this.#cached.atMs > MAX_LISTING_AGE_MS) {
      const entries = await readEntries();
      // A file that is renamed while the folder is read can be missed, so a folder that changed lately is read twice.
      if (!stamp.isSettled) await checkSameFiles(entries, await readEntries());
      this.#cached = { key: stamp.isSettled ? key : '', atMs: performance.now(), entries };
    }
    const { entries } = this.#cached;
    const empty = [...entries.values()].filter(({ size }) => size === 0).map(({ path }) => path);
    const fresh = [...new Set([...watched, ...empty.slice(0, STATS_AT_ONCE), target])];
    const found = await entriesAt(fresh);
    const listed = fresh.filter((path) => entries.has(path) || path === target);
    await checkSameFiles(entries, found, listed);
    const isOutdated = stamp.isSettled && stamp.text !== (await stampOf(folders)).text;
    if (isOutdated || target !== (await this.#target(trail))) throw new RotationUnderWay();
    const all = new Map([...entries, ...found]);
    const beside = [...all.values()].filter(({ path }) => {
      const original = uncompressed(path);
      return path !== target && (original === path || !all.has(original));
    });
    const isLinked = basename(target) !== basename(this.#path);
    return { target, isLinked, live: found.get(target), beside, names };
  }

  /** Lists every file of the folders, whatever its name. */
  async everything(trail: Trail): Promise<Entry[]> {
    const paths = await pathsIn(await this.#foldersOf(trail, await this.#target(trail)));
    return [...(await entriesAt(paths)).values()];
  }

  /** Drops the cached listing. */
  forget(): void {
    this.#cached = undefined;
  }

  async #target({ origin }: Trail): Promise<string> {
    const target = (await realpath(this.#path).catch(ignoreMissing)) ?? origin;
    if (target) return target;
    const folder = await realpath(dirname(this.#path)).catch(ignoreMissing);
    return folder ? join(folder, basename(this.#path)) : this.#path;
  }

  async #foldersOf({ origin, seenAt }: Trail, target: string): Promise<string[]> {
    const [from, to] = [dirname(origin ?? target), dirname(target)];
    const key = JSON.stringify([from, to]);
    if (this.#folders.key !== key) this.#folders = { key, paths: await foldersBetween(from, to) };
    return [...new Set([from, to, dirname(seenAt ?? target), ...this.#folders.paths])];
  }
}

/** Lists the folders that a link may have led to on its way, such as `a/2/logs` between `a/1/logs` and `a/3/logs`. */
async function foldersBetween(from: string, to: string): Promise<string[]> {
  const [fromParts, toParts] = [from.split(sep), to.split(sep)];
  if (from === to || fromParts.length !== toParts.length) return [];
  let folders = [toParts[0] + sep];
  let hasForked = false;
  for (const [index, part] of toParts.entries()) {
    if (index === 0) continue;
    // The way from 2030/01/05 to 2030/02/05 goes through other days too.
    const varies: boolean = part !== fromParts[index] || (hasForked && /^\d+$/.test(part));
    hasForked ||= varies;
    const next: string[] = [];
    for (const folder of folders) {
      const inside = varies ? await readdir(folder, { withFileTypes: true }).catch(() => []) : [];
      const names = varies ? inside.filter((entry) => entry.isDirectory()).map(({ name }) => name) : [part];
      for (const name of names) next.push(join(folder, name));
    }
    folders = next.sort().slice(-MAX_FOLDERS);
  }
  return readable(folders);
}

async function readable(folders: readonly string[]): Promise<string[]> {
  const mayList = (folder: string) =>
    access(folder, constants.R_OK).then(
      () => [folder],
      () => [],
    );
  return (await Promise.all(folders.map(mayList))).flat();
}

/** The text changes whenever one of the folders does, provided that the stamp was settled (older than a clock tick). */
async function stampOf(folders: readonly string[]): Promise<{ text: string; isSettled: boolean }> {
  const all = await Promise.all(folders.map((folder) => stat(folder).catch(() => undefined)));
  return {
    text: all.map((stats) => `${stats?.ino} ${stats?.ctimeMs}`).join(),
    isSettled: all.every((stats) => !stats || Date.now() - stats.ctimeMs > CLOCK_TICK_MS),
  };
}

async function pathsIn(folders: readonly string[]): Promise<string[]> {
  const paths: string[] = [];
  for (const folder of folders) {
    const inside = await readdir(folder, { withFileTypes: true }).catch((error) => {
      if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return [];
      throw error;
    });
    // Symbolic links are skipped, since a link is only another name for a file.
    for (const entry of inside) if (entry.isFile()) paths.push(join(folder, entry.name));
  }
  return paths.sort();
}

async function entriesAt(paths: readonly string[]): Promise<EntriesByPath> {
  const entries = await pLimit(STATS_AT_ONCE).map(paths, (path) => entryAt(path).catch(() => undefined));
  return new Map(entries.filter((entry) => entry !== undefined).map((entry) => [entry.path, entry]));
}

/** Throws `RotationUnderWay` unless each of the paths leads to the same file in both listings, or to none. */
async function checkSameFiles(
  before: EntriesByPath,
  after: EntriesByPath,
  paths: Iterable<string> = new Set([...before.keys(), ...after.keys()]),
): Promise<void> {
  for (const path of paths)
    if (!(await isStillThere(before.get(path), after.get(path)))) throw new RotationUnderWay();
}
