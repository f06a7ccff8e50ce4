import { SerialQueue } from '@highwater/runtime';
import type { PartitionId } from '@highwater/storage';

export const CONCURRENT_DISK_TASKS = 16;

interface Folder {
  readonly name: string;
  /** The topic in whose queue the folder waits. */
  readonly topicId: string;
  readonly tasks: (() => Promise<void>)[];
  isStarted: boolean;
  /** Resolves when the folder's last task has ended. */
  done?: Promise<void>;
}

/**
 * Opens, closes and removes partitions' folders, a few at a time. The tasks of one folder run in order, so a deleted
 * topic's folder is gone before a new topic of that name makes its own. Topics are served round-robin, so a small one
 * does not wait for thousands of partitions of another.
 */
export class FolderQueue {
  readonly #onError: (error: unknown) => void;
  /** The folders that have a task waiting or running. */
  readonly #folders = new Map<string, Folder>();
  /** The folders that have not started, by topic id. The first topic is served next. */
  readonly #waiting = new Map<string, Set<Folder>>();
  readonly #urgent = new Set<Folder>();
  #runningCount = 0;
  /** Awaits each task in the order in which the tasks were added, so that `afterAll` can queue behind them. */
  readonly #completions = new SerialQueue();

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  get isIdle(): boolean {
    return this.#folders.size === 0;
  }

  add(id: PartitionId, task: () => Promise<void>): void {
    const name = folderNameOf(id);
    const folder = this.#folders.get(name) ?? this.#enqueue(name, id.topicId);
    const done = new Promise<void>((resolve) => {
      folder.tasks.push(() => task().catch(this.#onError).then(resolve));
    });
    folder.done = done;
    void this.#completions.run(() => done);
    this.#startNext();
  }

  /** Moves the folder to the front, and resolves once its present tasks are done. Returns undefined if it has none. */
  prioritize(id: PartitionId): Promise<void> | undefined {
    const folder = this.#folders.get(folderNameOf(id));
    if (folder && !folder.isStarted) this.#urgent.add(folder);
    return folder?.done;
  }

  /** Runs `work` once every task added so far is done. Later tasks do not wait for it. */
  afterAll(work: () => Promise<void> | void): Promise<void> {
    return this.#completions.run(work);
  }

  #enqueue(name: string, topicId: string): Folder {
    const folder: Folder = { name, topicId, tasks: [], isStarted: false };
    this.#folders.set(name, folder);
    this.#waiting.set(topicId, (this.#waiting.get(topicId) ?? new Set<Folder>()).add(folder));
    return folder;
  }

  #startNext(): void {
    if (this.#runningCount >= CONCURRENT_DISK_TASKS) return;
    const [nextTopic = []] = this.#waiting.values();
    const [folder] = this.#urgent.size > 0 ? this.#urgent : nextTopic;
    if (!folder) return;
    const others = this.#waiting.get(folder.topicId) as Set<Folder>;
    others.delete(folder);
    this.#urgent.delete(folder);
    this.#waiting.delete(folder.topicId);
    if (others.size > 0) this.#waiting.set(folder.topicId, others);
    void this.#run(folder);
  }

  async #run(folder: Folder): Promise<void> {
    folder.isStarted = true;
    this.#runningCount++;
    // The caller that added the first task finishes its own changes before any task runs.
    await undefined;
    for (let task = folder.tasks.shift(); task; task = folder.tasks.shift()) await task();
    this.#folders.delete(folder.name);
    this.#runningCount--;
    this.#startNext();
  }
}

/** Names that differ only in letter case are one folder on macOS and Windows. */
function folderNameOf({ topic, partition }: PartitionId): string {
  return `${topic.toLowerCase()}-${partition}`;
}
