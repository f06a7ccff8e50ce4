import { dirname, join } from 'node:path';
import { checkTopicName, HighwaterError, messageOf, StartupError } from '@highwater/protocol';
import { type Clock, SerialQueue } from '@highwater/runtime';
import type { CutListener, DiskSpace, Log, LogConfig, LogDirectory, PartitionId } from '../contract.ts';
import type { Disk, DiskLock } from '../disk/disk.ts';
import { FilePool } from '../disk/file-pool.ts';
import { asStorageError, hasErrorCode, isOutOfSpace, LogDamagedError, LogFailedError } from '../errors.ts';
import type { LogServices } from '../log/log-state.ts';
import { PartitionLog } from '../log/partition-log.ts';
import { recoverLog } from '../log/recovery.ts';
import { IndexCache } from '../segment/index-cache.ts';
import { TailCache } from '../segment/tail-cache.ts';
import { Semaphore } from '../tasks/semaphore.ts';
import { WriteAheadLog } from '../wal/write-ahead-log.ts';
import { IDENTITY_FILE, type Identity, openIdentity, writeIdentity } from './identity.ts';
import { JournalFile } from './journal-file.ts';
import { folderNameOf, PartitionFolders } from './partition-folders.ts';

const LOCK_FILE = '.lock';
const JOURNAL_FILE = 'metadata.journal';
const DEFAULT_WAL_BYTES = 128 << 20;
const DEFAULT_MAX_OPEN_FILES = 1024;
/** Their map takes 48 MiB. */
const DEFAULT_MAX_COMPACTION_KEYS = 1.5 * 2 ** 20;
/** Each may hold a megabyte or more while it reads. */
const MAX_LOGS_OPENING = 32;
const MAX_SNAPSHOTS_AT_ONCE = 2;

export interface LogDirectoryOptions {
  readonly disk: Disk;
  readonly clock: Clock;
  readonly path: string;
  readonly brokerId: number;
  readonly newId: () => string;
  /** Hears of what an operator should know, such as a tail that was cut. */
  readonly onNotice: (message: string) => void;
  readonly onLeaderAppend?: (sizeBytes: number) => void;
  readonly maxOpenFiles?: number;
  /** Files with unsynced writes may exceed `maxOpenFiles`, but not this. */
  readonly maxDescriptors?: number;
  /** How many new keys one pass of compaction takes on. */
  readonly maxCompactionKeys?: number;
  /** The full size of the write-ahead log. */
  readonly walBytes?: number;
  readonly tailCacheBytes?: number;
}

/** Locks the directory, making it if need be. Throws `StartupError` when this broker cannot use it. */
export async function openLogDirectory(options: LogDirectoryOptions): Promise<LogDirectory> {
  const { disk, clock, path, newId, onNotice, maxDescriptors = Number.POSITIVE_INFINITY } = options;
  const { maxOpenFiles = Math.min(DEFAULT_MAX_OPEN_FILES, maxDescriptors) } = options;
  // Segments stay unsynced until a checkpoint. The last quarter is for bursts, which would otherwise block.
  const maxUnsyncedFiles = options.maxOpenFiles ?? 0.75 * maxDescriptors;
  const services = {
    disk,
    clock,
    onNotice,
    files: new FilePool(disk, { maxOpenFiles, maxUnsyncedFiles, maxDescriptors }, onNotice),
    onLeaderAppend: options.onLeaderAppend,
    indexCache: new IndexCache(),
    tailCache: new TailCache(options.tailCacheBytes),
    snapshotTurns: new Semaphore(MAX_SNAPSHOTS_AT_ONCE),
    maxCompactionKeys: options.maxCompactionKeys ?? DEFAULT_MAX_COMPACTION_KEYS,
  };
  const folders = new PartitionFolders(services, path, newId);
  const journal = new JournalFile(services.files, join(path, JOURNAL_FILE));
  let lock: DiskLock | undefined;
  try {
    await disk.makeFolder(path);
    lock = await disk.lock(join(path, LOCK_FILE));
    if (!lock)
      throw new StartupError(
        `${path} is locked by another broker that is running. Stop it, or set log.dirs to another folder.`,
      );
    const known = await openIdentity(disk, path, options.brokerId);
    await folders.load();
    const identity = await openJournal(options, known, journal, folders);
    const wal = new WriteAheadLog(services, {
      directoryPath: path,
      maxBytes: options.walBytes ?? DEFAULT_WAL_BYTES,
      journal,
      newId,
      setAside: (name) => folders.setAside(name),
    });
    const directory = new LockedDirectory({ services, path, lock, identity, journal, folders, wal, newId });
    // The lost rounds do not say which logs they held, so every replica here loses its claim.
    await wal.recover(folders.names(), async (damage) => {
      await directory.renewId();
      onNotice(
        `${damage.message} The directory takes a new id, so its replicas no longer count as in sync. They catch up from other brokers, and a partition with no other replica in sync needs an unclean election.`,
      );
    });
    return directory;
  } catch (error) {
    lock?.release();
    if (error instanceof StartupError) throw error;
    const problem = isOutOfSpace(error)
      ? 'is on a full disk. Free some space and start again'
      : 'is not writable';
    throw new StartupError(`The log directory ${path} ${problem}: ${messageOf(error)}`, { cause: error });
  }
}

/** A directory that has forgotten what its journal promised takes a new id, before it takes a new journal. */
async function openJournal(
  { disk, path, brokerId, newId, onNotice }: LogDirectoryOptions,
  known: Identity | undefined,
  journal: JournalFile,
  folders: PartitionFolders,
): Promise<Identity> {
  let problem: string | undefined;
  if (known) {
    try {
      await journal.load();
      return known;
    } catch (error) {
      if (!(error instanceof LogDamagedError)) throw error;
      problem = error.message;
    }
  } else {
    await syncAncestors(disk, path);
    if (folders.partitions().length > 0) problem = `${join(path, IDENTITY_FILE)} is missing.`;
  }
  if ((await disk.sizeOf(join(path, JOURNAL_FILE))) !== undefined) await folders.setAside(JOURNAL_FILE);
  const identity = { brokerId, directoryId: newId(), clusterId: known?.clusterId ?? null };
  await writeIdentity(disk, path, identity);
  await journal.create();
  if (problem) onNotice(`${problem} The directory starts with an empty journal and a new id.`);
  return identity;
}

/** A new directory is durable only once the folders above it are. */
async function syncAncestors(disk: Disk, path: string): Promise<void> {
  for (let at = path; at !== dirname(at); at = dirname(at)) {
    try {
      await disk.syncFolder(dirname(at));
    } catch (error) {
      // A folder that cannot be synced, such as a container's read-only root, was not made here.
      if (hasErrorCode(error, 'EACCES', 'EPERM', 'EINVAL', 'EROFS')) return;
      throw error;
    }
  }
}

interface DirectoryParts {
  readonly services: LogServices;
  readonly path: string;
  readonly lock: DiskLock;
  readonly identity: Identity;
  readonly journal: JournalFile;
  readonly folders: PartitionFolders;
  readonly wal: WriteAheadLog;
  readonly newId: () => string;
}

/** The work on one folder name, and the log that was last opened there. */
interface Slot {
  readonly queue: SerialQueue;
  tasks: number;
  log?: PartitionLog | undefined;
}

class LockedDirectory implements LogDirectory {
  readonly path: string;
  readonly journal: JournalFile;
  readonly #services: LogServices;
  readonly #lock: DiskLock;
  readonly #folders: PartitionFolders;
  readonly #wal: WriteAheadLog;
  readonly #newId: () => string;
  readonly #slots = new Map<string, Slot>();
  readonly #opening = new Semaphore(MAX_LOGS_OPENING);
  readonly #identityWrites = new SerialQueue();
  #identity: Identity;
  #closing: Promise<void> | undefined;

  constructor(parts: DirectoryParts) {
    this.path = parts.path;
    this.journal = parts.journal;
    this.#services = parts.services;
    this.#lock = parts.lock;
    this.#folders = parts.folders;
    this.#wal = parts.wal;
    this.#newId = parts.newId;
    this.#identity = parts.identity;
  }

  get directoryId(): string {
    return this.#identity.directoryId;
  }

  get clusterId(): string | null {
    return this.#identity.clusterId;
  }

  async setClusterId(clusterId: string): Promise<void> {
    if (clusterId !== this.clusterId) await this.#changeIdentity({ clusterId });
  }

  renewId(): Promise<void> {
    return this.#changeIdentity({ directoryId: this.#newId() });
  }

  partitions(): PartitionId[] {
    return this.#folders.partitions();
  }

  has(id: PartitionId): boolean {
    return this.#folders.topicIdOf(folderNameOf(id)) === id.topicId;
  }

  measureSpace(): DiskSpace {
    return this.#services.disk.spaceNow(this.path);
  }

  openLog(id: PartitionId, config: LogConfig, beforeCut?: CutListener): Promise<Log> {
    return this.#inTurn(id, async (name, slot) => {
      const path = join(this.path, name);
      await release(slot);
      if (await this.#isAnothers(name, id)) {
        const target = await this.#setAside(name, slot);
        this.#services.onNotice(
          `${path} does not belong to topic id ${id.topicId}. It was moved to ${target}.`,
        );
      }
      await this.#opening.run(() => this.#folders.ensure(name, id.topicId));
      await this.#wal.replayInto(name);
      const dropUnsynced = slot.log?.fault instanceof LogFailedError;
      const recovered = await this.#opening.run(() =>
        recoverLog(this.#services, path, config, { dropUnsynced, beforeCut, unclaimed: this.#wal.unclaimed }),
      );
      slot.log = new PartitionLog(this.#services, recovered, this.#wal);
      return slot.log;
    });
  }

  remove(id: PartitionId): Promise<void> {
    return this.#inTurn(id, async (name, slot) => {
      if (this.#folders.topicIdOf(name) !== id.topicId) return;
      await release(slot);
      try {
        await this.#folders.remove(name);
      } finally {
        await this.#forgetIfGone(name, slot);
      }
    });
  }

  setAside(id: PartitionId): Promise<string> {
    return this.#inTurn(id, async (name, slot) => {
      if ((this.#folders.topicIdOf(name) ?? id.topicId) !== id.topicId)
        throw new Error(`it does not belong to topic id ${id.topicId}`);
      await release(slot);
      return this.#setAside(name, slot);
    });
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #setAside(name: string, slot: Slot): Promise<string> {
    // The folder may be the only copy of its batches. But if it cannot be completed, it must still make way.
    await this.#wal.replayInto(name).catch(() => {});
    try {
      return await this.#folders.setAside(name);
    } finally {
      await this.#forgetIfGone(name, slot);
    }
  }

  async #forgetIfGone(name: string, slot: Slot): Promise<void> {
    if (this.#folders.topicIdOf(name) !== undefined) return;
    slot.log = undefined;
    await this.#wal.forget(name);
  }

  async #changeIdentity(changes: Partial<Identity>): Promise<void> {
    this.#checkOpen();
    await this.#identityWrites.run(async () => {
      const identity = { ...this.#identity, ...changes };
      await writeIdentity(this.#services.disk, this.path, identity);
      this.#identity = identity;
    });
  }

  async #close(): Promise<void> {
    await Promise.all(Array.from(this.#slots.values(), (slot) => slot.queue.run(() => release(slot))));
    await this.#wal.close();
    await this.#identityWrites.run(() => this.journal.close());
    this.#lock.release();
  }

  /** Segments in a folder that names no topic may be this partition's only copy, so they count as damage. */
  async #isAnothers(name: string, id: PartitionId): Promise<boolean> {
    const topicId = this.#folders.topicIdOf(name);
    if (topicId !== null) return topicId !== undefined && topicId !== id.topicId;
    const path = join(this.path, name);
    if (!(await this.#services.disk.list(path)).some((file) => file.endsWith('.log'))) return true;
    throw new LogDamagedError(path, 'neither synced-point nor partition.metadata gives its topic id');
  }

  async #inTurn<T>(id: PartitionId, task: (name: string, slot: Slot) => Promise<T>): Promise<T> {
    this.#checkOpen();
    checkTopicName(id.topic);
    if (!Number.isSafeInteger(id.partition) || id.partition < 0)
      throw new HighwaterError('UNKNOWN_TOPIC_OR_PARTITION', `There is no partition ${id.partition}.`);
    const name = folderNameOf(id);
    const slot = this.#slots.get(name) ?? { queue: new SerialQueue(), tasks: 0 };
    this.#slots.set(name, slot);
    slot.tasks++;
    try {
      return await slot.queue.run(() => task(name, slot));
    } catch (error) {
      throw asStorageError(join(this.path, name), error);
    } finally {
      if (--slot.tasks === 0 && !slot.log) this.#slots.delete(name);
    }
  }

  #checkOpen(): void {
    if (this.#closing) throw new LogFailedError(this.path, 'the directory is closed');
  }
}

/** No two logs may write to one folder. Whoever closed it first has heard of a failure. */
async function release(slot: Slot): Promise<void> {
  await slot.log?.close().catch(() => {});
}
