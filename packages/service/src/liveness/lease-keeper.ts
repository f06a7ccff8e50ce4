import type { Lease, LeaseRequest } from '@highwater/metadata';
import { Notifier } from '@highwater/runtime';
import type { Environment } from '../environment.ts';

const RENEWALS_PER_PERIOD = 4;

export interface LeaseHolder {
  /** Returns the request to send now, or undefined to skip this renewal. */
  nextRequest(): LeaseRequest | undefined;
  /** Receives the lease as the store has it after each request. Its holder may be another process. */
  onResult?(lease: Lease): void;
}

/** Acquires a lease and keeps renewing it, through outages of the store, until it is released. */
export class LeaseKeeper {
  readonly #environment: Environment;
  readonly #wake: Notifier;
  readonly #running: Promise<void>;
  #lastRequest: LeaseRequest | undefined;
  #due = false;
  #released = false;

  constructor(environment: Environment, ttlMs: number, holder: LeaseHolder) {
    this.#environment = environment;
    this.#wake = new Notifier(environment.clock);
    this.#running = this.#run(ttlMs, holder).catch(environment.fail);
  }

  /** Sends the next request now, without waiting for the renewal interval. */
  acquireNow(): void {
    this.#due = true;
    this.#wake.notify();
  }

  async release(): Promise<void> {
    this.#released = true;
    this.acquireNow();
    await this.#running;
    if (!this.#lastRequest) return;
    // A failure is harmless, because a lease that is not released expires.
    await this.#environment.store
      .releaseLease(this.#lastRequest.name, this.#lastRequest.holder)
      .catch(() => {});
  }

  async #run(ttlMs: number, holder: LeaseHolder): Promise<void> {
    while (!this.#released) {
      this.#due = false;
      const request = holder.nextRequest();
      if (request) {
        this.#lastRequest = request;
        // Errors are dropped here, since `followStore` reports outages and `watchStore` reports refusals.
        const lease = await this.#environment.store.acquireLease(request).catch(() => undefined);
        if (lease && !this.#released) holder.onResult?.(lease);
      }
      await this.#wake.until(() => this.#due, ttlMs / RENEWALS_PER_PERIOD);
    }
  }
}
