// Consumer groups as an operator sees them: their descriptions, and resets of their offsets.

import * as Type from 'typebox';
import { TIME_FORMS } from './constants.ts';
import { closed, integer, nullable, optional, string, wholeNumber } from './fields.ts';
import { PartitionOffset, TopicPartition } from './partitions.ts';

export const GroupState = Type.Enum(['Empty', 'PreparingRebalance', 'CompletingRebalance', 'Stable']);
export type GroupState = Type.Static<typeof GroupState>;

export const GroupSummary = Type.Object({
  name: string(),
  state: GroupState,
  protocol: nullable(Type.Enum(['http', 'kafka']), 'How the members connect, or null when there are none.'),
  memberCount: integer(),
});
export type GroupSummary = Type.Static<typeof GroupSummary>;

export const GroupList = Type.Object({ groups: Type.Array(GroupSummary) }, { description: 'The groups.' });

export const MemberDescription = Type.Object({
  name: string(),
  clientId: string(),
  host: string(),
  topics: Type.Array(string()),
  assignment: Type.Array(TopicPartition),
});
export type MemberDescription = Type.Static<typeof MemberDescription>;

export const UnknownLagCause = Type.Enum(['no-leader', 'no-commit', 'past-end']);
export type UnknownLagCause = Type.Static<typeof UnknownLagCause>;

export const GroupOffset = Type.Object({
  ...TopicPartition.properties,
  offset: nullable(integer(), 'Null for a partition with no commit yet.'),
  highWatermark: nullable(integer(), "Null while the partition's leader does not answer."),
  lag: nullable(integer(), 'Null when the lag is unknown, and `unknownLagCause` then says why.'),
  unknownLagCause: optional(UnknownLagCause),
  member: nullable(string(), 'The member that reads the partition now.'),
});
export type GroupOffset = Type.Static<typeof GroupOffset>;

export const GroupDescription = Type.Object(
  {
    ...GroupSummary.properties,
    strategy: nullable(string()),
    members: Type.Array(MemberDescription),
    offsets: Type.Array(GroupOffset),
  },
  { description: 'The group.' },
);
export type GroupDescription = Type.Static<typeof GroupDescription>;

export const RESET_FORMS =
  '"earliest", "latest", an ISO 8601 time with a zone, an offset as a number, {"timestamp":…} or {"shiftBy":…}';

const TimeOrShift = closed({
  timestamp: optional(Type.Union([wholeNumber(), string()], { description: `In ${TIME_FORMS}.` })),
  shiftBy: optional(integer()),
});
const ResetPartitions = Type.Array(wholeNumber(), { minItems: 1, description: 'Default: every partition.' });

export const ResetBody = closed({
  topic: string(),
  partitions: optional(Type.Immutable(ResetPartitions)),
  to: Type.Union([string(), wholeNumber(), TimeOrShift], { description: `One of ${RESET_FORMS}.` }),
  dryRun: optional(
    Type.Boolean({ default: false, description: 'Work out the offsets, and change nothing.' }),
  ),
});
export type ResetBody = Type.Static<typeof ResetBody>;

export const ResetReply = Type.Object(
  { offsets: Type.Array(PartitionOffset) },
  { description: 'The new offsets.' },
);
export type ResetReply = Type.Static<typeof ResetReply>;
