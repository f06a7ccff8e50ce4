// The Streams library, modelled on the Kafka Streams DSL. `core/` builds a topology and applies it to records, with no
// I/O. `runtime/` polls the consumer group and commits each poll as one transaction. `state/` keeps the state stores on
// the local disk.
export { defineTopic, deserializers, HighwaterError, JsonDecimal, serializers } from '@highwater/client';
export { ProcessingError } from './core/errors.ts';
export type { Grouped, SessionGroups, SessionTotals, WindowedGroups, WindowedTotals } from './core/groups.ts';
export type { Table } from './core/plan.ts';
export type { Aggregate, Stream, Totals } from './core/stream.ts';
export { Topology } from './core/topology.ts';
export type * from './core/types.ts';
export type { StreamsOptions, StreamsStats } from './runtime/settings.ts';
export { Streams } from './runtime/streams.ts';
