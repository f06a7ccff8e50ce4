import type { SchemaSource } from '../source.ts';

/** A schema and its id. A runner keeps it parsed under this object's identity, so callers should reuse the object. */
export interface RegisteredSchema {
  readonly id: number;
  readonly source: SchemaSource;
}

/**
 * - `encode` turns JSON into the wire format, with the first of the schemas that it fits.
 * - `check` tests values in the wire format, and makes none.
 * - `decode` turns the wire format into JSON.
 */
export type Conversion = 'encode' | 'check' | 'decode';

/** For `check` and `decode`, `schemas` must have the id of every value. */
export interface ValueJob {
  readonly kind: Conversion;
  readonly schemas: readonly RegisteredSchema[];
  readonly values: readonly Buffer[];
  /** The job ends early once its output has passed this size, which is not negative. */
  readonly maxOutputBytes: number;
}

export interface ValueFault {
  readonly index: number;
  readonly message: string;
}

export interface Converted {
  /** One entry for each value up to where the job ended. It is null for a fault, and for every value of a `check`. */
  readonly values: readonly (Buffer | null)[];
  readonly faults: readonly ValueFault[];
}

/** A job ends early at this many faults. */
export const MAX_FAULTS = 1000;

export type InspectionJob =
  | { readonly kind: 'parse' | 'serialize'; readonly source: SchemaSource }
  | {
      readonly kind: 'compare';
      readonly reader: SchemaSource;
      readonly writer: SchemaSource;
      readonly forJson: boolean;
    };

export type Job = ValueJob | InspectionJob;

/** Runs jobs. The result of a `ValueJob` is `Converted`, and that of an inspection is as in `SchemaInspector`. */
export interface JobRunner {
  run(job: Job): Promise<unknown>;
  close(): Promise<void>;
}

export function sizeOf(values: readonly (Buffer | null)[]): number {
  let sizeBytes = 0;
  for (const value of values) sizeBytes += value?.length ?? 0;
  return sizeBytes;
}
