import type { TopicPartition } from '@highwater/protocol/portable';
import { isWholeNumber, misuse, shown } from '../checks.ts';
import { topicPath } from '../paths.ts';
import { topicNameOf, type WithTopics } from '../topic.ts';
import type { PartitionPosition, Position } from './types.ts';
import type { WireRecord } from './wire-record.ts';

export function checkList<Item>(method: string, list: readonly Item[]): readonly Item[] {
  if (Array.isArray(list) && list.every((item) => typeof item === 'object' && item !== null)) return list;
  throw misuse(`${method} takes a list of objects, each with a topic and a partition.`);
}

/** Returns only the topic and the partition, so that a user may pass a record or an entry of a description. */
export function checkPartition({ topic: given, partition }: WithTopics<TopicPartition>): TopicPartition {
  const topic = topicNameOf(given);
  topicPath(topic);
  if (isWholeNumber(partition)) return { topic, partition };
  throw misuse(`The partition is ${shown(partition)}. Use a whole number from 0 up.`);
}

export function checkPosition(position: WithTopics<PartitionPosition>): PartitionPosition {
  const partition = checkPartition(position);
  const { offset } = position;
  if (offset === 'earliest' || offset === 'latest' || isWholeNumber(offset)) return { ...partition, offset };
  if (isWholeNumber(offset?.timestamp)) return { ...partition, offset: { timestamp: offset.timestamp } };
  throw misuse(
    `The offset is ${shown(offset)}. Use a whole number from 0 up, 'earliest', 'latest' or { timestamp }.`,
  );
}

/** Whether reading from the position would return this record again. */
export function comesAgain(record: WireRecord, from: Position): boolean {
  if (typeof from === 'string') return from === 'earliest';
  return typeof from === 'number' ? record.offset >= from : record.timestamp >= from.timestamp;
}
