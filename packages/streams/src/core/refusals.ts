import type { ValidationError } from '@highwater/client';
import type { EncodedRecord, WireRecord } from '@highwater/client/internal';

/** What a batch takes or undoes as a whole: an input record, or the id of an expiry. */
export type Unit = WireRecord | string;

/** What a sink writes in place of a value's original text, if a broker refuses that text. */
export interface Fallback {
  readonly text: string;
  encode(): EncodedRecord;
}

export interface Output {
  readonly topic: string;
  readonly record: EncodedRecord;
  readonly unit: Unit;
  /** Whether the output would be the same if an earlier unit of the batch were skipped. */
  readonly isIndependent: boolean;
  readonly fallback?: Fallback | undefined;
}

/** A broker's reason is text. A `ValidationError` says that the typed topic's readers would refuse the output. */
type Reason = string | ValidationError;

/**
 * The outputs that were refused for their topics' schemas. When the batch is built again, they give way to their
 * fallbacks, or else fail their units.
 */
export class Refusals {
  readonly #byUnit = new Map<Unit, Reason>();
  readonly #byContent = new Map<string, Reason>();
  readonly #texts = new Set<string>();

  /**
   * Takes one transaction's refused outputs, in order. A total may be invalid only because of an earlier record, which
   * will now be skipped. So after the first, an output that depends on state fails only if it comes out the same again.
   */
  add(refused: readonly { output: Output; detail: Reason }[]): void {
    for (const [index, { output, detail }] of refused.entries()) {
      const reason =
        typeof detail === 'string' ? `Topic "${output.topic}" refuses its result. ${detail}` : detail;
      if (output.fallback) this.#texts.add(`${output.topic} ${output.fallback.text}`);
      else if (index > 0 && !output.isIndependent) this.#byContent.set(contentOf(output), reason);
      else if (!this.#byUnit.has(output.unit)) this.#byUnit.set(output.unit, reason);
    }
  }

  needsFallback(topic: string, { text }: Fallback): boolean {
    return this.#texts.size > 0 && this.#texts.has(`${topic} ${text}`);
  }

  checkUnit(unit: Unit): void {
    if (this.#byUnit.size > 0) refuse(this.#byUnit.get(unit));
  }

  checkOutput(output: Output): void {
    if (this.#byContent.size > 0) refuse(this.#byContent.get(contentOf(output)));
  }
}

function refuse(reason: Reason | undefined): void {
  if (reason !== undefined) throw typeof reason === 'string' ? new TypeError(reason) : reason;
}

/** The headers are left out, since a trace gives them a new span each time. */
function contentOf({ topic, record }: Output): string {
  return `${topic} ${record.members.split(',"headers":[', 1)[0]}`;
}
