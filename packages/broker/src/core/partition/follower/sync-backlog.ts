import { type Clock, Notifier } from '@highwater/runtime';
import type { Replica } from '../replica.ts';

const MAX_UNSYNCED_BYTES = 8 << 20;
const MAX_SYNC_WAIT_MS = 250;

/** What a follower has appended from one leader and not synced yet. */
export class SyncBacklog {
  /** Notified when a sync ends. */
  readonly changed: Notifier;
  readonly #clock: Clock;
  /** Oldest first. */
  readonly #syncs = new Set<{ readonly startedMs: number }>();
  #sizeBytes = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.changed = new Notifier(clock);
  }

  /**
   * The follower must ask for no more records. One whose disk hangs so falls silent, and its leader drops it
   * from the ISR as soon as it would drop a dead one.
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
