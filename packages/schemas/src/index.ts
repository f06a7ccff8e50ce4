// Nothing here loads a schema library, so a broker that uses no schema does not pay for one.
export type { MayHold, SchemaEngine } from './engine/engine.ts';
export { MAX_FAULTS, type RegisteredSchema, sizeOf, type ValueFault } from './engine/jobs.ts';
export * from './fingerprint.ts';
export type * from './inspector.ts';
export * from './source.ts';
export { isWireFormat, payloadOf, schemaIdOf } from './wire-format.ts';
