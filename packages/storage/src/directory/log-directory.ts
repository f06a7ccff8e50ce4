import { join } from 'node:path';
import type { DiskSpace, FileLock } from '@highwater/os';
import { checkTopicName, HighwaterError } from '@highwater/protocol';
import { SerialQueue } from '@highwater/runtime';
import pLimit from 'p-limit';
import type { CutListener, Journal, Log, LogConfig, PartitionId } from '../contract.ts';
import { asStorageError, LogDamagedError, LogFailedError } from '../errors.ts';
import { loadLog } from '../log/log-loader.ts';
import type { LogServices } from '../log/log-state.ts';
import { PartitionLog } from '../log/partition-log.ts';
import type { WriteAheadLog } from '../wal/write-ahead-log.ts';
import { type Identity, writeIdentity } from './identity.ts';
import type { JournalFile } from './journal-file.ts';
import { folderNameOf, type PartitionFolders } from './partition-folders.ts';

/** Each log may hold a megabyte or more while its recovery reads. */
const MAX_LOGS_OPENING = 32;

interface DirectoryParts {
  readonly services: LogServices;
  readonly path: string;
  readonly lock: FileLock;
  readonly identity: Identity;
  readonly journal: JournalFile;
  readonly folders: PartitionFolders;
  readonly wal: WriteAheadLog;
  readonly newId: () => string;
}

/** Orders the work on one folder name, and remembers the log that was last opened there. */
interface FolderQueue {
  readonly queue: SerialQueue;
  tasks: number;
  log?: PartitionLog | undefined;
}

/**
 * A broker's `log.dirs`, which `openLogDirectory` has locked. It opens, deletes and sets aside the logs in it, like
 * Kafka's `LogManager`.
 */
export class LogDirectory {
  readonly path: string;
  readonly journal: Journal;
  readonly #parts: DirectoryParts;
  readonly #folderQueues = new Map<string, FolderQueue>();
  readonly #limitOpening = pLimit(MAX_LOGS_OPENING);
  readonly #identityWrites = new SerialQueue();
  #identity: Identity;
  #closing: Promise<void> | undefined;

  constructor(parts: DirectoryParts) {
    this.path = parts.path;
    this.journal = parts.journal;
    this.#parts = parts;
    this.#identity = parts.identity;
  }

  /**
   * A random id, like that of KIP-858. A directory gets a new one when its journal or write-ahead log was lost or
   * damaged, and at `renewId`.
   */
  get directoryId(): string {
    return this.#identity.directoryId;
  }

  get clusterId(): string | null {
    return this.#identity.clusterId;
  }

  async setClusterId(clusterId: string): Promise<void> {
    if (clusterId !== this.clusterId) await this.#changeIdentity({ clusterId });
  }

  /** Takes a new id and keeps the logs, so that the cluster no longer counts the replicas here as complete. */
  renewId(): Promise<void> {
    return this.#changeIdentity({ directoryId: this.#parts.newId() });
  }

  /** The partitions that have a folder now. */
  partitions(): PartitionId[] {
    return this.#parts.folders.partitions();
  }

  /** Whether the partition has a folder, with this topic id. */
  has(id: PartitionId): boolean {
    return this.#parts.folders.topicIdOf(folderNameOf(id)) === id.topicId;
  }

  /** Measures the disk's space with a blocking call. */
  measureSpace(): DiskSpace {
    return this.#parts.services.disk.spaceNow(this.path);
  }

  /**
   * Recovers the partition's log, or durably creates it. The returned log is fully synced. A folder of the same name
   * with another topic id is set aside first. After a `LogFailedError`, opening the partition again drops what was
   * not synced before the failure. The call awaits `beforeCut` whenever synced batches may be missing: before it cuts
   * a torn tail (which after a power cut may really be damage), if the write-ahead log had a torn round, or if the
   * folder was away during a replay.
   */
  openLog(id: PartitionId, config: LogConfig, beforeCut?: CutListener): Promise<Log> {
    const { services, folders, wal } = this.#parts;
    return this.#inFolderQueue(id, async (name, folder) => {
      const path = join(this.path, name);
      await release(folder);
      if (await this.#belongsToOtherTopic(name, id)) {
        const target = await this.#setAside(name, folder);
        services.onNotice(`${path} does not belong to topic id ${id.topicId}. It was moved to ${target}.`);
      }
      await this.#limitOpening(() => folders.ensure(name, id.topicId));
      await wal.replayInto(name);
      const dropUnsynced = folder.log?.fault instanceof LogFailedError;
      const loaded = await this.#limitOpening(() =>
        loadLog(services, path, config, { dropUnsynced, beforeCut, unmatched: wal.unmatched }),
      );
      folder.log = new PartitionLog(loaded, wal);
      return folder.log;
    });
  }

  /** Deletes a closed log's folder, if it has that topic id. */
  remove(id: PartitionId): Promise<void> {
    return this.#inFolderQueue(id, async (name, folder) => {
      if (this.#parts.folders.topicIdOf(name) !== id.topicId) return;
      await release(folder);
      try {
        await this.#parts.folders.remove(name);
      } finally {
        await this.#forgetIfGone(name, folder);
      }
    });
  }

  /** Moves a closed log's folder to `set-aside/`, and returns its new path. */
  setAside(id: PartitionId): Promise<string> {
    return this.#inFolderQueue(id, async (name, folder) => {
      if ((this.#parts.folders.topicIdOf(name) ?? id.topicId) !== id.topicId)
        throw new Error(`it does not belong to topic id ${id.topicId}`);
      await release(folder);
      return this.#setAside(name, folder);
    });
  }

  /** Releases the lock. The caller closes the logs first. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #setAside(name: string, folder: FolderQueue): Promise<string> {
    // The folder may be the only copy of its batches, so it first gets those in the write-ahead log. If that fails, the
    // folder must still be moved out of the way.
    await this.#parts.wal.replayInto(name).catch(() => {});
    try {
      return await this.#parts.folders.setAside(name);
    } finally {
      await this.#forgetIfGone(name, folder);
    }
  }

  async #forgetIfGone(name: string, folder: FolderQueue): Promise<void> {
    if (this.#parts.folders.topicIdOf(name) !== undefined) return;
    folder.log = undefined;
    await this.#parts.wal.forget(name);
  }

  async #changeIdentity(changes: Partial<Identity>): Promise<void> {
    this.#checkOpen();
    await this.#identityWrites.run(async () => {
      const identity = { ...this.#identity, ...changes };
      await writeIdentity(this.#parts.services.disk, this.path, identity);
      this.#identity = identity;
    });
  }

  async #close(): Promise<void> {
    await Promise.all(
      Array.from(this.#folderQueues.values(), (folder) => folder.queue.run(() => release(folder))),
    );
    await this.#parts.wal.close();
    await this.#identityWrites.run(() => this.#parts.journal.close());
    this.#parts.lock.release();
  }

  /** Throws for a folder that has segments but no topic id, since it may be this partition's only copy. */
  async #belongsToOtherTopic(name: string, id: PartitionId): Promise<boolean> {
    const topicId = this.#parts.folders.topicIdOf(name);
    if (topicId !== null) return topicId !== undefined && topicId !== id.topicId;
    const path = join(this.path, name);
    if (!(await this.#parts.services.disk.list(path)).some((file) => file.endsWith('.log'))) return true;
    throw new LogDamagedError(path, 'neither synced-point nor partition.metadata gives its topic id');
  }

  async #inFolderQueue<T>(
    id: PartitionId,
    task: (name: string, folder: FolderQueue) => Promise<T>,
  ): Promise<T> {
    this.#checkOpen();
    checkTopicName(id.topic);
    if (!Number.isSafeInteger(id.partition) || id.partition < 0)
      throw new HighwaterError('UNKNOWN_TOPIC_OR_PARTITION', `There is no partition ${id.partition}.`);
    const name = folderNameOf(id);
    const folder = this.#folderQueues.get(name) ?? { queue: new SerialQueue(), tasks: 0 };
    this.#folderQueues.set(name, folder);
    folder.tasks++;
    try {
      return await folder.queue.run(() => task(name, folder));
    } catch (error) {
      throw asStorageError(join(this.path, name), error);
    } finally {
      if (--folder.tasks === 0 && !folder.log) this.#folderQueues.delete(name);
    }
  }

  #checkOpen(): void {
    if (this.#closing) throw new LogFailedError(this.path, 'the directory is closed');
  }
}

/** Closes the folder's last log, since no two may write to one folder. The log's first closer got any error. */
async function release(folder: FolderQueue): Promise<void> {
  await folder.log?.close().catch(() => {});
}
