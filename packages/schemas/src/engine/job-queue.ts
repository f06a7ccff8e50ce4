import { HighwaterError } from '@highwater/protocol/portable';
import type { Job, RegisteredSchema } from './jobs.ts';

const MAX_WAITING_JOBS = 10_000;
const MAX_WAIT_MS = 20_000;
const MAX_REQUEST_BYTES = 512 * 1024;

export interface Pending {
  readonly job: Job;
  readonly sizeBytes: number;
  readonly queuedMs: number;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * The jobs that wait for one thread. Those whose schemas have worked before share a request. Any other job may be cut
 * short, so it goes alone, and the two kinds alternate. However many slow schemas arrive, a good one waits for only one.
 */
export class JobQueue {
  readonly #proven = new WeakSet<RegisteredSchema>();
  #waiting: Pending[] = [];
  #wasUnproven = false;

  get isEmpty(): boolean {
    return this.#waiting.length === 0;
  }

  add(pending: Pending): void {
    if (this.#waiting.length < MAX_WAITING_JOBS) this.#waiting.push(pending);
    else pending.reject(busy());
  }

  putBack(unfinished: readonly Pending[]): void {
    this.#waiting.unshift(...unfinished);
  }

  noteFinished(job: Job): void {
    if ('schemas' in job) for (const schema of job.schemas) this.#proven.add(schema);
  }

  /** Removes the jobs that pass the test, and returns them. */
  remove(test: (pending: Pending) => boolean): Pending[] {
    const removed: Pending[] = [];
    this.#waiting = this.#waiting.filter((pending) => !(test(pending) && removed.push(pending)));
    return removed;
  }

  /** Returns the jobs of the next request, and refuses those that have waited too long. */
  take(nowMs: number): Pending[] {
    for (const { reject } of this.remove(({ queuedMs }) => nowMs - queuedMs > MAX_WAIT_MS)) reject(busy());
    const unproven = this.#waiting.find((pending) => !this.#isProven(pending));
    const yields = this.#wasUnproven && this.#waiting.some((pending) => this.#isProven(pending));
    this.#wasUnproven = unproven !== undefined && !yields;
    if (this.#wasUnproven) return this.remove((pending) => pending === unproven);
    let sizeBytes = 0;
    return this.remove((pending) => {
      if (sizeBytes >= MAX_REQUEST_BYTES || !this.#isProven(pending)) return false;
      sizeBytes += pending.sizeBytes;
      return true;
    });
  }

  #isProven({ job }: Pending): boolean {
    return 'schemas' in job && job.schemas.every((schema) => this.#proven.has(schema));
  }
}

function busy(): HighwaterError {
  return new HighwaterError('THROTTLING_QUOTA_EXCEEDED', 'The broker is busy with other schemas. Try again.');
}
