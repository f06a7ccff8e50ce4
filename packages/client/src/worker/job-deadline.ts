import { HighwaterError } from '@highwater/protocol/portable';
import type { HeldJob } from './held-job.ts';

/** Ends the worker's wait for one job once `jobTimeoutMs` has passed. Nothing can stop the handler itself. */
export class JobDeadline {
  readonly #passed: Promise<never>;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(held: HeldJob, timeoutMs: number) {
    this.#passed = new Promise((_, reject) => {
      this.#timer = setTimeout(() => {
        const message = `The job did not end within the worker's jobTimeoutMs of ${timeoutMs} ms.`;
        const error = new HighwaterError('REQUEST_TIMED_OUT', message);
        // The rejection comes first, so that a handler which returns on the signal does not accept its job.
        reject(error);
        held.abort(error);
      }, timeoutMs);
    });
  }

  race<Result>(work: Result): Promise<Awaited<Result>> {
    return Promise.race([work, this.#passed]);
  }

  cancel(): void {
    clearTimeout(this.#timer);
  }
}
