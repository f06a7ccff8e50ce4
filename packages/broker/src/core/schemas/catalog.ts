import type { SchemaSource } from '@highwater/schemas';

export interface SubjectVersion {
  readonly version: number;
  readonly id: number;
  /** Whether the version was soft-deleted. One that was deleted permanently is not listed. */
  readonly isDeleted: boolean;
}

/** The registry's state, as far as this broker has replayed it. */
export interface CatalogView {
  /** The oldest version comes first. The same array is returned until the subject changes. */
  versionsOf(subject: string): readonly SubjectVersion[];
  /** Undefined if no version of any subject has this id. */
  sourceOf(id: number): SchemaSource | undefined;
}

/** What topics that enforce a schema need of the registry. */
export interface SchemaCatalog {
  /** Undefined until `catchUp` has first resolved. From then on the broker follows the registry's log. */
  readonly view: CatalogView | undefined;
  /**
   * Resolves once the view has every change that was committed before the call. Calls that overlap share their reads.
   * It rejects with a retriable error if the registry's partition cannot be read.
   */
  catchUp(): Promise<CatalogView>;
}

/** The subject that has the schemas of a topic's values, as under Confluent's `TopicNameStrategy`. */
export function valueSubjectOf(topic: string): string {
  return `${topic}-value`;
}
