export { HighwaterError } from '@highwater/protocol';
export * from './admin.ts';
export type { ConnectionOptions } from './connection.ts';
