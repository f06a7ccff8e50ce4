// The part of this package that needs no native addon, no module of Node's and no TypeBox. The client imports only
// this part, so that it can be bundled and can run in a browser.
export * from './access.ts';
export * from './errors.ts';
export * from './http/constants.ts';
export type * from './http/index.ts';
export * from './json-numbers.ts';
export * from './key-retention.ts';
export * from './matches-acl.ts';
export * from './nearest-key.ts';
export * from './partitioner.ts';
export * from './queues.ts';
export * from './records/batch-header.ts';
export * from './records/integers.ts';
export * from './records/record.ts';
export * from './records/record-reader.ts';
export * from './records/unsealed-batch.ts';
export * from './shorten.ts';
export * from './topic-name.ts';
export * from './trace-context.ts';
