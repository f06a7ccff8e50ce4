import type { TopicConfig } from '@highwater/config';
import type { RecordRules } from '@highwater/protocol';

export function recordRulesOf(config: TopicConfig, wallMs: number): RecordRules {
  const maxAheadMs = config['message.timestamp.after.max.ms'];
  const keepsTimes = config['message.timestamp.type'] === 'CreateTime';
  return {
    maxBytes: config['max.message.bytes'],
    requireKeys: config['cleanup.policy'] !== 'delete',
    maxAheadMs,
    latestTimestampMs: keepsTimes ? wallMs + maxAheadMs : Number.POSITIVE_INFINITY,
  };
}
