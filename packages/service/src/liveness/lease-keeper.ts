import type { Lease, LeaseRequest } from '@highwater/metadata';
import { Notifier } from '@highwater/runtime';
import type { Environment } from '../environment.ts';

const RENEWALS_PER_PERIOD = 4;

export interface LeaseHolder {
  /** What to claim now, or undefined to sit this round out. */
  claim(): LeaseRequest | undefined;
  /** Who holds the lease after the claim. */
  onResult?(lease: Lease): void;
}

/** Claims a lease again and again, through outages of the store, until it is released. */
export class LeaseKeeper {
  readonly #environment: Environment;
  readonly #wake: Notifier;
  readonly #running: Promise<void>;
  #lastClaim: LeaseRequest | undefined;
  #due = false;
  #released = false;

  constructor(environment: Environment, ttlMs: number, holder: LeaseHolder) {
    this.#environment = environment;
    this.#wake = new Notifier(environment.clock);
    this.#running = this.#run(ttlMs, holder).catch(environment.fail);
  }

  claimNow(): void {
    this.#due = true;
    this.#wake.notify();
  }

  async release(): Promise<void> {
    this.#released = true;
    this.claimNow();
    await this.#running;
    if (!this.#lastClaim) return;
    // A lease that cannot be released runs out.
    await this.#environment.store.releaseLease(this.#lastClaim.name, this.#lastClaim.holder).catch(() => {});
  }

  async #run(ttlMs: number, holder: LeaseHolder): Promise<void> {
    while (!this.#released) {
      this.#due = false;
      const claim = holder.claim();
      if (claim) {
        this.#lastClaim = claim;
        // The store's outages and refusals are reported where it is followed and watched.
        const lease = await this.#environment.store.acquireLease(claim).catch(() => undefined);
        if (lease && !this.#released) holder.onResult?.(lease);
      }
      await this.#wake.until(() => this.#due, ttlMs / RENEWALS_PER_PERIOD);
    }
  }
}
