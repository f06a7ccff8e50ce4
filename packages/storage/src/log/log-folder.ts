import { join } from 'node:path';
import { messageOf } from '@highwater/protocol';
import type { Disk } from '../disk/disk.ts';
import { replaceFile } from '../disk/replace-file.ts';
import { tryReadFile } from '../disk/try-read-file.ts';
import { baseOffsetOf, SEGMENT_EXTENSIONS, segmentFileName } from '../segment/file-names.ts';
import { TimeSlicer } from '../tasks/time-slicer.ts';
import { type EpochEntry, formatEpochs } from './leader-epoch-cache.ts';
import type { LogState } from './log-state.ts';
import { decodeSnapshot, encodeSnapshot, SNAPSHOT_FILE, type Snapshot } from './snapshot.ts';
import { decodeSyncedPoint, emptyLogPoint, encodeSyncedPoint, SYNCED_POINT_FILE } from './synced-point.ts';

const EPOCHS_FILE = 'leader-epoch-checkpoint';
const METADATA_FILE = 'partition.metadata';

/** For a smaller segment, rebuilding an index after a power cut is cheaper than syncing it each time. */
const MIN_SEGMENT_BYTES_TO_SYNC_INDEX = 16 << 20;

function formatMetadata(topicId: string): Buffer {
  return Buffer.from(`version: 0\ntopic_id: ${topicId}`);
}

/** Durably fills a new folder with an empty log. Opening the log adds the files that can be rebuilt. */
export async function fillLogFolder(
  disk: Disk,
  path: string,
  topicId: string,
  lineage: number,
): Promise<void> {
  const point = encodeSyncedPoint(emptyLogPoint({ topicId, lineage }, 0, 0));
  await disk.writeFile(join(path, segmentFileName(0, '.log')), Buffer.alloc(0));
  await disk.writeFile(join(path, SYNCED_POINT_FILE), point, { sync: true });
  await disk.syncFolder(path);
}

/**
 * Prefers the checksummed id in the synced point, so that a flipped bit cannot make the folder look like another
 * topic's.
 */
export async function readTopicId(disk: Disk, path: string): Promise<string | undefined> {
  const point = await tryReadFile(disk, join(path, SYNCED_POINT_FILE));
  const topicId = point && decodeSyncedPoint(point)?.topicId;
  if (topicId !== undefined) return topicId;
  const metadata = await tryReadFile(disk, join(path, METADATA_FILE));
  return /^topic_id: (\S+)\s*$/m.exec(metadata?.toString() ?? '')?.[1];
}

/** Writes and deletes the files of a partition's folder. Appends and the synced point are written elsewhere. */
export class LogFolder {
  readonly #state: LogState;
  #writtenEpochs: readonly EpochEntry[] | undefined;
  #warned = false;
  /** The size of the snapshot that was last read or written. */
  snapshotBytes = 0;

  constructor(state: LogState) {
    this.#state = state;
  }

  sync(): Promise<void> {
    return this.#state.disk.syncFolder(this.#state.path);
  }

  async readSnapshot(): Promise<Snapshot | undefined> {
    const path = join(this.#state.path, SNAPSHOT_FILE);
    const bytes = await tryReadFile(this.#state.disk, path);
    const snapshot = bytes && (await decodeSnapshot(bytes, new TimeSlicer(this.#state.services.clock)));
    if (bytes && !snapshot) this.#state.services.onNotice(`${path} is damaged. It is rebuilt from the log.`);
    this.snapshotBytes = bytes?.length ?? 0;
    return snapshot;
  }

  async writeSnapshot(snapshot: Snapshot, name = SNAPSHOT_FILE): Promise<void> {
    const bytes = await encodeSnapshot(snapshot, new TimeSlicer(this.#state.services.clock));
    await replaceFile(this.#state.disk, join(this.#state.path, name), bytes);
    this.snapshotBytes = bytes.length;
  }

  async removeSegments(baseOffsets: Iterable<number>): Promise<void> {
    for (const baseOffset of baseOffsets)
      for (const extension of SEGMENT_EXTENSIONS)
        await this.#state.disk.remove(join(this.#state.path, segmentFileName(baseOffset, extension)));
  }

  /** Durably deletes all segments, and creates the state's active segment as an empty file. */
  async empty(): Promise<void> {
    const names = await this.#state.disk.list(this.#state.path);
    await this.removeSegments(new Set(names.flatMap((name) => baseOffsetOf(name) ?? [])));
    this.#state.active.file.create();
    await this.sync();
  }

  /** Corrects the two text files, which are there for people and for Kafka's tools. */
  async repairTextFiles(topicId: string): Promise<void> {
    const { disk, epochs } = this.#state;
    const { entries } = epochs;
    const repair = async (name: string, content: Buffer): Promise<void> => {
      const path = join(this.#state.path, name);
      if (!(await tryReadFile(disk, path))?.equals(content)) await disk.writeFile(path, content);
    };
    await this.#attempt(async () => {
      await repair(METADATA_FILE, formatMetadata(topicId));
      await repair(EPOCHS_FILE, formatEpochs(entries));
      this.#writtenEpochs = entries;
    });
  }

  /** Brings the indexes and `leader-epoch-checkpoint` up to date. Calls must not overlap. */
  saveDerivedFiles(sync = false): Promise<void> {
    return this.#attempt(async () => {
      const { entries } = this.#state.epochs;
      if (entries !== this.#writtenEpochs)
        await this.#state.disk.writeFile(join(this.#state.path, EPOCHS_FILE), formatEpochs(entries));
      this.#writtenEpochs = entries;
      for (const segment of [...this.#state.segments]) {
        const durably = sync && segment.sizeBytes >= MIN_SEGMENT_BYTES_TO_SYNC_INDEX;
        for (const file of segment.index.files) if (file.needsSave(durably)) await file.save(durably);
      }
    });
  }

  /**
   * Only logs a failure. No record depends on these files, and a log on a full disk must still open, so that it can
   * be read and its old segments deleted.
   */
  async #attempt(write: () => Promise<void>): Promise<void> {
    try {
      await write();
      this.#warned = false;
    } catch (error) {
      if (!this.#warned)
        this.#state.services.onNotice(
          `Could not update the indexes in ${this.#state.path}: ${messageOf(error)}.`,
        );
      this.#warned = true;
    }
  }
}
