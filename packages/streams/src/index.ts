export { deserializers, HighwaterError, JsonDecimal, serializers } from '@highwater/client';
export { ProcessingError } from './core/errors.ts';
export type { Grouped, Stream, Table, WindowedGroups } from './core/stream.ts';
export { Topology } from './core/topology.ts';
export type * from './core/types.ts';
export type { StreamsOptions, StreamsStats } from './runtime/settings.ts';
export { Streams } from './runtime/streams.ts';
