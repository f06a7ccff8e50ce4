import type { EncodedRecord, WireRecord } from '@highwater/client/internal';

/** What a batch takes or undoes as a whole: an input record, or the id of an expiry. */
export type Unit = WireRecord | string;

export interface Output {
  readonly topic: string;
  readonly record: EncodedRecord;
  readonly unit: Unit;
  /** Whether the output would be the same if an earlier unit of the batch were skipped. */
  readonly isIndependent: boolean;
}

/** The outputs that a broker refused for their topics' schemas. When the batch is built again, they fail their units. */
export class Refusals {
  readonly #byUnit = new Map<Unit, string>();
  readonly #byContent = new Map<string, string>();

  /**
   * Takes one transaction's refused outputs, in order. A total may be invalid only because of an earlier record, which
   * will now be skipped. So after the first, an output that depends on state fails only if it comes out the same again.
   */
  add(refused: readonly { output: Output; detail: string }[]): void {
    for (const [index, { output, detail }] of refused.entries()) {
      const message = `Topic "${output.topic}" refuses its result. ${detail}`;
      if (index > 0 && !output.isIndependent) this.#byContent.set(contentOf(output), message);
      else if (!this.#byUnit.has(output.unit)) this.#byUnit.set(output.unit, message);
    }
  }

  checkUnit(unit: Unit): void {
    if (this.#byUnit.size > 0) refuse(this.#byUnit.get(unit));
  }

  checkOutput(output: Output): void {
    if (this.#byContent.size > 0) refuse(this.#byContent.get(contentOf(output)));
  }
}

function refuse(message: string | undefined): void {
  if (message !== undefined) throw new TypeError(message);
}

/** The headers are left out, since a trace gives them a new span each time. */
function contentOf({ topic, record }: Output): string {
  return `${topic} ${record.members.split(',"headers":[', 1)[0]}`;
}
