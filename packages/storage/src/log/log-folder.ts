import { join } from 'node:path';
import { messageOf } from '@highwater/protocol';
import type { Disk } from '../disk/disk.ts';
import { readIfSound } from '../disk/read-if-sound.ts';
import { replaceFile } from '../disk/replace-file.ts';
import { baseOffsetOf, SEGMENT_EXTENSIONS, segmentFileName } from '../segment/file-names.ts';
import { Pacer } from '../tasks/pacer.ts';
import { type EpochEntry, formatEpochs } from './epoch-history.ts';
import type { LogServices, LogState } from './log-state.ts';
import { decodeSnapshot, encodeSnapshot, SNAPSHOT_FILE, type Snapshot } from './snapshot.ts';
import { decodeSyncedPoint, emptyLogPoint, encodeSyncedPoint, SYNCED_POINT_FILE } from './synced-point.ts';

const EPOCHS_FILE = 'leader-epoch-checkpoint';
const METADATA_FILE = 'partition.metadata';

/** Below this, rebuilding an index after a power cut is cheaper than syncing it each time. */
const MIN_SEGMENT_BYTES_TO_SYNC_INDEX = 16 << 20;

function formatMetadata(topicId: string): Buffer {
  return Buffer.from(`version: 0\ntopic_id: ${topicId}`);
}

/** Durably fills a new folder with an empty log. Opening it adds the files that can be rebuilt. */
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

/** The checksummed copy of the id comes first, so that a flipped bit does not make it another topic's. */
export async function readTopicId(disk: Disk, path: string): Promise<string | undefined> {
  const point = await readIfSound(disk, join(path, SYNCED_POINT_FILE));
  const topicId = point && decodeSyncedPoint(point)?.topicId;
  if (topicId !== undefined) return topicId;
  const metadata = await readIfSound(disk, join(path, METADATA_FILE));
  return /^topic_id: (\S+)\s*$/m.exec(metadata?.toString() ?? '')?.[1];
}

/** The files of a partition's folder, other than the batches and the synced point. */
export class LogFolder {
  readonly #services: LogServices;
  readonly #path: string;
  #writtenEpochs: readonly EpochEntry[] | undefined;
  #warned = false;
  snapshotBytes = 0;

  constructor(services: LogServices, path: string) {
    this.#services = services;
    this.#path = path;
  }

  sync(): Promise<void> {
    return this.#services.disk.syncFolder(this.#path);
  }

  async readSnapshot(): Promise<Snapshot | undefined> {
    const path = join(this.#path, SNAPSHOT_FILE);
    const bytes = await readIfSound(this.#services.disk, path);
    const snapshot = bytes && (await decodeSnapshot(bytes, new Pacer(this.#services.clock)));
    if (bytes && !snapshot) this.#services.onNotice(`${path} is damaged. It is rebuilt from the log.`);
    this.snapshotBytes = bytes?.length ?? 0;
    return snapshot;
  }

  async writeSnapshot(snapshot: Snapshot, name = SNAPSHOT_FILE): Promise<void> {
    const bytes = await encodeSnapshot(snapshot, new Pacer(this.#services.clock));
    await replaceFile(this.#services.disk, join(this.#path, name), bytes);
    this.snapshotBytes = bytes.length;
  }

  async removeSegments(baseOffsets: Iterable<number>): Promise<void> {
    for (const baseOffset of baseOffsets)
      for (const extension of SEGMENT_EXTENSIONS)
        await this.#services.disk.remove(join(this.#path, segmentFileName(baseOffset, extension)));
  }

  /** Durably leaves one empty segment, the state's. */
  async empty(state: LogState): Promise<void> {
    const names = await this.#services.disk.list(this.#path);
    await this.removeSegments(new Set(names.flatMap((name) => baseOffsetOf(name) ?? [])));
    state.active.file.create();
    await this.sync();
  }

  /** Corrects the two text files, which are there for people and for Kafka's tools. */
  async repairTextFiles(state: LogState, topicId: string): Promise<void> {
    const { disk } = this.#services;
    const { entries } = state.epochs;
    const repair = async (name: string, content: Buffer): Promise<void> => {
      const path = join(this.#path, name);
      if (!(await readIfSound(disk, path))?.equals(content)) await disk.writeFile(path, content);
    };
    await this.#attempt(async () => {
      await repair(METADATA_FILE, formatMetadata(topicId));
      await repair(EPOCHS_FILE, formatEpochs(entries));
      this.#writtenEpochs = entries;
    });
  }

  /** Brings the indexes and the epoch file up to date. One call at a time. */
  saveDerivedFiles(state: LogState, sync = false): Promise<void> {
    return this.#attempt(async () => {
      const { entries } = state.epochs;
      if (entries !== this.#writtenEpochs)
        await this.#services.disk.writeFile(join(this.#path, EPOCHS_FILE), formatEpochs(entries));
      this.#writtenEpochs = entries;
      for (const segment of [...state.segments]) {
        const durably = sync && segment.sizeBytes >= MIN_SEGMENT_BYTES_TO_SYNC_INDEX;
        for (const file of segment.index.files) if (file.needsSave(durably)) await file.save(durably);
      }
    });
  }

  /** No record depends on these files, and a log on a full disk must still open, to be read and trimmed. */
  async #attempt(write: () => Promise<void>): Promise<void> {
    try {
      await write();
      this.#warned = false;
    } catch (error) {
      if (!this.#warned)
        this.#services.onNotice(`Could not update the indexes in ${this.#path}: ${messageOf(error)}.`);
      this.#warned = true;
    }
  }
}
