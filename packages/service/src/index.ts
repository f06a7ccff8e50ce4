export { afterLastStoreWrite } from '@highwater/metadata';
export * from './admission/broker-id.ts';
export { MemberStore } from './admission/member-store.ts';
export { type Endpoint, formatAddress, type Listener } from './config/addresses.ts';
export * from './config/config-details.ts';
export { describeBrokerConfig, describeTopicConfig } from './config/describe-config.ts';
export { type Entry, fileEntries, quote } from './config/entries.ts';
export * from './config/load-config.ts';
export type { BrokerConfig, ControllerConfig, CoordinatorConfig, ServiceConfig } from './config/settings.ts';
export {
  checkTopicConfig,
  checkTopicConfigKey,
  resolveTopicConfig,
  type TopicConfig,
} from './config/topic-config.ts';
export * from './config/topic-config-change.ts';
export * from './cursor.ts';
export * from './environment.ts';
export * from './group-name.ts';
export * from './lag.ts';
export * from './liveness/check-service.ts';
export * from './liveness/election.ts';
export * from './liveness/lease-keeper.ts';
export * from './liveness/peer-watch.ts';
export * from './log-cuts.ts';
export * from './metrics/index.ts';
export * from './routes/access.ts';
export * from './routes/broker.ts';
export * from './routes/controller.ts';
export * from './routes/coordinator.ts';
export * from './routes/kafka-groups.ts';
export * from './routes/keys.ts';
export * from './routes/transactions.ts';
export * from './runtime/create-environment.ts';
export * from './runtime/system.ts';
export * from './tls/index.ts';
export { bareFastify } from './transport/bare-fastify.ts';
export { MAX_CONNECTIONS_PER_PEER } from './transport/connections.ts';
export * from './transport/contract.ts';
export * from './transport/credential.ts';
export * from './transport/http-transport.ts';
