export { type Endpoint, formatAddress, type Listener } from './config/addresses.ts';
export * from './config/load-config.ts';
export type { BrokerConfig, ControllerConfig, ServiceConfig } from './config/settings.ts';
export { checkTopicConfig, resolveTopicConfig, type TopicConfig } from './config/topic-config.ts';
export * from './environment.ts';
export * from './transport/contract.ts';
