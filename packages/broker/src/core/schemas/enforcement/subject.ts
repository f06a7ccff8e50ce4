import { getOrInsert } from '@highwater/runtime';
import type { RegisteredSchema, SchemaInspector, SchemaSource } from '@highwater/schemas';
import { type CatalogView, type SubjectVersion, valueSubjectOf } from '../catalog.ts';

/** How many earlier versions JSON is tried against when it does not fit the latest. */
const MAX_FALLBACKS = 10;

const SUBJECTS = new WeakMap<readonly SubjectVersion[], Subject>();

/** The schemas of a topic's values at one moment. A change to the subject gives a new object. */
export class Subject {
  /** The ids of the versions that are not deleted, from the latest back. */
  readonly liveIds: ReadonlySet<number>;
  /** Also the ids of the soft-deleted versions, which stored records may still have. */
  readonly allIds: ReadonlySet<number>;
  readonly #view: CatalogView;
  readonly #schemas = new Map<number, RegisteredSchema | undefined>();
  #writers: readonly RegisteredSchema[] | undefined;
  #findingFallbacks: Promise<void> | undefined;

  static of(view: CatalogView, topic: string): Subject {
    const versions = view.versionsOf(valueSubjectOf(topic));
    return getOrInsert(SUBJECTS, versions, () => new Subject(view, versions));
  }

  private constructor(view: CatalogView, versions: readonly SubjectVersion[]) {
    const latestFirst = versions.toReversed();
    this.#view = view;
    this.liveIds = new Set(latestFirst.filter(({ isDeleted }) => !isDeleted).map(({ id }) => id));
    this.allIds = new Set(latestFirst.map(({ id }) => id));
  }

  /** The schemas that JSON is encoded with, in the order in which they are tried. */
  get writers(): readonly RegisteredSchema[] {
    this.#writers ??= this.schemasOf([...this.liveIds].slice(0, 1));
    return this.#writers;
  }

  /** Leaves out an id that was permanently deleted since this object was made. */
  schemasOf(ids: Iterable<number>): RegisteredSchema[] {
    return [...ids].flatMap((id) => getOrInsert(this.#schemas, id, () => this.#load(id)) ?? []);
  }

  /**
   * Adds to `writers` the earlier versions that the latest can read. So when a version drops a field, the producers that
   * still send the field go on working, as Kafka clients with the earlier id do.
   */
  findFallbacks(inspector: SchemaInspector): Promise<void> {
    this.#findingFallbacks ??= this.#findFallbacks(inspector).catch((error) => {
      this.#findingFallbacks = undefined;
      throw error;
    });
    return this.#findingFallbacks;
  }

  async #findFallbacks(inspector: SchemaInspector): Promise<void> {
    const [latest, ...earlier] = this.schemasOf([...this.liveIds].slice(0, 1 + MAX_FALLBACKS));
    // A JSON Schema that can read another takes all of its values anyway.
    if (!latest || latest.source.type === 'JSON') return;
    const readable: RegisteredSchema[] = [];
    for (const schema of earlier)
      if (await canRead(inspector, latest.source, schema.source)) readable.push(schema);
    if (readable.length > 0) this.#writers = [latest, ...readable];
  }

  #load(id: number): RegisteredSchema | undefined {
    const source = this.#view.sourceOf(id);
    return source && { id, source };
  }
}

async function canRead(
  inspector: SchemaInspector,
  reader: SchemaSource,
  writer: SchemaSource,
): Promise<boolean> {
  try {
    return (await inspector.whyCannotRead(reader, writer, true)).length === 0;
  } catch (error) {
    if (Object(error).code === 'INVALID_SCHEMA') return false;
    throw error;
  }
}
