// Nothing here loads a schema library, so a broker that uses no schema does not pay for one.
export type * from './inspector.ts';
export * from './source.ts';
