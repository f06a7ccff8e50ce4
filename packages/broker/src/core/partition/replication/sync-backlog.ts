import { type Clock, Notifier } from '@highwater/runtime';
import type { Replica } from '../replica.ts';

const MAX_UNSYNCED_BYTES = 8 << 20;
const MAX_SYNC_WAIT_MS = 250;

/**
 * Tracks what a follower has appended from one leader and not synced yet, to bound how far it runs ahead of its disk.
 */
export class SyncBacklog {
  /** Notified when a sync ends. */
  readonly changed: Notifier;
  readonly #clock: Clock;
  /** The syncs in progress, oldest first. */
  readonly #syncs = new Set<{ readonly startedMs: number }>();
  #sizeBytes = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.changed = new Notifier(clock);
  }

  /**
   * Whether the follower must stop acknowledging replies. A follower whose disk hangs thus falls silent, and its leader
   * removes it from the ISR as quickly as a dead one.
   */
  get isFull(): boolean {
    if (this.#syncs.size === 0) return false;
    const [oldest] = this.#syncs;
    const waitedMs = this.#clock.monotonicMs() - (oldest?.startedMs ?? 0);
    return this.#sizeBytes >= MAX_UNSYNCED_BYTES || waitedMs > MAX_SYNC_WAIT_MS;
  }

  /** Resolves once each replica is durable up to its present end, or offline. */
  async sync(replicas: readonly Replica[], sizeBytes: number): Promise<void> {
    const sync = { startedMs: this.#clock.monotonicMs() };
    this.#syncs.add(sync);
    this.#sizeBytes += sizeBytes;
    await Promise.all(replicas.map((replica) => replica.makeDurable()));
    this.#syncs.delete(sync);
    this.#sizeBytes -= sizeBytes;
    this.changed.notify();
  }
}
