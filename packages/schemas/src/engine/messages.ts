// What a runner and its executor send each other. One request carries several jobs, and gets one reply.

import { type Failure, HighwaterError } from '@highwater/protocol/portable';
import {
  type Conversion,
  type Converted,
  type InspectionJob,
  type Job,
  type RegisteredSchema,
  sizeOf,
  type ValueFault,
} from './jobs.ts';
import { LoadedText } from './loaded-text.ts';
import { ValuePacker, ValueUnpacker } from './packed-values.ts';

/** An executor keeps this many schemas parsed, or fewer if their text would pass the size. */
const MAX_LOADED_SCHEMAS = 1000;
const MAX_LOADED_TEXT_LENGTH = 8 * 1024 * 1024;
/** A job's values are views of the reply's buffer, and so keep other jobs' values alive. That is allowed up to this size. */
const MAX_SHARED_BUFFER_BYTES = 2 * 1024 * 1024;
const NO_FAULTS: readonly ValueFault[] = [];

/** This is an array, and the usual outcome a number, since copying an object's names costs more than checking a value. */
export type PackedValueJob = [
  kind: Conversion,
  valueCount: number,
  maxOutputBytes: number,
  ...schemaKeys: number[],
];

export interface Request {
  readonly load: readonly (readonly [key: number, schema: RegisteredSchema])[];
  readonly jobs: readonly (PackedValueJob | InspectionJob)[];
  readonly values: ArrayBuffer;
  /** The keys of the schemas that the executor drops once the jobs are done. */
  readonly unload: readonly number[];
}

/** A number counts the values of a job that was quick and found no fault. */
export type Outcome =
  | number
  | { readonly failure: Failure }
  | { readonly inspected: unknown }
  | { readonly valueCount: number; readonly faults: readonly ValueFault[]; readonly isSlow: boolean };

export interface Reply {
  /** The outcomes of the first jobs. Any others were not begun. */
  readonly outcomes: readonly Outcome[];
  readonly values: ArrayBuffer;
  /** How much of its references each newly parsed schema uses, by the schema's key. */
  readonly usedLengths?: ReadonlyMap<number, number> | undefined;
}

/**
 * The slots of the Int32Array in which an executor shows where it is. `job` is -1 while it runs none. `value` counts down
 * from -1 through the schemas that are parsed, and then up from 0 through the values.
 */
export const PROGRESS = { job: 0, value: 1 } as const;

/** Makes the requests for one executor, and decides which schemas that executor keeps. */
export class RequestWriter {
  /** The least recently used schema comes first. */
  readonly #loaded = new Map<RegisteredSchema, { readonly key: number; release(): void }>();
  readonly #loadedText = new LoadedText();
  #nextKey = 0;

  write(jobs: readonly Job[]): Request {
    const load: [number, RegisteredSchema][] = [];
    let lastUsed: RegisteredSchema | undefined;
    const keyOf = (schema: RegisteredSchema): number => {
      let loaded = this.#loaded.get(schema);
      if (loaded !== undefined && schema === lastUsed) return loaded.key;
      lastUsed = schema;
      if (loaded === undefined) {
        loaded = { key: this.#nextKey++, release: this.#loadedText.add(schema.source) };
        load.push([loaded.key, schema]);
      }
      this.#loaded.delete(schema);
      this.#loaded.set(schema, loaded);
      return loaded.key;
    };
    const lists = jobs.map((job) => ('values' in job ? job.values : []));
    const packer = new ValuePacker(
      lists.reduce((sum, { length }) => sum + length, 0),
      lists.reduce((sum, values) => sum + sizeOf(values), 0),
    );
    const packed = jobs.map((job): PackedValueJob | InspectionJob => {
      if (!('values' in job)) return job;
      const { kind, schemas, values, maxOutputBytes } = job;
      for (const value of values) packer.add(value);
      return [kind, values.length, maxOutputBytes, ...schemas.map(keyOf)];
    });
    return { load, jobs: packed, values: packer.finish(), unload: this.#evict() };
  }

  /** Counts newly parsed schemas by what they use of their references, so that many can share a large one. */
  noteReply({ usedLengths }: Reply): void {
    if (!usedLengths) return;
    for (const [{ source }, loaded] of this.#loaded) {
      if (!usedLengths.has(loaded.key)) continue;
      loaded.release();
      loaded.release = this.#loadedText.add(source, usedLengths.get(loaded.key));
    }
  }

  #evict(): number[] {
    const keys: number[] = [];
    for (const [schema, { key, release }] of this.#loaded) {
      if (this.#loaded.size <= MAX_LOADED_SCHEMAS && this.#loadedText.length <= MAX_LOADED_TEXT_LENGTH) break;
      this.#loaded.delete(schema);
      release();
      keys.push(key);
    }
    return keys;
  }
}

/** Returns each job's result, or the error to reject it with. */
export function readReply({ outcomes, values }: Reply): unknown[] {
  const unpacker = new ValueUnpacker(values);
  const take = (count: number): (Buffer | null)[] => {
    const views = unpacker.take(count);
    const isSmallPart = values.byteLength > MAX_SHARED_BUFFER_BYTES && 4 * sizeOf(views) < values.byteLength;
    return isSmallPart ? views.map((view) => view && Buffer.from(view)) : views;
  };
  return outcomes.map((outcome) => {
    if (typeof outcome === 'number') return { values: take(outcome), faults: NO_FAULTS } satisfies Converted;
    if ('failure' in outcome) return HighwaterError.from(outcome.failure);
    if ('inspected' in outcome) return outcome.inspected;
    return { values: take(outcome.valueCount), faults: outcome.faults } satisfies Converted;
  });
}
