import { HighwaterError } from '@highwater/protocol';
import { sizeOf } from '@highwater/schemas';
import type { MemoryShare } from '../../../memory/pool.ts';
import type { RecordToWrite } from '../../api.ts';
import { InvalidRecordError } from '../../invalid-record-error.ts';
import { admitValues, readmitValues } from './admit-values.ts';
import type { EnforcementContext } from './context.ts';

/** A request's memory is taken to cover values that grow by this much. */
const FREE_GROWTH_BYTES = 4096;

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
    topic: string,
    records: readonly RecordToWrite[],
    throwUnlessRepeat?: (refusal: unknown) => Promise<void>,
  ): Promise<AdmittedRecords> {
    const given = records.map(({ value }) => value);
    let { values, faults, hasSchema } = await admitValues(this.#context, topic, given, true);
    if (faults[0]) {
      const { index, message } = faults[0];
      const refusal = new InvalidRecordError(index, 'INVALID_RECORD', message, hasSchema ? faults : []);
      if (!throwUnlessRepeat) throw refusal;
      await throwUnlessRepeat(refusal);
      values = await readmitValues(this.#context, topic, given);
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
