// Partitions and offsets, as requests and replies of every subject name them.

import * as Type from 'typebox';
import { closed, optional, string, wholeNumber } from './fields.ts';

export const TopicId = string('A topic that is deleted and created again has another id, and other offsets.');

export const TopicPartition = closed({ topic: string(), partition: wholeNumber() });
export type TopicPartition = Type.Static<typeof TopicPartition>;

export const PartitionOffset = closed({
  ...TopicPartition.properties,
  offset: wholeNumber('The next offset to read.'),
});
export type PartitionOffset = Type.Static<typeof PartitionOffset>;

export const OffsetWithTopicId = closed({ ...PartitionOffset.properties, topicId: optional(TopicId) });
export type OffsetWithTopicId = Type.Static<typeof OffsetWithTopicId>;

export const OffsetGap = Type.Object(
  {
    ...TopicPartition.properties,
    fromOffset: wholeNumber(),
    toOffset: wholeNumber('Higher if retention removed records. Lower if an unclean election cut the log.'),
  },
  { description: "A reader's offset was no longer in the log, so reading went on elsewhere." },
);
export type OffsetGap = Type.Static<typeof OffsetGap>;

export const UnavailablePartition = Type.Object({
  ...TopicPartition.properties,
  code: string(),
  detail: string(),
});
export type UnavailablePartition = Type.Static<typeof UnavailablePartition>;
