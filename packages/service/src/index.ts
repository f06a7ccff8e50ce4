export { afterLastStoreWrite } from '@highwater/metadata';
export * from './admission/broker-id.ts';
export { MemberStore } from './admission/member-store.ts';
export * from './create-environment.ts';
export * from './environment.ts';
export * from './liveness/check-service.ts';
export * from './liveness/election.ts';
export * from './liveness/lease-keeper.ts';
export * from './metrics/index.ts';
