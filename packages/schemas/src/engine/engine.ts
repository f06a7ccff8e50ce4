import type { SchemaInspector } from '../inspector.ts';
import type { SchemaSource } from '../source.ts';
import {
  type Converted,
  type JobRunner,
  MAX_FAULTS,
  sizeOf,
  type ValueFault,
  type ValueJob,
} from './jobs.ts';

/** A large write is converted in slices of about this size, so that other writes get in between. */
const SLICE_BYTES = 256 * 1024;

/** Is asked before each further slice, with the size of the output so far. If it says no, the job ends early. */
export type MayHold = (outputBytes: number) => boolean;

/** All that a broker does with schemas. The work itself happens in the runner. */
export class SchemaEngine implements SchemaInspector {
  readonly #runner: JobRunner;

  constructor(runner: JobRunner) {
    this.#runner = runner;
  }

  parse(source: SchemaSource): ReturnType<SchemaInspector['parse']> {
    return this.#runner.run({ kind: 'parse', source }) as ReturnType<SchemaInspector['parse']>;
  }

  serialize(source: SchemaSource): Promise<string> {
    return this.#runner.run({ kind: 'serialize', source }) as Promise<string>;
  }

  whyCannotRead(reader: SchemaSource, writer: SchemaSource, forJson = false): Promise<string[]> {
    return this.#runner.run({ kind: 'compare', reader, writer, forJson }) as Promise<string[]>;
  }

  convert(job: ValueJob, mayHold?: MayHold): Promise<Converted> {
    return sizeOf(job.values) <= SLICE_BYTES
      ? (this.#runner.run(job) as Promise<Converted>)
      : this.#convertInSlices(job, mayHold);
  }

  close(): Promise<void> {
    return this.#runner.close();
  }

  async #convertInSlices(job: ValueJob, mayHold: MayHold | undefined): Promise<Converted> {
    const values: (Buffer | null)[] = [];
    const faults: ValueFault[] = [];
    let outputBytes = 0;
    while (values.length < job.values.length && faults.length < MAX_FAULTS) {
      const start = values.length;
      const maxOutputBytes = job.maxOutputBytes - outputBytes;
      if (maxOutputBytes < 0 || (start > 0 && mayHold?.(outputBytes) === false)) break;
      const slice = sliceFrom(job.values, start);
      const converted = (await this.#runner.run({ ...job, values: slice, maxOutputBytes })) as Converted;
      for (const value of converted.values) values.push(value);
      for (const { index, message } of converted.faults) faults.push({ index: start + index, message });
      if (converted.values.length < slice.length) break;
      outputBytes += sizeOf(converted.values);
    }
    return { values, faults: faults.slice(0, MAX_FAULTS) };
  }
}

function sliceFrom(values: readonly Buffer[], start: number): Buffer[] {
  let end = start;
  for (let sizeBytes = 0; end < values.length && sizeBytes < SLICE_BYTES; end++)
    sizeBytes += (values[end] as Buffer).length;
  return values.slice(start, end);
}
