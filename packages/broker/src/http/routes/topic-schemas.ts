import * as Type from 'typebox';
import { nullable } from '../schemas.ts';

const Count = Type.Optional(Type.Integer({ minimum: 1 }));
const Setting = Type.Union([Type.String(), Type.Number(), Type.Boolean()]);
export const BrokerIds = Type.Array(Type.Integer());
const OffsetIfKnown = nullable(Type.Integer());

export const NewTopicBody = Type.Object(
  {
    name: Type.String(),
    partitions: Count,
    replicationFactor: Count,
    config: Type.Optional(Type.Object({}, { additionalProperties: Setting })),
  },
  { additionalProperties: false },
);

export const TopicChangeBody = Type.Object(
  {
    partitions: Count,
    config: Type.Optional(
      Type.Object({}, { additionalProperties: nullable(Setting), description: 'Null resets a setting.' }),
    ),
    dryRun: Type.Optional(
      Type.Boolean({ description: 'Say which records would be removed, and change nothing.' }),
    ),
  },
  { additionalProperties: false },
);

export const TopicList = Type.Object(
  {
    topics: Type.Array(
      Type.Object({
        name: Type.String(),
        id: Type.String(),
        partitionCount: Type.Integer(),
        replicationFactor: Type.Integer(),
        underReplicated: Type.Integer({ description: 'How many partitions have a replica out of sync.' }),
        underMinIsr: Type.Integer({ description: 'How many have too few in sync for a write.' }),
        offline: Type.Integer({ description: 'How many have no leader.' }),
      }),
    ),
  },
  { description: 'The topics.' },
);

export const MoveChanges = {
  adding: BrokerIds,
  removing: BrokerIds,
  target: Type.Array(Type.Integer(), { description: 'The replicas that it will end with, in order.' }),
};

const Partition = Type.Object({
  partition: Type.Integer(),
  leader: nullable(Type.Integer()),
  leaderEpoch: Type.Integer(),
  replicas: BrokerIds,
  isr: BrokerIds,
  eligible: BrokerIds,
  minInsyncReplicas: Type.Integer(),
  startOffset: OffsetIfKnown,
  highWatermark: OffsetIfKnown,
  lastStableOffset: OffsetIfKnown,
  endOffset: OffsetIfKnown,
  replicaStates: Type.Array(
    Type.Object({
      broker: Type.Integer(),
      endOffset: OffsetIfKnown,
      inSync: Type.Boolean(),
      reason: Type.Optional(Type.String({ description: 'Why it is out of sync.' })),
    }),
  ),
  offline: Type.Optional(Type.Object({ waitingFor: BrokerIds, reason: Type.String() })),
  writesBlocked: Type.Optional(
    Type.String({ description: 'Present while writes wait for a broker that is down and still in the ISR.' }),
  ),
  uncleanLeaderEpoch: Type.Optional(Type.Integer()),
  move: Type.Optional(
    Type.Object(MoveChanges, { description: 'While it moves, `replicas` lists the old and the new.' }),
  ),
});

export const Topic = Type.Object(
  {
    name: Type.String(),
    id: Type.String(),
    config: Type.Object(
      {},
      { additionalProperties: Type.String(), description: 'The settings it overrides.' },
    ),
    partitions: Type.Array(Partition),
  },
  { description: 'The topic.' },
);

const Removal = {
  records: Type.Integer({ description: 'How many are sure to go.' }),
  bytes: Type.Integer({ description: 'Their size on one replica.' }),
  maxRecords: nullable(Type.Integer({ description: 'The most that may go. Null if that is unknown.' })),
  maxBytes: nullable(Type.Integer()),
  keylessRecords: Type.Integer({
    description: 'How many were found that compaction keeps for having no key.',
  }),
};

const TopicChangePreview = Type.Object(
  {
    dryRun: Type.Literal(true),
    name: Type.String(),
    total: Type.Object(Removal),
    partitions: Type.Array(
      Type.Object({
        partition: Type.Integer(),
        ...Removal,
        unknown: Type.Optional(Type.String({ description: 'Why it could not be counted.' })),
      }),
    ),
  },
  { description: 'What the change would remove.' },
);

export const TopicOrPreview = Type.Union([Topic, TopicChangePreview], {
  description: 'The topic or, after a dry run, what the change would remove.',
});

export const WriteTarget = Type.Object(
  { topicId: Type.String(), partitionCount: Type.Integer(), maxMessageBytes: Type.Integer() },
  { description: 'The topic as it is now.' },
);
