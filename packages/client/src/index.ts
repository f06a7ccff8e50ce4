export {
  type Acl,
  type AclFilter,
  type CallerDescription,
  type ClusterDescription,
  type ConfigEntry,
  DEAD_LETTER_HEADERS,
  DELIVER_AT_HEADER,
  type ElectionRequest,
  type ElectionResult,
  type ErrorCode,
  type GroupDescription,
  type GroupSummary,
  HighwaterError,
  type Isolation,
  type NewAcl,
  type OffsetGap,
  type PartitionOffset,
  type PartitionRemoval,
  type QueueChange,
  type QueueDescription,
  type QueueSummary,
  type RefusedOffset,
  type Removal,
  type TopicChangePreview,
  type TopicDescription,
  type TopicPartition,
  type TopicSummary,
  TransactionError,
  type TransactionOutcome,
  type UserDescription,
} from '@highwater/protocol/portable';
export * from './admin.ts';
export type * from './admin-types.ts';
export type * from './connection-options.ts';
export * from './consumer/consumer.ts';
export type * from './consumer/types.ts';
export * from './errors.ts';
export { getHeader } from './headers.ts';
export { JsonDecimal } from './json.ts';
export * from './producer/producer.ts';
export type * from './producer/types.ts';
export * from './serialization.ts';
export {
  defineTopic,
  type Topic,
  type TopicInput,
  type TopicOutput,
  type ValidationIssue,
  type Validator,
  type WithTopics,
} from './topic.ts';
export type * from './worker/types.ts';
export { RejectJob, RetryJob } from './worker/verdicts.ts';
export * from './worker/worker.ts';
