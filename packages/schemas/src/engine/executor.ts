import { HighwaterError, messageOf } from '@highwater/protocol/portable';
import { InvalidValue, type ParseSchema, type Schema } from '../format.ts';
import { SCHEMA_LIMITS, type SchemaSource, type SchemaType } from '../source.ts';
import { payloadOf, schemaIdOf, WIRE_PREFIX_BYTES, wirePrefixOf } from '../wire-format.ts';
import {
  type Conversion,
  type InspectionJob,
  MAX_FAULTS,
  type RegisteredSchema,
  type ValueFault,
} from './jobs.ts';
import { type Outcome, type PackedValueJob, PROGRESS, type Reply, type Request } from './messages.ts';
import { ValuePacker, ValueUnpacker } from './packed-values.ts';

/** A format's library is loaded when its first schema arrives. */
const FORMATS: Record<SchemaType, () => Promise<ParseSchema>> = {
  AVRO: async () => (await import('../avro/index.ts')).parseAvro,
  JSON: async () => (await import('../json-schema/index.ts')).parseJsonSchema,
  PROTOBUF: async () => (await import('../protobuf/index.ts')).parseProtobuf,
};

/** A schema's defaults can make small values large, so a reply may leave the request's later jobs undone. */
const MAX_REPLY_BYTES = 8 * 1024 * 1024;
const SLOW_JOB_MS = 250;

interface Loaded extends RegisteredSchema {
  readonly prefix: Buffer;
  parsed?: Schema;
}

/** Does the jobs of one request at a time. It blocks its thread for as long as a schema takes. */
export class Executor {
  readonly #progress: Int32Array;
  readonly #parsers = new Map<SchemaType, ParseSchema>();
  readonly #loaded = new Map<number, Loaded>();
  #usedLengths: Map<number, number> | undefined;

  constructor(progress: Int32Array) {
    this.#progress = progress;
  }

  async execute({ load, jobs, values, unload }: Request): Promise<Reply> {
    for (const [key, { id, source }] of load) this.#loaded.set(key, { id, source, prefix: wirePrefixOf(id) });
    for (const { type } of [...load.map(([, { source }]) => source), ...jobs.flatMap(sourcesOf)])
      if (!this.#parsers.has(type)) this.#parsers.set(type, await FORMATS[type]());

    const input = new ValueUnpacker(values);
    const valueCount = jobs.reduce((sum, job) => sum + (Array.isArray(job) ? job[1] : 0), 0);
    const output = new ValuePacker(0, values.byteLength + valueCount * WIRE_PREFIX_BYTES);
    const outcomes: Outcome[] = [];
    this.#usedLengths = undefined;
    for (const job of jobs) {
      if (output.length > MAX_REPLY_BYTES) break;
      this.#progress[PROGRESS.value] = -1;
      Atomics.store(this.#progress, PROGRESS.job, outcomes.length);
      outcomes.push(this.#run(job, input, output));
    }
    Atomics.store(this.#progress, PROGRESS.job, -1);
    for (const key of unload) this.#loaded.delete(key);
    return { outcomes, values: output.finish(), usedLengths: this.#usedLengths };
  }

  #run(job: PackedValueJob | InspectionJob, input: ValueUnpacker, output: ValuePacker): Outcome {
    try {
      return Array.isArray(job) ? this.#convert(job, input, output) : { inspected: this.#inspect(job) };
    } catch (error) {
      const cause = error instanceof HighwaterError ? '' : 'The schema cannot be used: ';
      return { failure: { code: 'INVALID_SCHEMA', message: cause + messageOf(error) } };
    }
  }

  #parse(source: SchemaSource): Schema {
    return (this.#parsers.get(source.type) as ParseSchema)(source);
  }

  #parsedAt(key: number): Required<Loaded> {
    Atomics.sub(this.#progress, PROGRESS.value, 1);
    const schema = this.#loaded.get(key) as Loaded;
    if (!schema.parsed) {
      schema.parsed = this.#parse(schema.source);
      if (schema.parsed.usedLength !== undefined && schema.source.references.length > 0) {
        this.#usedLengths ??= new Map();
        this.#usedLengths.set(key, schema.parsed.usedLength);
      }
    }
    return schema as Required<Loaded>;
  }

  #inspect(job: InspectionJob): unknown {
    if (job.kind === 'compare') {
      const { reader, writer, forJson } = job;
      if (reader.type !== writer.type) return [`A schema of type ${reader.type} cannot read ${writer.type}.`];
      return this.#parse(reader).whyCannotRead(this.#parse(writer), forJson);
    }
    const schema = this.#parse(job.source);
    if (job.kind === 'serialize') return schema.serializedText?.() ?? schema.text;
    return { text: schema.text, normalizedText: schema.normalizedText() };
  }

  #convert(job: PackedValueJob, input: ValueUnpacker, output: ValuePacker): Outcome {
    const [kind, valueCount, maxOutputBytes, ...schemaKeys] = job;
    const values = input.take(valueCount) as Buffer[];
    const schemas = schemaKeys.map((key) => this.#parsedAt(key));
    const convert = converterFor(kind, schemas, output);
    const startMs = performance.now();
    const maxLength = output.length + maxOutputBytes;
    const faults: ValueFault[] = [];
    let index = 0;
    for (; index < values.length && output.length <= maxLength && faults.length < MAX_FAULTS; index++) {
      const value = values[index] as Buffer;
      this.#progress[PROGRESS.value] = index;
      try {
        if (value.length > SCHEMA_LIMITS.maxValueBytes)
          throw new InvalidValue([], `is larger than ${SCHEMA_LIMITS.maxValueBytes} bytes`);
        convert(value);
      } catch (error) {
        const cause = error instanceof InvalidValue ? '' : 'value cannot be checked: ';
        faults.push({ index, message: cause + messageOf(error) });
        output.addNull();
      }
    }
    const isSlow = performance.now() - startMs > SLOW_JOB_MS;
    return faults.length > 0 || isSlow ? { valueCount: index, faults, isSlow } : index;
  }
}

function sourcesOf(job: PackedValueJob | InspectionJob): SchemaSource[] {
  if (Array.isArray(job)) return [];
  return job.kind === 'compare' ? [job.reader, job.writer] : [job.source];
}

/** Returns a function that adds one value's result to `output`, or throws. */
function converterFor(
  kind: Conversion,
  schemas: readonly Required<Loaded>[],
  output: ValuePacker,
): (value: Buffer) => void {
  if (kind === 'encode') return (json) => encodeWithFirstFit(json, schemas, output);
  const byId = new Map(schemas.map(({ id, parsed }) => [id, parsed]));
  return (value) => {
    const schema = byId.get(schemaIdOf(value)) as Schema;
    if (kind === 'decode') output.add(schema.decode(payloadOf(value)));
    else {
      schema.check(payloadOf(value));
      output.addNull();
    }
  };
}

/** If the value fits no schema, the fault is the first schema's. */
function encodeWithFirstFit(json: Buffer, schemas: readonly Required<Loaded>[], output: ValuePacker): void {
  let fault: unknown;
  for (const { parsed, prefix } of schemas) {
    try {
      output.add(parsed.encode(json), prefix);
      return;
    } catch (error) {
      fault ??= error;
    }
  }
  throw fault;
}
