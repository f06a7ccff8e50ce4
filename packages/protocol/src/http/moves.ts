// Moves of partitions between brokers, which Kafka calls reassignments, and the draining of a broker.

import * as Type from 'typebox';
import { boolean, closed, integer, nullable, optional, string, wholeNumber } from './fields.ts';

const TopicName = Type.String({ maxLength: 249 });
const PartitionName = { topic: TopicName, partition: wholeNumber() };
const ChosenMoves = optional(Type.Array(closed(PartitionName), { description: 'Default: every move.' }));
const Throttle = Type.Integer({
  minimum: 1,
  description: 'The most that a broker sends for these moves, and the most that it takes in.',
});

export const MoveOptions = closed({
  throttleBytesPerSecond: optional(Throttle),
  dryRun: optional(boolean('Work out the moves, and change nothing.')),
});
export type MoveOptions = Type.Static<typeof MoveOptions>;

export const Reassignment = closed({
  ...PartitionName,
  replicas: Type.Immutable(Type.Array(wholeNumber(), { description: 'The first is the preferred leader.' })),
});
export type Reassignment = Type.Static<typeof Reassignment>;

export const ReassignBody = closed({
  partitions: Type.Array(Reassignment, { minItems: 1 }),
  ...MoveOptions.properties,
});

export const ThrottleBody = closed({ throttleBytesPerSecond: Throttle, partitions: ChosenMoves });

export const CancelBody = closed({ partitions: ChosenMoves });

export const ReplicationFactorBody = closed({
  replicationFactor: Type.Integer({ minimum: 1 }),
  ...MoveOptions.properties,
});

const BalancedTopics = Type.Array(TopicName, { minItems: 1, description: 'Default: every topic.' });
const BalancedBrokers = Type.Array(wholeNumber(), {
  minItems: 1,
  description: 'The only brokers to use. Default: all that are not drained.',
});

export const BalanceRequest = closed({
  topics: optional(Type.Immutable(BalancedTopics)),
  brokers: optional(Type.Immutable(BalancedBrokers)),
  ...MoveOptions.properties,
});
export type BalanceRequest = Type.Static<typeof BalanceRequest>;

export const PlannedMove = Type.Object(
  { ...PartitionName, from: Type.Array(integer()), to: Type.Array(integer()) },
  { description: 'A move that a request started or changed or, in a dry run, would start or change.' },
);
export type PlannedMove = Type.Static<typeof PlannedMove>;

export const PlannedMoves = Type.Object(
  { moves: Type.Array(PlannedMove) },
  {
    description: 'The moves that the request planned. The cluster carries them out, unless it was a dry run.',
  },
);

export const MoveChanges = Type.Object(
  {
    adding: Type.Array(integer()),
    removing: Type.Array(integer()),
    target: Type.Array(integer(), { description: 'The replicas that the move will end with, in order.' }),
  },
  { description: 'While a partition moves, its `replicas` lists both the old and the new.' },
);
export type MoveChanges = Type.Static<typeof MoveChanges>;

export const MoveDescription = Type.Object({
  ...PartitionName,
  original: Type.Array(integer(), { description: 'The replicas before the move. Cancelling restores them.' }),
  ...MoveChanges.properties,
  phase: Type.Enum(['queued', 'copying', 'switching'], {
    description: '`switching` is the end, when the new replicas join the ISR and the old ones leave.',
  }),
  totalBytes: nullable(integer(), 'The sum over all added replicas. Null while no leader answers.'),
  copiedBytes: nullable(integer()),
  throttleBytesPerSecond: nullable(integer(), "Null when the brokers' own rates apply."),
  blocked: optional(string('Why the move cannot go on until a broker returns or an operator acts.')),
});
export type MoveDescription = Type.Static<typeof MoveDescription>;

export const MoveList = Type.Object(
  { moves: Type.Array(MoveDescription) },
  { description: 'The moves under way.' },
);

export const DrainDescription = Type.Object(
  {
    draining: boolean(),
    replicaCount: integer('The replicas that the broker holds or is about to. At 0 it can be removed.'),
  },
  { description: 'How far the drain of a broker has come.' },
);
export type DrainDescription = Type.Static<typeof DrainDescription>;
