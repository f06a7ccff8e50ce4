import { HighwaterError } from '@highwater/protocol';
import type { PartitionKey } from '@highwater/rpc';
import type { PartitionContext } from '../context.ts';
import type { Replica } from '../replica.ts';
import type { CopyThrottle } from './copy-throttle.ts';
import { type FollowerHost, FollowerSession } from './follower-session.ts';
import { SyncBacklog } from './sync-backlog.ts';

const RETRY_DELAY_MS = 100;

/**
 * The follower's end of replication, like Kafka's `ReplicaFetcherThread`. It keeps one session open with one leader,
 * for all the partitions that this broker follows there, and begins a new session when that one fails.
 */
export class ReplicaFetcher {
  readonly #context: PartitionContext;
  readonly #leader: number;
  readonly #nextSession: () => number;
  readonly #sessionHost: FollowerHost;
  readonly #replicas = new Map<PartitionKey, Replica>();
  #running = false;
  #session: FollowerSession | undefined;
  /**
   * The session is aborted when the leader restarts or leads nothing more for this broker, since a frozen leader would
   * never close it.
   */
  #connection: { readonly incarnation: string; readonly abort: AbortController } | undefined;

  constructor(context: PartitionContext, leader: number, nextSession: () => number, throttle: CopyThrottle) {
    this.#context = context;
    this.#leader = leader;
    this.#nextSession = nextSession;
    this.#sessionHost = { context, throttle, backlog: new SyncBacklog(context.clock) };
  }

  /** Starts to fetch for the replica, or tells the leader what has changed about it. */
  follow(replica: Replica): void {
    this.#replicas.set(replica.key, replica);
    if (
      this.#context.metadata.image.brokers.get(this.#leader)?.incarnation !== this.#connection?.incarnation
    ) {
      this.#connection?.abort.abort();
    }
    this.#session?.follow(replica);
    if (this.#running) return;
    this.#running = true;
    this.#context.clock.defer(() => this.#run().catch(this.#context.fail));
  }

  unfollow(replica: Replica): void {
    if (!this.#replicas.delete(replica.key)) return;
    this.#session?.unfollow(replica);
    if (this.#replicas.size === 0) this.#connection?.abort.abort();
  }

  async #run(): Promise<void> {
    while (this.#replicas.size > 0) {
      const leader = this.#context.metadata.image.brokers.get(this.#leader);
      const abort = new AbortController();
      try {
        if (!leader) throw new HighwaterError('BROKER_NOT_AVAILABLE', 'The leader is not registered.');
        this.#connection = { incarnation: leader.incarnation, abort };
        await this.#runSession(leader.address, abort.signal);
      } catch (error) {
        if (!(error instanceof HighwaterError)) throw error;
        this.#context.logger.debug({ leader: this.#leader, cause: error.message }, 'replica fetch failed');
        await this.#context.metadata.changed.wait(RETRY_DELAY_MS, abort.signal);
      }
    }
    this.#running = false;
  }

  async #runSession(address: string, signal: AbortSignal): Promise<void> {
    const { backlog } = this.#sessionHost;
    // A new session would let the leader send more records, so it waits until the backlog has room.
    if (backlog.isFull) return backlog.changed.wait(RETRY_DELAY_MS, signal);
    const session = new FollowerSession(this.#sessionHost, address, this.#nextSession());
    this.#session = session;
    for (const replica of this.#replicas.values()) session.follow(replica);
    try {
      await session.run(signal);
    } finally {
      this.#session = undefined;
    }
  }
}
