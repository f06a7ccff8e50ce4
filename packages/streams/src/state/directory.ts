import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type FileLock, tryLockFile } from '@highwater/os';
import { StateError } from '../core/errors.ts';
import { LocalStore } from './local-store.ts';

/** How long an unused store stays on the disk, since a task that has moved away may soon come back. */
export const KEEP_UNUSED_MS = 600_000;
const SUFFIX = '.v1';

/** An instance's own folder under `stateDir`: the first numbered one that no other instance has locked. */
export class StateDirectory {
  readonly #path: string;
  readonly #lock: FileLock;
  /** When each store's folder was last in use, or first seen. */
  readonly #usedMs = new Map<string, number>();

  constructor(stateDir: string, applicationId: string) {
    try {
      for (let slot = 0; ; slot++) {
        this.#path = resolve(stateDir, applicationId, String(slot));
        mkdirSync(this.#path, { recursive: true, mode: 0o700 });
        const lock = tryLockFile(join(this.#path, 'lock'));
        if (!lock) continue;
        this.#lock = lock;
        break;
      }
    } catch (cause) {
      throw new StateError(resolve(stateDir), cause);
    }
  }

  /**
   * A store is named by its topic's id, so that a topic which is deleted and created again starts with an empty one.
   */
  pathOf(topicId: string, partition: number): string {
    return join(this.#path, `${encodeURIComponent(topicId)}-${partition}${SUFFIX}`);
  }

  open(topicId: string, partition: number): LocalStore {
    return new LocalStore(this.pathOf(topicId, partition));
  }

  removeUnused(inUse: ReadonlySet<string>, nowMs: number): void {
    for (const name of readdirSync(this.#path).filter((entry) => entry.endsWith(SUFFIX))) {
      const path = join(this.#path, name);
      const usedMs = inUse.has(path) ? nowMs : (this.#usedMs.get(path) ?? nowMs);
      this.#usedMs.set(path, usedMs);
      if (nowMs - usedMs < KEEP_UNUSED_MS) continue;
      rmSync(path, { recursive: true, force: true });
      this.#usedMs.delete(path);
    }
  }

  close(): void {
    this.#lock.release();
  }
}
