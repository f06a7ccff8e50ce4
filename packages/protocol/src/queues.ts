// The names that queues give to topics and headers.

const STATE_TOPIC = /^__queue-([\w-]{22})-([\w-]{22})$/;

/** Holds a record back from queues until this time, in epoch milliseconds as decimal digits. */
export const DELIVER_AT_HEADER = 'highwater.deliver-at';
/** A queue reads no longer number, which would be a time in microseconds or nanoseconds. */
export const DELIVER_AT_PATTERN = /^\d{1,15}$/;

/** The headers that a dead letter has after those of its original record. All values are text. */
export const DEAD_LETTER_HEADERS = {
  queue: 'highwater.dead.queue',
  topic: 'highwater.dead.topic',
  partition: 'highwater.dead.partition',
  offset: 'highwater.dead.offset',
  timestamp: 'highwater.dead.timestamp',
  attempts: 'highwater.dead.attempts',
  cause: 'highwater.dead.cause',
  reason: 'highwater.dead.reason',
} as const;

/** `released` and `lock-expired` say how the record's last attempt ended. */
export type DeadLetterCause = 'rejected' | 'released' | 'lock-expired' | 'invalid-deliver-at';

/**
 * Names the internal topic that holds one queue's delivery state for one topic, partition for partition. It does the
 * job of Kafka's `__share_group_state`. A queue reads a topic for as long as their state topic exists.
 */
export function stateTopicName(queueId: string, topicId: string): string {
  return `__queue-${queueId}-${topicId}`;
}

export function parseStateTopicName(name: string): { queueId: string; topicId: string } | undefined {
  const [, queueId, topicId] = STATE_TOPIC.exec(name) ?? [];
  return queueId && topicId ? { queueId, topicId } : undefined;
}
