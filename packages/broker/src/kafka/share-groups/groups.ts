// What the handlers of the share group APIs have in common. A share group is a queue, as Kafka's clients see it.

import { type QueueConfig, resolveQueueConfig } from '@highwater/config';
import type { QueueRecord, TopicRecord } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import { KAFKA_ERRORS, type KafkaErrorName } from '@highwater/protocol/kafka';
import {
  DescribeShareMembers,
  GROUP_NAME_FORM,
  isShareGroupQueue,
  type ShareGroupView,
} from '@highwater/rpc';
import { getOrInsert } from '@highwater/runtime';
import { messageFor } from '../../access/disclosure.ts';
import { isTransient } from '../../core/kafka-api.ts';
import { refusalOf, refuse, type Status, statusOf } from '../admin/outcomes.ts';
import type { RequestContext } from '../handler.ts';

const MAX_MEMBER_ID_LENGTH = 36;
/** A name has up to 255 characters, each of up to two code units. */
const MAX_GROUP_LENGTH = 510;

const DEFAULT_CONFIG = resolveQueueConfig({});
const configs = new WeakMap<QueueRecord, QueueConfig>();

/** The fields of ShareGroupDescribe's answer for a group that is refused. */
export const BLANK_SHARE_GROUP = {
  groupState: '',
  groupEpoch: 0,
  assignmentEpoch: 0,
  assignorName: '',
  members: [],
};

/** Like `statusOf`, for the codes that only Kafka's protocol has. */
export function wireStatus(error: KafkaErrorName, errorMessage: string | null = null): Status {
  return { errorCode: KAFKA_ERRORS[error], errorMessage };
}

/** Kafka's admin clients repeat a request for a group only if the error is about its coordinator. */
export function adminRefusalOf(error: unknown): Status {
  return isTransient(error)
    ? statusOf({ code: 'COORDINATOR_NOT_AVAILABLE', message: error.message })
    : refusalOf(error);
}

/** The status of one partition of ShareFetch or ShareAcknowledge. Only some callers may see the cause of a fault. */
export function partitionRefusalOf(error: unknown, { login }: RequestContext): Status {
  if (!(error instanceof HighwaterError)) throw error;
  return statusOf({ code: error.code, message: messageFor(login.caller, error) });
}

/** The settings in force. A share group with no queue yet has the defaults. */
export function configOf(group: string, { broker }: RequestContext): QueueConfig {
  const queue = broker.metadata.image.queues.get(group);
  return queue ? getOrInsert(configs, queue, () => resolveQueueConfig(queue.config)) : DEFAULT_CONFIG;
}

export function whyInvalidMember(groupId: string | null, memberId: string | null): Status | undefined {
  if (!groupId || groupId.length > MAX_GROUP_LENGTH)
    return wireStatus('INVALID_REQUEST', `A group's name has ${GROUP_NAME_FORM}.`);
  if (memberId && memberId.length <= MAX_MEMBER_ID_LENGTH) return undefined;
  return wireStatus('INVALID_REQUEST', `A member's id has 1 to ${MAX_MEMBER_ID_LENGTH} characters.`);
}

/** The topics that the group's queue reads. */
export function topicsReadBy(group: string, { broker }: RequestContext): TopicRecord[] {
  const { image } = broker.metadata;
  const queue = image.queues.get(group);
  return queue ? image.topicsOf(queue) : [];
}

/** Leaves out the names that no topic has. */
export function topicsNamed(names: readonly string[], { topics }: RequestContext): TopicRecord[] {
  return names.flatMap((name) => topics.byName(name) ?? []);
}

/** A member is assigned every partition of its topics. Locks keep members apart, so nothing needs balancing. */
export function assignmentOf(topics: readonly TopicRecord[]): {
  topicPartitions: { topicId: string; topicName: string; partitions: number[] }[];
} {
  const topicPartitions = topics.map((topic) => ({
    topicId: topic.id,
    topicName: topic.name,
    partitions: partitionsOf(topic),
  }));
  return { topicPartitions };
}

export function partitionsOf({ partition_count }: TopicRecord): number[] {
  return Array.from({ length: partition_count }, (_, partition) => partition);
}

export interface FoundGroup extends ShareGroupView {
  /** Whether there is a share group of that name, with or without members. */
  readonly exists: boolean;
}

export async function findGroup(group: string, context: RequestContext): Promise<FoundGroup> {
  const { broker, signal } = context;
  const view = await broker.coordinator.call(DescribeShareMembers, { group }, { signal });
  return { ...view, exists: view.members.length > 0 || isShareGroupQueue(group, broker.metadata.image) };
}

export function unknownGroup(group: string, { isConsumerGroup }: FoundGroup): HighwaterError {
  const cause = isConsumerGroup ? 'is a consumer group, not a share group' : 'does not exist';
  return new HighwaterError('GROUP_ID_NOT_FOUND', `Group ${JSON.stringify(group)} ${cause}.`);
}

export function checkEmpty(group: string, { members }: FoundGroup): void {
  if (members.length === 0) return;
  refuse(
    'NON_EMPTY_GROUP',
    `Share group ${JSON.stringify(group)} has members. Try again once all have left or expired.`,
  );
}
