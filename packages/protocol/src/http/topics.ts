// Topics: creating, describing and changing them, and electing their partitions' leaders.

import * as Type from 'typebox';
import { boolean, closed, integer, mapOf, nullable, optional, string, wholeNumber } from './fields.ts';
import { MoveChanges } from './moves.ts';

const Count = optional(Type.Integer({ minimum: 1 }));
const Setting = Type.Union([Type.String(), Type.Number(), Type.Boolean()]);
const BrokerIds = Type.Array(integer());
const LeaderOffset = nullable(integer(), 'Null while no leader answers.');

export const NewTopicBody = closed({
  name: string(),
  partitions: Count,
  replicationFactor: Count,
  config: optional(mapOf(Setting)),
});
export type NewTopicBody = Type.Static<typeof NewTopicBody>;

export const TopicChangeBody = closed({
  partitions: optional(Type.Integer({ minimum: 1, description: 'The new total, which can only grow.' })),
  config: optional(mapOf(nullable(Setting), 'Null resets a setting. Settings that are not named stay.')),
  dryRun: optional(boolean('Say which records would be removed, and change nothing.')),
});
export type TopicChangeBody = Type.Static<typeof TopicChangeBody>;

const PARTITION_COUNTS = {
  underReplicated: integer('How many partitions have a replica out of sync.'),
  underMinIsr: integer('How many partitions have too few replicas in sync for a write.'),
  offline: integer('How many partitions have no leader.'),
};

export const TopicSummary = Type.Object({
  name: string(),
  id: string(),
  partitionCount: integer(),
  replicationFactor: integer(),
  ...PARTITION_COUNTS,
  unhealthyStateTopics: optional(
    Type.Array(Type.Object({ name: string(), ...PARTITION_COUNTS }), {
      description:
        "The internal topics that hold queues' state for this topic, and have an unhealthy partition.",
    }),
  ),
});
export type TopicSummary = Type.Static<typeof TopicSummary>;

export const TopicList = Type.Object({ topics: Type.Array(TopicSummary) }, { description: 'The topics.' });

export const ReplicaDescription = Type.Object({
  broker: integer(),
  endOffset: nullable(integer(), 'Null when the leader has not heard from the replica.'),
  inSync: boolean(),
  reason: optional(string('Why the replica is out of sync.')),
});
export type ReplicaDescription = Type.Static<typeof ReplicaDescription>;

const Offline = Type.Object(
  { waitingFor: BrokerIds, reason: string() },
  { description: 'While the partition has no working leader: the brokers that it waits for, and why.' },
);

export const PartitionDescription = Type.Object({
  partition: integer(),
  leader: nullable(integer()),
  leaderEpoch: integer(),
  replicas: BrokerIds,
  isr: BrokerIds,
  eligible: Type.Array(integer(), { description: 'Out of the ISR, yet sure to hold all committed records.' }),
  minInsyncReplicas: integer(),
  startOffset: LeaderOffset,
  highWatermark: LeaderOffset,
  lastStableOffset: LeaderOffset,
  endOffset: LeaderOffset,
  replicaStates: Type.Array(ReplicaDescription),
  offline: optional(Offline),
  writesBlocked: optional(string('Why writes with acks=all wait: a broker is down, and still in the ISR.')),
  uncleanLeaderEpoch: optional(integer('The last epoch whose leader may have lacked committed records.')),
  move: optional(MoveChanges),
});
export type PartitionDescription = Type.Static<typeof PartitionDescription>;

export const TopicDescription = Type.Object(
  {
    name: string(),
    id: string(),
    config: mapOf(string(), 'The settings that this topic overrides.'),
    partitions: Type.Array(PartitionDescription),
  },
  { description: 'The topic.' },
);
export type TopicDescription = Type.Static<typeof TopicDescription>;

export const Removal = Type.Object({
  records: integer('How many records the change of settings is sure to remove.'),
  bytes: integer('The size of those records on one replica.'),
  maxRecords: nullable(
    integer(),
    'The most that may go. Higher when more would go soon or a log is too large to read whole, and null when a leader gave no answer.',
  ),
  maxBytes: nullable(integer()),
  keylessRecords: integer('Records found with no key. A compacted topic keeps them, but refuses new ones.'),
});
export type Removal = Type.Static<typeof Removal>;

export const PartitionRemoval = Type.Object({
  partition: integer(),
  ...Removal.properties,
  unknown: optional(string('Why the partition could not be counted.')),
});
export type PartitionRemoval = Type.Static<typeof PartitionRemoval>;

export const TopicChangePreview = Type.Object(
  { dryRun: Type.Literal(true), name: string(), total: Removal, partitions: Type.Array(PartitionRemoval) },
  { description: 'What a change of settings would remove.' },
);
export type TopicChangePreview = Type.Static<typeof TopicChangePreview>;

export const TopicOrPreview = Type.Union([TopicDescription, TopicChangePreview], {
  description: 'The topic or, after a dry run, what the change would remove.',
});

export const ElectionType = Type.Enum(['preferred', 'unclean'], {
  description:
    '`unclean` gives a partition with no leader to the best running replica, and can lose records.',
});
export type ElectionType = Type.Static<typeof ElectionType>;

export const ElectionRequest = closed({
  type: ElectionType,
  dryRun: optional(boolean('Work out the result, and change nothing.')),
  leader: optional(wholeNumber('Refuse if any other broker would be elected.')),
});
export type ElectionRequest = Type.Static<typeof ElectionRequest>;

export const PossibleLoss = Type.Object(
  {
    abandoned: Type.Array(integer(), { description: 'The brokers that the partition stops waiting for.' }),
    fromOffset: integer("Where the new leader's log ends. Acknowledged records from here on are lost."),
  },
  { description: 'Present when the leader is not sure to hold every acknowledged record.' },
);
export type PossibleLoss = Type.Static<typeof PossibleLoss>;

export const ElectionResult = Type.Object(
  {
    needed: boolean('False if the partition already had such a leader.'),
    leader: integer(),
    loss: optional(PossibleLoss),
  },
  { description: 'Who leads, or would lead, and what that may cost.' },
);
export type ElectionResult = Type.Static<typeof ElectionResult>;
