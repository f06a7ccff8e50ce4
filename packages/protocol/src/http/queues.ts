// Queues: their settings, and the requests of their workers.

import * as Type from 'typebox';
import { MAX_WAIT_MS, QUEUE_LIMITS, RECEIVE_DEFAULTS, TIME_FORMS } from './constants.ts';
import { boolean, closed, integer, nullable, optional, string, wholeNumber } from './fields.ts';
import { UnavailablePartition } from './partitions.ts';
import { ByteLimits, WantedFormat } from './reads.ts';
import { DelayMs, RecordOut } from './records.ts';

const Receipt = string('From the record, exactly as received.');
const LockMs = Type.Integer({ minimum: QUEUE_LIMITS.minLockMs, maximum: QUEUE_LIMITS.maxLockMs });
const MaxAttempts = Type.Integer({ minimum: 1, maximum: QUEUE_LIMITS.maxAttempts });
const Reason = string(`For the dead letter. Its first ${QUEUE_LIMITS.maxReasonLength} characters are kept.`);
const Topics = Type.Array(string(), { minItems: 1, maxItems: QUEUE_LIMITS.maxTopics });

export const Backoff = Type.Object(
  { initialMs: integer(), multiplier: Type.Number(), maxMs: integer() },
  { description: 'A released record waits `initialMs`, and `multiplier` times longer after each attempt.' },
);
export type Backoff = Type.Static<typeof Backoff>;

export const QueueChange = closed(
  {
    maxAttempts: optional(nullable(MaxAttempts)),
    backoff: optional(
      nullable(
        closed({
          initialMs: optional(DelayMs),
          multiplier: optional(Type.Number({ minimum: 1, maximum: QUEUE_LIMITS.maxMultiplier })),
          maxMs: optional(DelayMs),
        }),
      ),
    ),
    lockMs: optional(nullable(LockMs)),
    deadLetterTopic: optional(nullable(string())),
    orderByKey: optional(nullable(boolean())),
    topics: optional(Type.With(Topics, { description: 'Start to read these too, now, before any receive.' })),
  },
  'A setting that is left out stays as it is. Null returns it to its default.',
);
export type QueueChange = Type.Static<typeof QueueChange>;

export const QueueCounts = Type.Object({
  waiting: integer('Records that are due, and that no worker holds.'),
  delayed: integer('Records whose delay or back-off has not ended.'),
  locked: integer('Records that workers hold.'),
  dead: integer('Dead letters that have not been sent back.'),
  oldestAgeMs: nullable(
    integer(),
    'The age of the oldest record that is waiting or locked, if there is one.',
  ),
});
export type QueueCounts = Type.Static<typeof QueueCounts>;

export const QueueSummary = Type.Object({
  name: string(),
  topics: Type.Array(string()),
  maxAttempts: integer(),
  backoff: Backoff,
  lockMs: integer(),
  deadLetterTopic: string(),
  orderByKey: boolean(),
  ...QueueCounts.properties,
  unavailable: optional(Type.Array(UnavailablePartition, { description: 'The counts leave these out.' })),
});
export type QueueSummary = Type.Static<typeof QueueSummary>;

export const QueuePartition = Type.Object({
  topic: string(),
  partition: integer(),
  startOffset: integer('The queue has settled every record below this offset.'),
  ...QueueCounts.properties,
});
export type QueuePartition = Type.Static<typeof QueuePartition>;

export const QueueDescription = Type.Object({
  ...QueueSummary.properties,
  partitions: Type.Array(QueuePartition),
});
export type QueueDescription = Type.Static<typeof QueueDescription>;

export const QueueList = Type.Object({ queues: Type.Array(QueueSummary) });

export const ReceiveBody = closed({
  topics: Topics,
  maxRecords: optional(
    Type.Integer({ minimum: 1, maximum: QUEUE_LIMITS.maxRecords, default: RECEIVE_DEFAULTS.maxRecords }),
  ),
  maxBytes: ByteLimits.properties.maxBytes,
  waitMs: optional(Type.Integer({ minimum: 0, maximum: MAX_WAIT_MS, default: RECEIVE_DEFAULTS.waitMs })),
  lockMs: optional(Type.With(LockMs, { description: "The queue's own if left out." })),
  create: optional(Type.Boolean({ default: true, description: 'Create the queue if it does not exist.' })),
  valueFormat: optional(WantedFormat),
});
export type ReceiveBody = Type.Static<typeof ReceiveBody>;

export const ReceivedRecord = Type.Object({
  ...RecordOut.properties,
  receipt: string('Settles this delivery of the record.'),
  attempt: integer('Counts the deliveries, from 1.'),
});
export type ReceivedRecord = Type.Static<typeof ReceivedRecord>;

export const ReceiveReply = Type.Object({
  records: Type.Array(ReceivedRecord),
  lockMs: integer('How long the records are locked.'),
  hasMore: optional(boolean('Another `maxRecords` records are available.')),
  missingTopics: optional(Type.Array(string(), { description: 'These topics do not exist yet.' })),
});
export type ReceiveReply = Type.Static<typeof ReceiveReply>;

function settlements<Item extends Type.TSchema>(
  item: Item,
  description: string,
): Type.TOptional<Type.TArray<Item>> {
  return optional(Type.Array(item, { maxItems: QUEUE_LIMITS.maxRecords, description }));
}

export const SettleBody = closed({
  accept: settlements(Receipt, 'These are done.'),
  release: settlements(
    Type.Union([Receipt, closed({ receipt: Receipt, delayMs: optional(DelayMs), reason: optional(Reason) })]),
    "Try these again, after `delayMs` or else the queue's back-off.",
  ),
  reject: settlements(
    Type.Union([Receipt, closed({ receipt: Receipt, reason: optional(Reason) })]),
    'Dead-letter these now.',
  ),
  extend: settlements(
    Type.Union([Receipt, closed({ receipt: Receipt, lockMs: optional(LockMs) })]),
    'Lock these for `lockMs` from now, or else for as long as the last time.',
  ),
});
export type SettleBody = Type.Static<typeof SettleBody>;

export const RefusalCode = Type.Enum(['LOCK_LOST', 'INVALID_RECEIPT']);
export type RefusalCode = Type.Static<typeof RefusalCode>;

export const SettleReply = Type.Object({
  refused: Type.Array(Type.Object({ receipt: string(), code: RefusalCode, message: string() }), {
    description: 'These receipts changed nothing. All others took effect, and are replicated.',
  }),
});
export type SettleReply = Type.Static<typeof SettleReply>;

export const RedriveReply = Type.Object({
  redriven: integer('How many dead letters are back in the queue.'),
  missing: optional(integer('How many could not be sent back, since their topic no longer has them.')),
});
export type RedriveReply = Type.Static<typeof RedriveReply>;

export const QUEUE_RESET_FORMS = '"earliest", "latest", an ISO 8601 time with a zone, or {"timestamp":…}';

const Time = closed({
  timestamp: Type.Union([wholeNumber(), string()], { description: `In ${TIME_FORMS}.` }),
});

export const QueueResetBody = closed({
  to: Type.Union([string(), Time], { description: `One of ${QUEUE_RESET_FORMS}.` }),
  topic: optional(string('Default: every topic that the queue reads.')),
  dryRun: optional(
    Type.Boolean({ default: false, description: 'Work out the offsets, and change nothing.' }),
  ),
});
export type QueueResetBody = Type.Static<typeof QueueResetBody>;
