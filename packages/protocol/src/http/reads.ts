// Reads with no group: a page of one partition, and the event stream of a topic. A poll shares their options.

import * as Type from 'typebox';
import { DEFAULT_READ_BYTES, MAX_READ_BYTES, MAX_WAIT_MS, TIME_FORMS, VALUE_FORMATS } from './constants.ts';
import { integer, optional, string, wholeNumber } from './fields.ts';
import { TopicId, type TopicPartition } from './partitions.ts';
import { RecordOut } from './records.ts';

export const OFFSET_FORMS = 'earliest, latest or a whole number from 0 up';

const StartTime = optional(string(`Start at the first record at or after this time: ${TIME_FORMS}.`));
const MaxBytes = Type.Integer({
  minimum: 1,
  default: DEFAULT_READ_BYTES,
  description: `Of keys, values and headers, capped at ${MAX_READ_BYTES}. A larger first record is still returned.`,
});

export const ByteLimits = Type.Object({
  maxBytes: optional(MaxBytes),
  minBytes: optional(Type.Integer({ minimum: 0, default: 1, description: 'What waitMs waits for.' })),
});
export type ByteLimits = Type.Static<typeof ByteLimits>;

export const WantedFormat = Type.Enum(VALUE_FORMATS, {
  default: 'json',
  description: 'How to return values. One that does not fit falls back from json to text to base64.',
});

export const Isolation = Type.Enum(['read_committed', 'read_uncommitted'], {
  default: 'read_committed',
  description: '`read_committed` waits for open transactions, and leaves out aborted ones.',
});
export type Isolation = Type.Static<typeof Isolation>;

export const ReadQuery = Type.Object({
  offset: optional(string(`Where to start: ${OFFSET_FORMS}. Earliest if left out.`)),
  timestamp: StartTime,
  topicId: optional(string('Refuse the read unless the topic still has this id.')),
  leaderEpoch: optional(
    wholeNumber(
      'From the reply that gave `offset`. If an unclean election has since cut the log below that, the reply has no records, and its `nextOffset` is the cut.',
    ),
  ),
  until: optional(wholeNumber('Stop before this offset.')),
  maxRecords: optional(Type.Integer({ minimum: 1 })),
  ...ByteLimits.properties,
  waitMs: optional(Type.Integer({ minimum: 0, maximum: MAX_WAIT_MS, default: 0 })),
  valueFormat: optional(WantedFormat),
  isolation: optional(Isolation),
});
export type ReadQuery = Type.Static<typeof ReadQuery>;

export const ReadReply = Type.Object({
  records: Type.Array(RecordOut),
  topicId: TopicId,
  nextOffset: integer('The offset for the next read.'),
  leaderEpoch: integer('For the next read, so that it notices an unclean election.'),
  highWatermark: integer('The first offset that is not committed.'),
  lastStableOffset: integer('Where read_committed stops: the first open transaction, or the high watermark.'),
  startOffset: integer('The first offset that is still kept.'),
  tombstoneHorizon: optional(integer('Compaction has removed tombstones below this offset.')),
});
export type ReadReply = Type.Static<typeof ReadReply>;

export const BatchesReply = Type.String({
  format: 'binary',
  description:
    "For a client that names this type in Accept: a JSON head's length as a 32-bit big-endian number, the head, and uncompressed Kafka record batches. In place of `records`, the head has `partitions: [{topic, partition, sizeBytes}]`, in the order of the batches.",
});

/** An entry of `partitions` in the head of a `BatchesReply`. */
export type PartitionBatches = TopicPartition & { sizeBytes: number };

export const StreamQuery = Type.Object({
  from: optional(Type.Enum(['earliest', 'latest'], { description: 'Earliest if left out.' })),
  timestamp: StartTime,
  valueFormat: optional(WantedFormat),
  isolation: optional(Isolation),
});
export type StreamQuery = Type.Static<typeof StreamQuery>;
