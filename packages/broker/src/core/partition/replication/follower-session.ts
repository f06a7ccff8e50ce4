import { HighwaterError } from '@highwater/protocol';
import {
  type Channel,
  FETCH_WINDOW,
  type FetchPosition,
  type FetchProgress,
  type FetchSessionParams,
  type PartitionKey,
  ReplicaFetch,
  type ReplicaFetchReply,
  type ReplicaFetchRequest,
} from '@highwater/rpc';
import { Notifier } from '@highwater/runtime';
import type { Log } from '@highwater/storage';
import type { BrokerContext } from '../../context.ts';
import type { Replica } from '../replica.ts';
import { applyFetched, committedIn } from './apply-fetched.ts';
import type { CopyThrottle } from './copy-throttle.ts';
import type { SyncBacklog } from './sync-backlog.ts';

const REPLY_TIMEOUT_MS = 5000;
const NO_BYTES = Buffer.alloc(0);

export interface FollowerHost {
  readonly context: BrokerContext;
  readonly throttle: CopyThrottle;
  readonly backlog: SyncBacklog;
}

/**
 * The follower's end of one fetch session. It appends the leader's replies as they come, without waiting for a sync,
 * and reports each sync when it ends.
 */
export class FollowerSession {
  readonly #host: FollowerHost;
  readonly #params: FetchSessionParams;
  readonly #channel: Channel<ReplicaFetchRequest>;
  readonly #closed: Notifier;
  readonly #replicas = new Map<PartitionKey, Replica>();
  /** The id of the position that the leader has for each replica, for as long as that position is valid. */
  readonly #positionIds = new Map<Replica, number>();
  /** The replicas that need a new position. */
  readonly #changed = new Set<Replica>();
  /** The replicas that have synced further since their last report. */
  readonly #progressed = new Set<Replica>();
  readonly #forgotten = new Set<PartitionKey>();
  #positionCount = 0;
  #hasBegun = false;
  #receivedReplies = 0;
  #acknowledgedReplies = 0;
  #isSendDue = false;
  /** The time since which the follower has been waiting for a reply. */
  #waitingSinceMs: number;
  #closedBy: { readonly cause: unknown } | undefined;

  constructor(host: FollowerHost, address: string, session: number) {
    const { clock, config, transport, brokerId, incarnation } = host.context;
    this.#host = host;
    this.#params = {
      follower: brokerId,
      incarnation,
      session,
      // Each fetch is also a sign of life, so several must fit in the time that a follower may lag.
      waitMs: Math.min(config['replica.fetch.wait.max.ms'], config['replica.lag.time.max.ms'] / 4),
      partitionMaxBytes: config['replica.fetch.max.bytes'],
      maxBytes: config['replica.fetch.response.max.bytes'],
    };
    this.#closed = new Notifier(clock);
    this.#waitingSinceMs = clock.monotonicMs();
    this.#channel = transport.open(address, ReplicaFetch, {
      onMessage: (reply, payload) => this.#receive(reply, payload),
      onClose: (cause) => {
        this.#closedBy = { cause };
        this.#closed.notify();
      },
    });
  }

  /** Resolves when the signal aborts. Rejects when the channel closes or the leader falls silent. */
  async run(signal: AbortSignal): Promise<void> {
    const { context, backlog } = this.#host;
    const stopListening = backlog.changed.listen(() => this.#sendSoon());
    try {
      while (!signal.aborted) {
        if (this.#closedBy) throw this.#closedBy.cause;
        const leftMs =
          this.#waitingSinceMs + this.#params.waitMs + REPLY_TIMEOUT_MS - context.clock.monotonicMs();
        if (leftMs <= 0) throw new HighwaterError('REQUEST_TIMED_OUT', 'The leader did not reply in time.');
        await this.#closed.wait(leftMs, signal);
      }
    } finally {
      stopListening();
      this.#channel.close();
    }
  }

  /** Gives the leader a new position. Replies to the earlier one are ignored from now on. */
  follow(replica: Replica): void {
    this.#replicas.set(replica.key, replica);
    this.#positionIds.delete(replica);
    this.#forgotten.delete(replica.key);
    this.#changed.add(replica);
    this.#sendSoon();
  }

  unfollow(replica: Replica): void {
    this.#replicas.delete(replica.key);
    this.#positionIds.delete(replica);
    this.#changed.delete(replica);
    this.#forgotten.add(replica.key);
  }

  #receive({ partitions }: ReplicaFetchReply, payload: Buffer): void {
    const { context, throttle } = this.#host;
    const appended: Replica[] = [];
    let at = 0;
    for (const fetched of partitions) {
      const { key, positionId, sizeBytes = 0, fetchOffset } = fetched;
      at += sizeBytes;
      const replica = this.#replicas.get(key);
      if (!replica || this.#positionIds.get(replica) !== positionId) continue;
      const isThrottled = fetchOffset !== undefined && throttle.appliesTo(replica, context.brokerId);
      if (isThrottled) throttle.charge(replica, sizeBytes);
      const bytes = sizeBytes === 0 ? NO_BYTES : payload.subarray(at - sizeBytes, at);
      const change = applyFetched(context, replica, fetched, bytes);
      if (change || isThrottled) this.#followAfter(replica, change);
      else if (sizeBytes > 0) appended.push(replica);
    }
    this.#receivedReplies++;
    this.#waitingSinceMs = context.clock.monotonicMs();
    const isSyncing = this.#reportWhenDurable(appended, payload.length);
    // The report of the sync acknowledges the reply as well, so a fetch before it is needed only to keep records coming.
    if (!isSyncing || this.#receivedReplies - this.#acknowledgedReplies >= FETCH_WINDOW) this.#sendSoon();
  }

  #followAfter(replica: Replica, change: Promise<void> | undefined): void {
    this.#positionIds.delete(replica);
    void Promise.resolve(change).then(() => {
      if (this.#replicas.get(replica.key) === replica && !this.#positionIds.has(replica))
        this.follow(replica);
    });
  }

  /**
   * Queues each replica's progress report for when its log is durable. Returns true if every report has to wait for a
   * sync.
   */
  #reportWhenDurable(replicas: readonly Replica[], sizeBytes: number): boolean {
    const unsynced: Replica[] = [];
    for (const replica of replicas) {
      if (replica.isDurable) this.#progressed.add(replica);
      else unsynced.push(replica);
    }
    if (unsynced.length === 0) return false;
    void this.#host.backlog.sync(unsynced, sizeBytes).then(() => {
      for (const replica of unsynced) this.#progressed.add(replica);
      this.#sendSoon();
    });
    return this.#progressed.size === 0;
  }

  #sendSoon(): void {
    if (this.#isSendDue) return;
    this.#isSendDue = true;
    this.#host.context.clock.defer(this.#send);
  }

  readonly #send = (): void => {
    this.#isSendDue = false;
    if (this.#closedBy) return;
    const progress: FetchProgress[] = [];
    for (const replica of this.#progressed) {
      if (!this.#positionIds.has(replica)) continue;
      const { lastEpoch, endOffset } = replica.storage.log as Log;
      progress.push([replica.key, lastEpoch, endOffset, replica.storage.durableOffset]);
    }
    this.#progressed.clear();
    const changed = [...this.#changed];
    const { isFull } = this.#host.backlog;
    const acknowledged = isFull ? this.#acknowledgedReplies : this.#receivedReplies;
    if (acknowledged > this.#acknowledgedReplies)
      this.#waitingSinceMs = this.#host.context.clock.monotonicMs();
    else if (progress.length === 0 && (isFull || changed.length === 0)) return;
    this.#channel.send({
      params: this.#hasBegun ? undefined : this.#params,
      acknowledged,
      positions: changed.map((replica) => this.#newPosition(replica)),
      progress,
      forgotten: [...this.#forgotten],
    });
    this.#hasBegun = true;
    this.#acknowledgedReplies = acknowledged;
    if (changed.length > 0) this.#changed.clear();
    if (this.#forgotten.size > 0) this.#forgotten.clear();
    this.#reportWhenDurable(
      changed.filter((replica) => !replica.isDurable),
      0,
    );
  };

  #newPosition(replica: Replica): FetchPosition {
    const { context, throttle } = this.#host;
    const { key, state, storage } = replica;
    const log = storage.log as Log;
    const isThrottled = throttle.appliesTo(replica, context.brokerId);
    this.#positionIds.set(replica, ++this.#positionCount);
    return {
      key,
      id: this.#positionCount,
      leaderEpoch: state.leader_epoch,
      stamp: { generation: state.generation, version: state.version },
      lastEpoch: log.lastEpoch,
      startOffset: log.startOffset,
      endOffset: log.endOffset,
      syncedOffset: storage.durableOffset,
      tombstoneHorizon: log.tombstoneHorizon,
      committed: committedIn(log),
      isIncomplete: storage.mayBeIncomplete || undefined,
      onNewDisk: replica.isOnNewDisk || undefined,
      unverified: !storage.isVerified || undefined,
      diskFull: replica.lacksRoomToFollow || undefined,
      copyDelayMs: isThrottled ? throttle.delayMs(replica) : undefined,
      copyBytes: isThrottled ? throttle.burstBytes(replica) : undefined,
    };
  }
}
