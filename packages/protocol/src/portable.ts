// What loads without a native addon or a module of Node's, so that the client can be bundled and can run in a browser.
export * from './access.ts';
export * from './errors.ts';
export * from './http-api.ts';
export * from './key-retention.ts';
export * from './nearest-key.ts';
export * from './partitioner.ts';
export * from './records/batch-header.ts';
export * from './records/integers.ts';
export * from './records/record.ts';
export * from './records/record-reader.ts';
export * from './records/unsealed-batch.ts';
export * from './topic-name.ts';
