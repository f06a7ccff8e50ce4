/**
 * The settings of the internal topics. Their safety must not depend on the brokers' defaults. Small segments let
 * compaction keep a replay short.
 */
export const INTERNAL_TOPIC_CONFIG = {
  'cleanup.policy': 'compact',
  'delete.retention.ms': '60000',
  'flush.before.ack': 'true',
  'min.cleanable.dirty.ratio': '0.5',
  'min.compaction.lag.ms': '0',
  'segment.bytes': `${2 * 1024 * 1024}`,
  'unclean.leader.election.enable': 'false',
} as const;
