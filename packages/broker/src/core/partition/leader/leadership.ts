import type { PartitionState } from '@highwater/metadata';
import type { Isolation } from '@highwater/protocol';
import type { FetchPosition, FollowerReport, IsrProposal, PartitionRange } from '@highwater/rpc';
import { Notifier } from '@highwater/runtime';
import type { AbortedTransaction, Log, ReadRange } from '@highwater/storage';
import type { PartitionContext } from '../context.ts';
import { FollowerProgress } from './follower-progress.ts';
import { WriteWindow } from './write-window.ts';

/** What followers must be told. `records` causes a reply at once, while a high watermark waits for the next reply. */
export type FollowerNews = 'records' | 'high-watermark';

/** What a leadership needs from the replica that holds it. */
export interface LeaderHost {
  /** How far the leader's own log is durable. */
  durableOffset(): number;
  notifyFollowers(news: FollowerNews): void;
  /** `proposal` has been set, and must be sent to the controller. */
  onProposal(): void;
  /** An ISR that meets the minimum has matched the log that this leader began with, so that log is no old copy. */
  onIsrMatched(): void;
}

/**
 * The state of one partition during one leader epoch on this broker: the leader's half of Kafka's `Partition`.
 * The rules that change the state are beside this file, in `high-watermark.ts`, `isr-changes.ts` and `updates.ts`.
 */
export class Leadership {
  readonly context: PartitionContext;
  readonly host: LeaderHost;
  readonly log: Log;
  readonly epochStartOffset: number;
  readonly startedMs: number;
  /** By broker id. A broker that is copying the log for a move is included. */
  readonly followers = new Map<number, FollowerProgress>();
  /**
   * By the id of a queue's state topic, the offset below which that queue has settled every record, and has
   * replicated that. A queue is missing until its state has loaded.
   */
  readonly settledOffsets = new Map<string, number>();
  readonly writeWindow = new WriteWindow();
  /** Waiting writes and reads listen here. It is notified when a watermark, `state` or `ended` changes. */
  readonly changed: Notifier;
  state: PartitionState;
  /** Only `advanceHighWatermark` sets this. It stops when the leadership ends, whereas the log's own goes on. */
  highWatermark: number;
  ended = false;
  /** An ISR change whose outcome is not known yet. Only a newer partition state clears it. */
  proposal: IsrProposal | undefined;
  /** When this leader last offered its place to other replicas, or else when it began. */
  offeredPlaceMs: number;

  constructor(context: PartitionContext, host: LeaderHost, log: Log, state: PartitionState) {
    this.context = context;
    this.host = host;
    this.log = log;
    this.state = state;
    this.epochStartOffset = log.endOffset;
    this.highWatermark = log.highWatermark;
    this.startedMs = context.clock.monotonicMs();
    this.offeredPlaceMs = this.startedMs;
    this.changed = new Notifier(context.clock);
  }

  /** Whether nothing can be committed: the ISR is below the minimum, or too few brokers know of a new partition. */
  get cannotCommit(): boolean {
    return this.state.isr.length < this.state.min_isr || this.state.unannounced === true;
  }

  get lastStableOffset(): number {
    return Math.min(this.highWatermark, this.log.lastStableOffset);
  }

  /** Whether this leader's high watermark is known to be the highest that any reader has seen (KIP-207). */
  get knowsLatestOffset(): boolean {
    return this.highWatermark >= this.epochStartOffset && !this.mayBeReplaced;
  }

  /** Whether every follower in the ISR has been silent for so long that another leader may have been elected. */
  get mayBeReplaced(): boolean {
    const { clock, config } = this.context;
    const sinceMs =
      clock.monotonicMs() - config['broker.session.timeout.ms'] / 2 - config['replica.fetch.wait.max.ms'];
    let hasFollowers = false;
    for (const id of this.state.isr) {
      const progress = this.followers.get(id);
      if (progress && progress.lastHeardMs >= sinceMs) return false;
      hasFollowers ||= progress !== undefined;
    }
    return hasFollowers;
  }

  /** Where each leader epoch starts, up to that of the last unclean election. Undefined if there was none. */
  get epochStarts(): PartitionRange['epochStarts'] {
    const uncleanEpoch = this.state.unclean_epoch;
    return uncleanEpoch === undefined ? undefined : this.log.epochStartsUpTo(uncleanEpoch);
  }

  /** The offset at which a reader with this isolation must stop. */
  readableOffset(isolation: Isolation | undefined): number {
    return isolation === 'read_uncommitted' ? this.highWatermark : this.lastStableOffset;
  }

  /** Looks up the aborted transactions only for a reader that must leave them out. */
  async readBatches(
    range: ReadRange,
    isolation: Isolation | undefined,
  ): Promise<{ batches: Buffer; aborted: readonly AbortedTransaction[] }> {
    if (isolation !== 'read_uncommitted') return this.log.readWithAborted(range);
    return { batches: await this.log.read(range), aborted: [] };
  }

  /** A new leader's high watermark may be stale, so the follower must also have reached the epoch's start. */
  holdsAllCommitted(position: FetchPosition): boolean {
    return position.syncedOffset >= Math.max(this.highWatermark, this.epochStartOffset);
  }

  /** Begins to track the follower if it is new. */
  progressOf(follower: number): FollowerProgress {
    let progress = this.followers.get(follower);
    if (!progress) {
      progress = new FollowerProgress(this.context.clock.monotonicMs());
      this.followers.set(follower, progress);
    }
    return progress;
  }

  /** Stops counting the follower's last position, for the high watermark and for the ISR. */
  forgetFetch(follower: number): void {
    const progress = this.followers.get(follower);
    if (progress) progress.fetch = undefined;
  }

  describeFollowers(): FollowerReport[] {
    const nowMs = this.context.clock.monotonicMs();
    return Array.from(this.followers, ([broker, progress]) => ({
      broker,
      endOffset: progress.fetch?.position.endOffset ?? null,
      sinceCaughtUpMs: Math.round(nowMs - progress.refreshCaughtUpMs(this.state, this.log.endOffset)),
    }));
  }

  /** Wakes every waiting write and read. The writes that are not committed fail with an unknown outcome. */
  end(): void {
    this.ended = true;
    this.changed.notify();
  }
}
