import { HighwaterError } from '@highwater/protocol';
import type { PartitionKey } from '@highwater/rpc';
import type { BrokerContext } from '../../context.ts';
import type { LocalMetadata } from '../../membership/local-metadata.ts';
import type { CopyThrottle } from '../copy-throttle.ts';
import type { Replica } from '../replica.ts';
import { FollowerSession } from './follower-session.ts';
import { SyncBacklog } from './sync-backlog.ts';

const RETRY_DELAY_MS = 100;

/** The follower's end of replication: keeps a session with one leader, for every partition that it has for this broker. */
export class Fetcher {
  readonly #context: BrokerContext;
  readonly #metadata: LocalMetadata;
  readonly #leader: number;
  readonly #nextSession: () => number;
  readonly #throttle: CopyThrottle;
  readonly #backlog: SyncBacklog;
  readonly #replicas = new Map<PartitionKey, Replica>();
  #running = false;
  #session: FollowerSession | undefined;
  /** Aborts when the leader restarts or has nothing more for this broker, as a frozen one would not reply. */
  #connection: { readonly incarnation: string; readonly abort: AbortController } | undefined;

  constructor(
    context: BrokerContext,
    metadata: LocalMetadata,
    leader: number,
    nextSession: () => number,
    throttle: CopyThrottle,
  ) {
    this.#context = context;
    this.#metadata = metadata;
    this.#leader = leader;
    this.#nextSession = nextSession;
    this.#throttle = throttle;
    this.#backlog = new SyncBacklog(context.clock);
  }

  /** Starts to follow the replica, or tells the leader what changed about it. */
  follow(replica: Replica): void {
    this.#replicas.set(replica.key, replica);
    if (this.#metadata.image.brokers.get(this.#leader)?.incarnation !== this.#connection?.incarnation) {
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
      const leader = this.#metadata.image.brokers.get(this.#leader);
      const abort = new AbortController();
      try {
        if (!leader) throw new HighwaterError('BROKER_NOT_AVAILABLE', 'The leader is not registered.');
        this.#connection = { incarnation: leader.incarnation, abort };
        await this.#runSession(leader.address, abort.signal);
      } catch (error) {
        if (!(error instanceof HighwaterError)) throw error;
        this.#context.logger.debug({ leader: this.#leader, cause: error.message }, 'replica fetch failed');
        await this.#metadata.changed.wait(RETRY_DELAY_MS, abort.signal);
      }
    }
    this.#running = false;
  }

  async #runSession(address: string, signal: AbortSignal): Promise<void> {
    // A new session would let the leader send more.
    if (this.#backlog.isFull) return this.#backlog.changed.wait(RETRY_DELAY_MS, signal);
    const host = { context: this.#context, throttle: this.#throttle, backlog: this.#backlog };
    const session = new FollowerSession(host, address, this.#nextSession());
    this.#session = session;
    for (const replica of this.#replicas.values()) session.follow(replica);
    try {
      await session.run(signal);
    } finally {
      this.#session = undefined;
    }
  }
}
