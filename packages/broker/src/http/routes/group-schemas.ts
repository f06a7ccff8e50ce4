import * as Type from 'typebox';
import { MAX_NAME_LENGTH, MAX_WAIT_MS } from '../limits.ts';
import { TIME_FORMS } from '../records/iso-time.ts';
import { RecordOut, WantedFormat } from '../records/schemas.ts';
import { nullable } from '../schemas.ts';
import { ByteLimits, IsolationParameter } from './read-options.ts';

const CLOSED = { additionalProperties: false };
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

const Index = Type.Integer({ minimum: 0 });
const Count = nullable(Type.Integer());
const Cursor = Type.String({ description: "From the member's last poll, exactly as received." });
const Partition = Type.Object({ topic: Type.String(), partition: Index }, CLOSED);
const Offset = Type.Object(
  { ...Partition.properties, offset: Type.Integer({ minimum: 0, description: 'The next one to read.' }) },
  CLOSED,
);
const TopicId = Type.String({ description: 'A topic that is made anew has another id, and other offsets.' });
const OffsetWithTopicId = Type.Object({ ...Offset.properties, topicId: Type.Optional(TopicId) }, CLOSED);
const Rebalancing = Type.Boolean({ description: 'Partitions are moving, so poll again soon.' });

export const PollBody = Type.Object(
  {
    topics: Type.Array(Type.String(), { minItems: 1 }),
    cursor: Type.Optional(Cursor),
    from: Type.Optional(
      Type.Enum(['earliest', 'latest', 'none'], {
        default: POLL_DEFAULTS.from,
        description: 'Where the group starts a topic that it has never read.',
      }),
    ),
    strategy: Type.Optional(
      Type.Enum(['sticky', 'range', 'roundrobin'], { default: POLL_DEFAULTS.strategy }),
    ),
    autoCommit: Type.Optional(
      Type.Boolean({ default: POLL_DEFAULTS.autoCommit, description: 'Whether to commit the cursor.' }),
    ),
    readAhead: Type.Optional(
      Type.Boolean({
        default: false,
        description:
          "The cursor's records are not handled yet: commit nothing, give up no partition, and do not wait.",
      }),
    ),
    maxRecords: Type.Optional(Type.Integer({ minimum: 1, default: POLL_DEFAULTS.maxRecords })),
    ...ByteLimits.properties,
    waitMs: Type.Optional(Type.Integer({ minimum: 0, maximum: MAX_WAIT_MS, default: POLL_DEFAULTS.waitMs })),
    sessionTimeoutMs: Type.Optional(Type.Integer({ default: POLL_DEFAULTS.sessionTimeoutMs })),
    maxPollIntervalMs: Type.Optional(
      Type.Integer({ minimum: 1, maximum: MAX_TIMEOUT_MS, default: POLL_DEFAULTS.maxPollIntervalMs }),
    ),
    seek: Type.Optional(
      Type.Array(OffsetWithTopicId, { description: "Read these in place of the cursor's positions." }),
    ),
    paused: Type.Optional(
      Type.Array(Partition, { description: 'Keep these, and return none of their records.' }),
    ),
    clientId: Type.Optional(Type.String({ maxLength: MAX_NAME_LENGTH })),
    valueFormat: WantedFormat,
    isolation: IsolationParameter,
  },
  CLOSED,
);

export const PollReply = Type.Object({
  records: Type.Array(RecordOut),
  cursor: Type.String({ description: 'Send it with the next poll, once the records are handled.' }),
  assignment: Type.Array(Type.Object({ ...Partition.properties, topicId: TopicId })),
  rebalancing: Rebalancing,
  commitPending: Type.Optional(
    Type.Boolean({
      description: "The request's cursor is committed, but a coordinator's failover could still undo that.",
    }),
  ),
  skippedTo: Type.Optional(
    Type.Array(Offset, {
      description:
        "What to commit after a partition's last record, where transaction markers or aborted records follow it.",
    }),
  ),
  gaps: Type.Optional(
    Type.Array(Type.Object({ ...Partition.properties, fromOffset: Index, toOffset: Index }), {
      description: 'Positions that were no longer in the log, and where reading went on.',
    }),
  ),
  unavailable: Type.Optional(
    Type.Array(Type.Object({ ...Partition.properties, code: Type.String(), detail: Type.String() }), {
      description: 'Partitions that could not be read this time.',
    }),
  ),
});

export const CommitBody = Type.Object(
  {
    cursor: Cursor,
    offsets: Type.Optional(
      Type.Array(OffsetWithTopicId, { description: "Commit these in place of the cursor's positions." }),
    ),
  },
  CLOSED,
);

export const CommitReply = Type.Object(
  { refused: Type.Array(Type.Object({ ...Offset.properties, reason: Type.String() })) },
  { description: 'All is committed but what is listed.' },
);

export const HeartbeatBody = Type.Object({ cursor: Cursor }, CLOSED);
export const HeartbeatReply = Type.Object(
  { rebalancing: Rebalancing },
  { description: 'It is still a member.' },
);

export const LeaveQuery = Type.Object({
  cursor: Type.Optional(Cursor),
  commit: Type.Optional(
    Type.Enum(['true', 'false'], { default: 'true', description: 'Whether to commit the cursor.' }),
  ),
});

const Summary = Type.Object({
  name: Type.String(),
  state: Type.Enum(['Empty', 'PreparingRebalance', 'CompletingRebalance', 'Stable']),
  protocol: nullable(Type.Enum(['http', 'kafka'])),
  memberCount: Type.Integer(),
});

export const GroupList = Type.Object({ groups: Type.Array(Summary) }, { description: 'The groups.' });

export const Group = Type.Object(
  {
    ...Summary.properties,
    strategy: nullable(Type.String()),
    members: Type.Array(
      Type.Object({
        name: Type.String(),
        clientId: Type.String(),
        host: Type.String(),
        topics: Type.Array(Type.String()),
        assignment: Type.Array(Partition),
      }),
    ),
    offsets: Type.Array(
      Type.Object({
        ...Partition.properties,
        offset: Count,
        highWatermark: Count,
        lag: Count,
        unknownLagCause: Type.Optional(
          Type.Enum(['no-leader', 'no-commit', 'past-end'], { description: 'Why `lag` is null.' }),
        ),
        member: nullable(Type.String()),
      }),
    ),
  },
  { description: 'The group.' },
);

export const RESET_FORMS =
  '"earliest", "latest", an ISO 8601 time with a zone, an offset as a number, {"timestamp":…} or {"shiftBy":…}';

export const ResetBody = Type.Object(
  {
    topic: Type.String(),
    partitions: Type.Optional(Type.Array(Index, { minItems: 1, description: 'All of them if left out.' })),
    to: Type.Union(
      [
        Type.String(),
        Index,
        Type.Object(
          {
            timestamp: Type.Optional(
              Type.Union([Index, Type.String()], { description: `In ${TIME_FORMS}.` }),
            ),
            shiftBy: Type.Optional(Type.Integer()),
          },
          CLOSED,
        ),
      ],
      { description: `One of ${RESET_FORMS}.` },
    ),
    dryRun: Type.Optional(Type.Boolean({ default: false })),
  },
  CLOSED,
);

export const ResetReply = Type.Object({ offsets: Type.Array(Offset) }, { description: 'The new offsets.' });
