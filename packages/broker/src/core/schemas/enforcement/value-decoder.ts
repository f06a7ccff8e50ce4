import { deadLetterTopicOf, decodesValues } from '@highwater/config';
import { getOrInsert } from '@highwater/runtime';
import { isWireFormat, type MayHold, payloadOf, type RegisteredSchema, schemaIdOf } from '@highwater/schemas';
import type { CatalogView } from '../catalog.ts';
import type { EnforcementContext } from './context.ts';
import { Subject } from './subject.ts';

export interface StoredValues {
  readonly topic: string;
  readonly values: readonly (Buffer | null)[];
  /** The topics of which some of the records are dead letters, as far as the reader may describe them. */
  origins(): string[];
}

/** Turns the stored values of topics with a schema into JSON, for HTTP readers. */
export class ValueDecoder {
  readonly #context: EnforcementContext;
  /** For each dead-letter topic, the topics with a schema whose records it gets. Built at its first use after a change. */
  #sources: Map<string, string[]> | undefined;

  constructor(context: EnforcementContext) {
    this.#context = context;
    context.metadata.listen(() => {
      this.#sources = undefined;
    });
  }

  decodes(topic: string): boolean {
    return this.#schemaTopicsOf(topic).length > 0;
  }

  /**
   * Resolves to the JSON of the first values, which is at least one and ends once it has passed `maxBytes`, or once
   * `mayHold` says no. A value that is not of the topic's schemas, as from before they were enforced, is returned as it is.
   */
  async decode(stored: StoredValues, maxBytes: number, mayHold: MayHold): Promise<(Buffer | null)[]> {
    const { values } = stored;
    const schemas = await this.#findSchemas(stored);
    const decoded = [...values];
    const indexes: number[] = [];
    for (let index = 0; index < values.length; index++) {
      const value = values[index];
      const schema = value && isWireFormat(value) && schemas.get(schemaIdOf(value));
      if (!schema) continue;
      // A JSON Schema's payload is the JSON.
      if (schema.source.type === 'JSON') decoded[index] = payloadOf(value);
      else indexes.push(index);
    }
    if (indexes.length === 0) return decoded;
    const converted = await this.#context.schemaEngine.convert(
      {
        kind: 'decode',
        schemas: [...schemas.values()].filter(({ source }) => source.type !== 'JSON'),
        values: indexes.map((index) => values[index] as Buffer),
        maxOutputBytes: maxBytes,
      },
      mayHold,
    );
    for (const [at, json] of converted.values.entries()) if (json) decoded[indexes[at] as number] = json;
    return decoded.slice(0, indexes[converted.values.length]);
  }

  /** Only some subjects are searched, so that a forged record cannot show its reader a schema that is hidden from them. */
  async #findSchemas({ topic, values, origins }: StoredValues): Promise<Map<number, RegisteredSchema>> {
    const { catalog, metadata } = this.#context;
    const ids = new Set<number>();
    for (const value of values) if (value && isWireFormat(value)) ids.add(schemaIdOf(value));
    const found = new Map<number, RegisteredSchema>();
    const search = (view: CatalogView | undefined, topics: readonly string[]): boolean => {
      for (const subject of view ? topics.map((name) => Subject.of(view, name)) : [])
        for (const schema of subject.schemasOf([...ids].filter((id) => subject.allIds.has(id))))
          found.set(schema.id, schema);
      return found.size === ids.size;
    };
    const own = this.#schemaTopicsOf(topic);
    if (search(catalog.view, own)) return found;
    // A deleted topic's subject stays, and its dead letters still need it.
    const others = origins().filter((name) => this.decodes(name) || !metadata.image.topics.has(name));
    if (!search(catalog.view, others)) search(await catalog.catchUp(), [...own, ...others]);
    return found;
  }

  /** The topics whose subjects have the schemas of this topic's values. */
  #schemaTopicsOf(name: string): readonly string[] {
    const topic = this.#context.metadata.image.topics.get(name);
    this.#sources ??= this.#findSources();
    const sources = this.#sources.get(name) ?? [];
    return topic && decodesValues(topic) ? [name, ...sources] : sources;
  }

  #findSources(): Map<string, string[]> {
    const { image } = this.#context.metadata;
    const sources = new Map<string, string[]>();
    for (const queue of image.queues.values())
      for (const { name } of image.topicsOf(queue).filter(decodesValues))
        getOrInsert(sources, deadLetterTopicOf(queue), () => []).push(name);
    return sources;
  }
}
