import { compareStamps, type PartitionState } from '@highwater/metadata';
import type { FetchPosition } from '@highwater/rpc';
import { PastEnds } from './past-ends.ts';

/** A follower's fetch session. Any request in it shows the follower alive, even for partitions that it omits. */
export interface FollowerContact {
  readonly follower: number;
  readonly incarnation: string;
  readonly lastSeenMs: number;
  readonly sentReplies: number;
  readonly acknowledgedReplies: number;
}

/** What a leader knows of one follower of one partition. Kafka's counterpart is `kafka.cluster.Replica`. */
export class FollowerProgress {
  /** The follower's latest position. Undefined until its log is known to be a prefix of the leader's. */
  fetch: { readonly contact: FollowerContact; readonly position: FetchPosition } | undefined;
  /** The last time at which the follower had synced all that the leader had. */
  caughtUpMs: number;
  #previousFetchMs: number;
  readonly #pastEnds = new PastEnds();

  constructor(nowMs: number) {
    this.caughtUpMs = nowMs;
    this.#previousFetchMs = nowMs;
  }

  get lastHeardMs(): number {
    return this.fetch?.contact.lastSeenMs ?? this.#previousFetchMs;
  }

  /**
   * The follower's position, if the follower has this very partition state on its disk. No other position counts.
   * Records are thus committed only under a state that the whole ISR would remember if the metadata store forgot it.
   */
  positionUnder(state: PartitionState): FetchPosition | undefined {
    const position = this.fetch?.position;
    return position && compareStamps(position.stamp, state) === 0 ? position : undefined;
  }

  /** Works out from the position in `fetch`, which has just arrived, when the follower was last caught up. */
  measureLag(state: PartitionState, leaderEndOffset: number, nowMs: number, lagLimitMs: number): void {
    const position = this.positionUnder(state);
    if (position) {
      // Under steady writes a follower is never at the very end, so reaching an earlier end also counts.
      const reachedMs = this.#pastEnds.takeReached(position.syncedOffset);
      const isAtEnd = position.syncedOffset >= leaderEndOffset;
      this.caughtUpMs = isAtEnd ? nowMs : Math.max(this.caughtUpMs, reachedMs);
    }
    this.#previousFetchMs = nowMs;
    this.#pastEnds.note(leaderEndOffset, nowMs, lagLimitMs);
  }

  /** Updates and returns `caughtUpMs`. Fetches omit an idle partition, so any fetch shows that one still caught up. */
  refreshCaughtUpMs(state: PartitionState, leaderEndOffset: number): number {
    const position = this.positionUnder(state);
    if (position && position.syncedOffset >= leaderEndOffset)
      this.caughtUpMs = Math.max(this.caughtUpMs, this.lastHeardMs);
    return this.caughtUpMs;
  }
}
