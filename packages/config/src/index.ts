export { type Endpoint, formatAddress, type Listener } from './addresses.ts';
export * from './describe-config.ts';
export { type Entry, fileEntries, quote } from './entries.ts';
export { needsLogin } from './exposure.ts';
export * from './load-config.ts';
export * from './queue-config.ts';
export type { BrokerConfig, ControllerConfig, CoordinatorConfig, ServiceConfig } from './settings/index.ts';
export * from './tls/certificates.ts';
export * from './tls/faults.ts';
export type { Renewable } from './tls/renewable.ts';
export {
  checkTopicConfig,
  checkTopicConfigKey,
  decodesValues,
  enforcesSchema,
  resolveTopicConfig,
  SCHEMA_VALIDATION_KEY,
  type TopicConfig,
} from './topic-config.ts';
export * from './topic-config-change.ts';
