// The requests of a group's HTTP member: poll, commit, heartbeat and leave.

import * as Type from 'typebox';
import { MAX_NAME_LENGTH, MAX_WAIT_MS } from './constants.ts';
import { boolean, closed, optional, string } from './fields.ts';
import {
  OffsetGap,
  OffsetWithTopicId,
  PartitionOffset,
  TopicId,
  TopicPartition,
  UnavailablePartition,
} from './partitions.ts';
import { ByteLimits, Isolation, WantedFormat } from './reads.ts';
import { RecordOut } from './records.ts';

/** The longest delay that a timer takes. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export const POLL_DEFAULTS = {
  from: 'earliest',
  strategy: 'sticky',
  autoCommit: true,
  maxRecords: 500,
  waitMs: 5000,
  sessionTimeoutMs: 45_000,
  maxPollIntervalMs: 300_000,
  clientId: '',
} as const;

const Cursor = string("From the member's last poll, exactly as received.");
const Rebalancing = boolean('Partitions are moving, so poll again soon.');

export const StartFrom = Type.Enum(['earliest', 'latest', 'none'], {
  default: POLL_DEFAULTS.from,
  description: 'Where a group starts a topic that it has never read. `none` refuses.',
});
export type StartFrom = Type.Static<typeof StartFrom>;

export const AssignmentStrategy = Type.Enum(['sticky', 'range', 'roundrobin'], {
  default: POLL_DEFAULTS.strategy,
});
export type AssignmentStrategy = Type.Static<typeof AssignmentStrategy>;

const ReadAhead = Type.Boolean({
  default: false,
  description:
    "The cursor's records are not handled yet: commit nothing, give up no partition, and do not wait.",
});

export const PollBody = closed({
  topics: Type.Array(string(), { minItems: 1 }),
  cursor: optional(Cursor),
  from: optional(StartFrom),
  strategy: optional(AssignmentStrategy),
  autoCommit: optional(
    Type.Boolean({ default: POLL_DEFAULTS.autoCommit, description: 'Commit the cursor.' }),
  ),
  readAhead: optional(ReadAhead),
  maxRecords: optional(Type.Integer({ minimum: 1, default: POLL_DEFAULTS.maxRecords })),
  ...ByteLimits.properties,
  waitMs: optional(Type.Integer({ minimum: 0, maximum: MAX_WAIT_MS, default: POLL_DEFAULTS.waitMs })),
  sessionTimeoutMs: optional(Type.Integer({ default: POLL_DEFAULTS.sessionTimeoutMs })),
  maxPollIntervalMs: optional(
    Type.Integer({ minimum: 1, maximum: MAX_TIMEOUT_MS, default: POLL_DEFAULTS.maxPollIntervalMs }),
  ),
  seek: optional(Type.Array(OffsetWithTopicId, { description: "These replace the cursor's positions." })),
  paused: optional(Type.Array(TopicPartition, { description: 'Keep these, and return no records of them.' })),
  clientId: optional(Type.String({ maxLength: MAX_NAME_LENGTH })),
  valueFormat: optional(WantedFormat),
  isolation: optional(Isolation),
});

export const AssignedPartition = Type.Object({ ...TopicPartition.properties, topicId: TopicId });
export type AssignedPartition = Type.Static<typeof AssignedPartition>;

const SkippedTo = Type.Array(PartitionOffset, {
  description:
    "What to commit after a partition's last record, where transaction markers or aborted records follow it.",
});

export const PollReply = Type.Object({
  records: Type.Array(RecordOut),
  cursor: string('Send it with the next poll, once the records are handled.'),
  assignment: Type.Array(AssignedPartition),
  rebalancing: Rebalancing,
  commitPending: optional(boolean("The cursor is committed, but a coordinator's failover could undo that.")),
  skippedTo: optional(SkippedTo),
  gaps: optional(Type.Array(OffsetGap, { description: 'Positions that were no longer in the log.' })),
  unavailable: optional(Type.Array(UnavailablePartition, { description: 'Not readable in this poll.' })),
});
export type PollReply = Type.Static<typeof PollReply>;

export const CommitBody = closed({
  cursor: Cursor,
  offsets: optional(Type.Array(OffsetWithTopicId, { description: "These replace the cursor's positions." })),
});

export const RefusedOffset = Type.Object({ ...PartitionOffset.properties, reason: string() });
export type RefusedOffset = Type.Static<typeof RefusedOffset>;

export const CommitReply = Type.Object(
  { refused: Type.Array(RefusedOffset) },
  { description: 'Every offset is committed, except those that are listed.' },
);
export type CommitReply = Type.Static<typeof CommitReply>;

export const HeartbeatBody = closed({ cursor: Cursor });

export const HeartbeatReply = Type.Object({ rebalancing: Rebalancing }, { description: 'Still a member.' });
export type HeartbeatReply = Type.Static<typeof HeartbeatReply>;

export const LeaveQuery = Type.Object({
  cursor: optional(Cursor),
  commit: optional(Type.Enum(['true', 'false'], { default: 'true', description: 'Commit the cursor.' })),
});
