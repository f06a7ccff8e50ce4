// Checks what is given to `Admin`, and names the parts of its requests.

import type { Acl, MoveOptions, QueueChange, TopicPartition } from '@highwater/protocol/portable';
import { checkOptionNames, type OptionNames } from './option-names.ts';
import { topicNameOf, type WithTopics } from './topic.ts';

export const MOVE_OPTIONS: OptionNames<MoveOptions> = { throttleBytesPerSecond: true, dryRun: true };
export const QUEUE_FIELDS: OptionNames<QueueChange> = {
  maxAttempts: true,
  backoff: true,
  lockMs: true,
  deadLetterTopic: true,
  orderByKey: true,
  topics: true,
};
export const ACL_FIELDS: OptionNames<Acl> = {
  principal: true,
  host: true,
  resourceType: true,
  resourceName: true,
  patternType: true,
  operation: true,
  permission: true,
};

/** Fails with the code that a broker gives for an unknown field. */
export function checkFields<Fields>(
  owner: string,
  fields: Fields,
  names: OptionNames<NoInfer<Fields>>,
): void {
  checkOptionNames(owner, fields, names, 'INVALID_REQUEST');
}

export function brokerPath(id: number): string {
  return `/v1/brokers/${encodeURIComponent(id)}`;
}

/** Keeps only the two fields that a broker accepts, so that an entry from `listMoves` can be passed back. */
export function nameOnly({ topic, partition }: WithTopics<TopicPartition>): TopicPartition {
  return { topic: topicNameOf(topic), partition };
}
