import { enforcesSchema } from '@highwater/config';
import type { TopicRecord } from '@highwater/metadata';
import type { ValuePreview } from '@highwater/protocol';
import { isWireFormat, type MayHold, sizeOf } from '@highwater/schemas';
import type { MemoryShare } from '../../../memory/pool.ts';
import { admitValues } from './admit-values.ts';
import type { EnforcementContext } from './context.ts';
import { growthOf, whyTooLarge } from './record-admission.ts';
import { Subject } from './subject.ts';
import type { ValueDecoder } from './value-decoder.ts';

/** A reply ends with the value that takes it past this size. */
const MAX_REPLY_BYTES = 1024 * 1024;

/** Shows a writer what HTTP readers would get for its values, and stores nothing. */
export class ValuePreviewer {
  readonly #context: EnforcementContext;
  readonly #decoder: ValueDecoder;
  readonly #memory: MemoryShare;

  constructor(context: EnforcementContext, decoder: ValueDecoder, memory: MemoryShare) {
    this.#memory = memory;
    this.#context = context;
    this.#decoder = decoder;
  }

  /** Whether JSON may be read back in another form. That is so for a subject with no version yet, which may get any. */
  async convertsValues(topic: TopicRecord): Promise<boolean> {
    if (!enforcesSchema(topic)) return false;
    const { catalog } = this.#context;
    const [latest] = Subject.of(catalog.view ?? (await catalog.catchUp()), topic.name).writers;
    return latest?.source.type !== 'JSON';
  }

  async preview(topic: TopicRecord, texts: readonly string[]): Promise<ValuePreview> {
    const convertsValues = await this.convertsValues(topic);
    if (!convertsValues || texts.length === 0) return { convertsValues, values: [] };
    const given = texts.map((text) => Buffer.from(text));
    const refusal = whyTooLarge(this.#context, topic, given);
    if (refusal) throw refusal;
    const { mayHold, release } = growthOf(given, this.#memory);
    return { convertsValues, values: await this.#readBack(topic, given, mayHold).finally(release) };
  }

  async #readBack(
    topic: TopicRecord,
    given: readonly Buffer[],
    mayHold: MayHold,
  ): Promise<(string | null)[]> {
    const { values, faults } = await admitValues(this.#context, topic.name, given, true, mayHold);
    const refused = new Set(faults.map(({ index }) => index));
    const stored = values.map((value, index) => (refused.has(index) ? null : value));
    // If some values were refused, the encoding may have stopped before the last.
    const end = stored.findIndex((value) => value && !isWireFormat(value));
    const read = await this.#decoder.decode(
      { topic: topic.name, values: end > 0 ? stored.slice(0, end) : stored, origins: () => [] },
      MAX_REPLY_BYTES,
      (jsonBytes) => mayHold(sizeOf(values) + jsonBytes),
    );
    return read.map((json) => (json && !isWireFormat(json) ? `${json}` : null));
  }
}
