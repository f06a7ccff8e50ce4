import { resolveTopicConfig } from '@highwater/config';
import type { TopicRecord } from '@highwater/metadata';
import { type MayHold, sizeOf } from '@highwater/schemas';
import type { MemoryShare } from '../../../memory/pool.ts';
import { Reservation } from '../../../memory/reservation.ts';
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
    const { mayHold, release } = growthOf(given, this.#memory);
    try {
      const values = await this.#encode(topic, given, mayHold, throwUnlessRepeat);
      const admitted = records.map((record, index): RecordToWrite => {
        const { key, headers, timestampMs, partition, asSent = record } = record;
        return { key, value: values[index] as Buffer | null, headers, timestampMs, partition, asSent };
      });
      return { records: admitted, release };
    } catch (error) {
      release();
      throw error;
    }
  }

  async #encode(
    topic: TopicRecord,
    given: readonly (Buffer | null)[],
    mayHold: MayHold,
    throwUnlessRepeat: ((refusal: unknown) => Promise<void>) | undefined,
  ): Promise<readonly (Buffer | null)[]> {
    let refusal = whyTooLarge(this.#context, topic, given);
    if (!refusal) {
      const { faults, hasSchema, values } = await admitValues(
        this.#context,
        topic.name,
        given,
        true,
        mayHold,
      );
      const [first] = faults;
      if (!first) return values;
      refusal = new InvalidRecordError(first.index, 'INVALID_RECORD', first.message, hasSchema ? faults : []);
    }
    if (!throwUnlessRepeat) throw refusal;
    await throwUnlessRepeat(refusal);
    return readmitValues(this.#context, topic.name, given, mayHold);
  }
}

/** Counts the memory by which a request's values grow. `mayHold` takes their whole new size. */
export function growthOf(
  given: readonly (Buffer | null)[],
  memory: MemoryShare,
): { mayHold: MayHold; release(): void } {
  const coveredBytes = 2 * sizeOf(given) + FREE_GROWTH_BYTES;
  const growth = new Reservation(() => memory);
  return {
    mayHold: (sizeBytes) => growth.tryResize(sizeBytes - coveredBytes),
    release: () => growth.release(),
  };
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
