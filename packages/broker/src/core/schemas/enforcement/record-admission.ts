import { resolveTopicConfig } from '@highwater/config';
import type { TopicRecord } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import { sizeOf } from '@highwater/schemas';
import type { MemoryShare } from '../../../memory/pool.ts';
import type { RecordToWrite } from '../../api.ts';
import { InvalidRecordError } from '../../invalid-record-error.ts';
import { admitValues, readmitValues } from './admit-values.ts';
import type { EnforcementContext } from './context.ts';

/** A request's memory is taken to cover values that grow by this much. */
const FREE_GROWTH_BYTES = 4096;
/** JSON may be this many times `max.message.bytes`, since encoding can make it smaller. */
const MAX_SHRINKAGE = 4;
const CHEAP_VALUE_BYTES = 256 * 1024;

export interface AdmittedRecords {
  readonly records: readonly RecordToWrite[];
  /** Frees the memory by which the records have grown. */
  release(): void;
}

/** Enforces topics' schemas on HTTP writes. */
export class RecordAdmission {
  readonly #context: EnforcementContext;
  readonly #memory: MemoryShare;

  constructor(context: EnforcementContext, memory: MemoryShare) {
    this.#context = context;
    this.#memory = memory;
  }

  /**
   * Resolves to the records with their values in the wire format, or rejects with an `InvalidRecordError`. A keyed write
   * passes `throwUnlessRepeat`, since a repeat must not be refused.
   */
  async admit(
    topic: TopicRecord,
    records: readonly RecordToWrite[],
    throwUnlessRepeat?: (refusal: unknown) => Promise<void>,
  ): Promise<AdmittedRecords> {
    const given = records.map(({ value }) => value);
    let values: readonly (Buffer | null)[] = given;
    let refusal = whyTooLarge(this.#context, topic, given);
    if (!refusal) {
      const {
        faults,
        hasSchema,
        values: admitted,
      } = await admitValues(this.#context, topic.name, given, true);
      values = admitted;
      refusal =
        faults[0] &&
        new InvalidRecordError(faults[0].index, 'INVALID_RECORD', faults[0].message, hasSchema ? faults : []);
    }
    if (refusal) {
      if (!throwUnlessRepeat) throw refusal;
      await throwUnlessRepeat(refusal);
      values = await readmitValues(this.#context, topic.name, given);
    }
    const release = this.#reserve(sizeOf(values) - 2 * sizeOf(given) - FREE_GROWTH_BYTES);
    const admitted = records.map((record, index): RecordToWrite => {
      const { key, headers, timestampMs, partition, asSent = record } = record;
      return { key, value: values[index] as Buffer | null, headers, timestampMs, partition, asSent };
    });
    return { records: admitted, release };
  }

  #reserve(sizeBytes: number): () => void {
    if (sizeBytes <= 0) return () => {};
    if (this.#memory.tryReserve(sizeBytes)) return () => this.#memory.release(sizeBytes);
    throw new HighwaterError(
      'THROTTLING_QUOTA_EXCEEDED',
      'The broker is busy: encoded records fill queued.max.request.bytes. Try again.',
    );
  }
}

/** Refuses, before any work is spent on it, a value that no encoding would bring within `max.message.bytes`. */
export function whyTooLarge(
  { config }: EnforcementContext,
  topic: TopicRecord,
  values: readonly (Buffer | null)[],
): InvalidRecordError | undefined {
  if (!values.some((value) => value && value.length > CHEAP_VALUE_BYTES)) return undefined;
  const maxBytes = resolveTopicConfig(topic.config, config)['max.message.bytes'];
  const limitBytes = Math.max(CHEAP_VALUE_BYTES, MAX_SHRINKAGE * maxBytes);
  const index = values.findIndex((value) => value && value.length > limitBytes);
  if (index < 0) return undefined;
  const message = `The value has ${values[index]?.length} bytes, and the topic's max.message.bytes is ${maxBytes}.`;
  return new InvalidRecordError(index, 'MESSAGE_TOO_LARGE', message);
}
