import { SerialQueue } from '@highwater/runtime';

/** Each call gets a run that starts after it. Calls that wait at the same time share one run. */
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
