// The Connect library, modelled on Kafka Connect. `runtime/` is the worker, which runs one source or one sink. `file/`,
// `http/` and `postgres/` are the built-in connectors. A source's *position* is Kafka Connect's source offset.
export * from './errors.ts';
export { type FileSinkOptions, fileSink } from './file/file-sink.ts';
export { type FileSourceOptions, fileSource } from './file/file-source.ts';
export { type HttpSinkOptions, httpSink } from './http/http-sink.ts';
export type { PostgresSourceOptions } from './postgres/config.ts';
export type { OutboxOptions } from './postgres/outbox/options.ts';
export { postgresSource } from './postgres/postgres-source.ts';
export { runSink, type SinkOptions } from './runtime/run-sink.ts';
export { runSource } from './runtime/run-source.ts';
export type * from './types.ts';
