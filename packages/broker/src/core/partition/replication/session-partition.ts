import type { FetchedPartition, FetchPosition, SettledOffsets } from '@highwater/rpc';
import type { Leadership } from '../leader/leadership.ts';
import type { Replica } from '../replica.ts';
import type { Correction } from './log-comparison.ts';

type Mutable<Fields> = { -readonly [Name in keyof Fields]: Fields[Name] };
type Answer = Mutable<FetchedPartition>;

/** One partition of a session, from one of the follower's positions until its next. */
export interface SessionPartition {
  /** The follower's last position, updated with the progress that it has reported since. */
  readonly position: Mutable<FetchPosition>;
  /** Where the follower's log will end once it has appended all that was sent. */
  fetchOffset: number;
  /** The leadership that has compared the position with its log. */
  leadership: Leadership | undefined;
  correction: Correction | undefined;
  /** Nothing more is sent until the follower gives a new position. */
  needsNewPosition: boolean;
  toldOffsets: SettledOffsets | undefined;
  /** The follower's own throttle wants no records before this time. */
  readonly heldUntilMs: number;
}

/** A session's partition that this broker leads, in the leader epoch that the follower named. */
export interface ServedPartition {
  readonly partition: SessionPartition;
  readonly replica: Replica;
  readonly leadership: Leadership;
}

/** Builds the fields that every answer has. An unverified follower is told once that it has caught up. */
export function answerTo({ partition, replica, leadership }: ServedPartition): Answer {
  const { position } = partition;
  const { highWatermark, log } = leadership;
  const answer: Answer = {
    key: position.key,
    positionId: position.id,
    highWatermark,
    startOffset: log.startOffset,
  };
  const { announced } = replica.queueHold;
  if (partition.toldOffsets !== announced) answer.settledOffsets = announced;
  partition.toldOffsets = announced;
  if (position.unverified && !partition.correction && leadership.holdsAllCommitted(position)) {
    answer.caughtUp = true;
    position.unverified = undefined;
  }
  return answer;
}
