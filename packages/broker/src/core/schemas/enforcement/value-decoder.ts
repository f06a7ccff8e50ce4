import { deadLetterTopicOf, decodesValues } from '@highwater/config';
import { getOrInsert } from '@highwater/runtime';
import { isWireFormat, payloadOf, type RegisteredSchema, schemaIdOf } from '@highwater/schemas';
import type { CatalogView } from '../catalog.ts';
import type { EnforcementContext } from './context.ts';
import { Subject } from './subject.ts';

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
   * Resolves to the JSON of the first values, which is at least one and ends once it has passed `maxBytes`. A value that
   * is not of the topic's schemas, as from before they were enforced, is returned as it is.
   */
  async decode(
    topic: string,
    values: readonly (Buffer | null)[],
    maxBytes: number,
  ): Promise<(Buffer | null)[]> {
    const schemas = await this.#findSchemas(topic, values);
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
    const converted = await this.#context.schemaEngine.convert({
      kind: 'decode',
      schemas: [...schemas.values()].filter(({ source }) => source.type !== 'JSON'),
      values: indexes.map((index) => values[index] as Buffer),
      maxOutputBytes: maxBytes,
    });
    for (const [at, json] of converted.values.entries()) if (json) decoded[indexes[at] as number] = json;
    return decoded.slice(0, indexes[converted.values.length]);
  }

  /** Only the topic's own subject is searched, so a record cannot show its reader a schema that is hidden from them. */
  async #findSchemas(
    topic: string,
    values: readonly (Buffer | null)[],
  ): Promise<Map<number, RegisteredSchema>> {
    const { catalog } = this.#context;
    const ids = new Set<number>();
    for (const value of values) if (value && isWireFormat(value)) ids.add(schemaIdOf(value));
    const findIn = (view: CatalogView | undefined): Map<number, RegisteredSchema> => {
      const subjects = view ? this.#schemaTopicsOf(topic).map((name) => Subject.of(view, name)) : [];
      const found = subjects.flatMap((subject) =>
        subject.schemasOf([...ids].filter((id) => subject.allIds.has(id))),
      );
      return new Map(found.map((schema) => [schema.id, schema]));
    };
    const known = findIn(catalog.view);
    return known.size === ids.size ? known : findIn(await catalog.catchUp());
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
