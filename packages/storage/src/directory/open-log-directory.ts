import { dirname, join } from 'node:path';
import type { FileLock } from '@highwater/os';
import { messageOf, StartupError } from '@highwater/protocol';
import { type Clock, CpuThrottle } from '@highwater/runtime';
import pLimit from 'p-limit';
import type { Disk } from '../disk/disk.ts';
import { FilePool } from '../disk/file-pool.ts';
import { hasErrorCode, isOutOfSpace, LogDamagedError } from '../errors.ts';
import { IndexCache } from '../segment/index-cache.ts';
import { TailCache } from '../segment/tail-cache.ts';
import { WriteAheadLog } from '../wal/write-ahead-log.ts';
import { IDENTITY_FILE, type Identity, openIdentity, writeIdentity } from './identity.ts';
import { JournalFile } from './journal-file.ts';
import { LogDirectory } from './log-directory.ts';
import { PartitionFolders } from './partition-folders.ts';

const LOCK_FILE = '.lock';
const JOURNAL_FILE = 'metadata.journal';
const DEFAULT_WAL_BYTES = 128 << 20;
const DEFAULT_MAX_OPEN_FILES = 1024;
/** An offset map for this many keys takes 48 MiB. */
const DEFAULT_MAX_COMPACTION_KEYS = 1.5 * 2 ** 20;
const MAX_SNAPSHOTS_AT_ONCE = 2;

export interface LogDirectoryOptions {
  readonly disk: Disk;
  readonly clock: Clock;
  readonly path: string;
  readonly brokerId: number;
  readonly newId: () => string;
  /** Receives messages that an operator should see, such as that a tail was cut. */
  readonly onNotice: (message: string) => void;
  readonly onLeaderAppend?: (sizeBytes: number) => void;
  readonly maxOpenFiles?: number;
  /** Files with unsynced writes may exceed `maxOpenFiles`, but not this. */
  readonly maxDescriptors?: number;
  /** How many new keys one pass of compaction can map. */
  readonly maxCompactionKeys?: number;
  /** The full size of the write-ahead log. */
  readonly walBytes?: number;
  readonly tailCacheBytes?: number;
}

/**
 * Creates the directory if need be, locks it, and replays its write-ahead log. Throws `StartupError` if this broker
 * cannot use the directory.
 */
export async function openLogDirectory(options: LogDirectoryOptions): Promise<LogDirectory> {
  const { disk, clock, path, newId, onNotice, maxDescriptors = Number.POSITIVE_INFINITY } = options;
  const { maxOpenFiles = Math.min(DEFAULT_MAX_OPEN_FILES, maxDescriptors) } = options;
  // Segments stay unsynced until the write-ahead log's checkpoint. The last quarter of the descriptors is kept for
  // bursts, which would otherwise need blocking syncs.
  const maxUnsyncedFiles = options.maxOpenFiles ?? 0.75 * maxDescriptors;
  const services = {
    disk,
    clock,
    onNotice,
    files: new FilePool(disk, { maxOpenFiles, maxUnsyncedFiles, maxDescriptors }, onNotice),
    onLeaderAppend: options.onLeaderAppend,
    indexCache: new IndexCache(),
    tailCache: new TailCache(options.tailCacheBytes),
    limitSnapshots: pLimit(MAX_SNAPSHOTS_AT_ONCE),
    cpuThrottle: CpuThrottle.of(clock),
    maxCompactionKeys: options.maxCompactionKeys ?? DEFAULT_MAX_COMPACTION_KEYS,
  };
  const folders = new PartitionFolders(services, path, newId);
  const journal = new JournalFile(services.files, join(path, JOURNAL_FILE));
  let lock: FileLock | undefined;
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
    const directory = new LogDirectory({ services, path, lock, identity, journal, folders, wal, newId });
    // Nothing says which logs the lost rounds held, so every replica here must count as incomplete.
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

/**
 * Loads the journal, or creates an empty one. A directory that has lost its journal has forgotten what its broker
 * promised, so it takes a new id before it gets a new journal.
 */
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
