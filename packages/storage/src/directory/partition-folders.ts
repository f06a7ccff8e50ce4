import { join } from 'node:path';
import type { PartitionId } from '../contract.ts';
import { hasErrorCode } from '../errors.ts';
import { fillLogFolder, readTopicId } from '../log/log-folder.ts';
import type { LogServices } from '../log/log-state.ts';
import { SharedTask } from '../tasks/shared-task.ts';
import { lineageOf } from '../wal/wal-format.ts';

/** Holds folders that are being created or deleted. It is emptied at each start. */
const SCRATCH_FOLDER = '.scratch';
const SET_ASIDE_FOLDER = 'set-aside';
const FOLDER_NAME = /^([\w.-]+)-(0|[1-9]\d*)$/;

export function folderNameOf({ topic, partition }: PartitionId): string {
  return `${topic}-${partition}`;
}

/**
 * Creates, deletes and lists partitions' folders. Each appears or disappears in one rename, so a crash leaves none
 * half made.
 */
export class PartitionFolders {
  readonly #services: LogServices;
  readonly #path: string;
  readonly #newId: () => string;
  /** The topic id by folder name, or null for a folder that does not give one. */
  readonly #topicIds = new Map<string, string | null>();
  readonly #rootSyncs: SharedTask;
  /** These folders were renamed into place, but a power cut could still undo the rename. */
  readonly #unsynced = new Set<string>();
  #scratchCount = 0;

  constructor(services: LogServices, path: string, newId: () => string) {
    this.#newId = newId;
    this.#services = services;
    this.#path = path;
    this.#rootSyncs = new SharedTask(() => services.disk.syncFolder(path));
  }

  async load(): Promise<void> {
    const { disk } = this.#services;
    // The last process may have died between a rename and its sync.
    await this.#rootSyncs.run();
    // The scratch folder is emptied in place, as a full disk may have no room for a new folder.
    const scratch = join(this.#path, SCRATCH_FOLDER);
    for (const name of await disk.list(scratch)) await disk.remove(join(scratch, name));
    await disk.makeFolder(scratch);
    const names = (await disk.list(this.#path)).filter((name) => FOLDER_NAME.test(name));
    const topicIds = await Promise.all(
      names.map((name) =>
        readTopicId(disk, join(this.#path, name)).catch((error) => {
          if (!hasErrorCode(error, 'EACCES')) throw error;
        }),
      ),
    );
    for (const [index, name] of names.entries()) this.#topicIds.set(name, topicIds[index] ?? null);
  }

  names(): string[] {
    return [...this.#topicIds.keys()];
  }

  partitions(): PartitionId[] {
    return [...this.#topicIds].flatMap(([name, topicId]) => {
      const [, topic = '', partition] = FOLDER_NAME.exec(name) ?? [];
      return topicId === null ? [] : [{ topic, topicId, partition: Number(partition) }];
    });
  }

  /** Returns undefined if there is no such folder, and null if the folder gives no topic id. */
  topicIdOf(name: string): string | null | undefined {
    return this.#topicIds.get(name);
  }

  /** Creates the folder if there is none, and resolves once its name is durable. */
  async ensure(name: string, topicId: string): Promise<void> {
    const { disk } = this.#services;
    if (!this.#topicIds.has(name)) {
      const temporaryPath = this.#scratchPath();
      try {
        await disk.makeFolder(temporaryPath);
        await fillLogFolder(disk, temporaryPath, topicId, lineageOf(this.#newId()));
        await disk.rename(temporaryPath, join(this.#path, name));
      } catch (error) {
        await disk.remove(temporaryPath);
        throw error;
      }
      this.#topicIds.set(name, topicId);
      this.#unsynced.add(name);
    }
    if (this.#unsynced.has(name)) await this.#rootSyncs.run();
    this.#unsynced.delete(name);
  }

  async remove(name: string): Promise<void> {
    const target = this.#scratchPath();
    await this.#moveOut(name, target);
    await this.#services.disk.remove(target);
  }

  /** Moves a folder or a file to `set-aside/`, where nothing deletes it, and returns its new path. */
  async setAside(name: string): Promise<string> {
    const { disk, clock } = this.#services;
    const setAsidePath = join(this.#path, SET_ASIDE_FOLDER);
    const time = new Date(clock.wallMs()).toISOString().replaceAll(/[-:]|\.\d+/g, '');
    let parent = join(setAsidePath, time);
    for (let copy = 2; (await disk.list(parent)).includes(name); copy++)
      parent = join(setAsidePath, `${time}.${copy}`);
    await disk.makeFolder(parent);
    await Promise.all([disk.syncFolder(setAsidePath), this.#rootSyncs.run()]);
    await this.#moveOut(name, join(parent, name));
    await disk.syncFolder(parent);
    return join(parent, name);
  }

  async #moveOut(name: string, target: string): Promise<void> {
    const { disk } = this.#services;
    try {
      await disk.rename(join(this.#path, name), target);
    } catch (error) {
      if ((await disk.list(this.#path)).includes(name)) throw error;
    }
    this.#topicIds.delete(name);
    await this.#rootSyncs.run();
  }

  #scratchPath(): string {
    return join(this.#path, SCRATCH_FOLDER, String(this.#scratchCount++));
  }
}
