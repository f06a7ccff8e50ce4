export { type Endpoint, formatAddress, type Listener } from './addresses.ts';
export * from './config-details.ts';
export { describeBrokerConfig, describeTopicConfig } from './describe-config.ts';
export { type Entry, fileEntries, quote } from './entries.ts';
export * from './load-config.ts';
export type { BrokerConfig, ControllerConfig, CoordinatorConfig, ServiceConfig } from './settings.ts';
export { clientContext } from './tls/certificates.ts';
export * from './tls/index.ts';
export {
  checkTopicConfig,
  checkTopicConfigKey,
  resolveTopicConfig,
  type TopicConfig,
} from './topic-config.ts';
export * from './topic-config-change.ts';
