import type { BrokerConfig, TopicConfig } from '@highwater/config';
import type { LogConfig } from '@highwater/storage';

/** Translates a topic's settings into those of its logs. */
export function logConfigOf(topic: TopicConfig, broker: BrokerConfig): LogConfig {
  return {
    segmentBytes: topic['segment.bytes'],
    segmentMs: topic['segment.ms'],
    indexIntervalBytes: topic['index.interval.bytes'],
    compact: topic['cleanup.policy'] !== 'delete',
    delete: topic['cleanup.policy'] !== 'compact',
    deleteRetentionMs: topic['delete.retention.ms'],
    minCompactionLagMs: topic['min.compaction.lag.ms'],
    minCleanableDirtyRatio: topic['min.cleanable.dirty.ratio'],
    retentionMs: topic['retention.ms'],
    retentionBytes: topic['retention.bytes'],
    maxTimestampAheadMs: topic['message.timestamp.after.max.ms'],
    producerIdExpirationMs: broker['producer.id.expiration.ms'],
  };
}
