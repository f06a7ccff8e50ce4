import { SerialQueue } from '@highwater/runtime';

/**
 * Groups calls of a task, as a group commit does. Each call is served by a run that starts after the call, and calls
 * that wait at the same time share one run.
 */
export class SharedTask {
  readonly #task: () => Promise<void>;
  readonly #queue: SerialQueue;
  #next: Promise<void> | undefined;

  constructor(task: () => Promise<void>, queue = new SerialQueue()) {
    this.#task = task;
    this.#queue = queue;
  }

  run(): Promise<void> {
    this.#next ??= this.#queue.run(() => {
      this.#next = undefined;
      return this.#task();
    });
    return this.#next;
  }
}
