// The parameters of the registry's paths and queries. As in Confluent's API, an unknown one is ignored.

import {
  REGISTRY_LIMITS,
  type ReadOptions,
  type VersionChoice,
  type Visibility,
} from '../../core/schemas/api.ts';
import { RegistryError } from '../../core/schemas/registry-error.ts';
import { badParameter, wholeNumber } from '../query.ts';
import { quote, wholeNumbers } from '../wording.ts';

/** Confluent's names for the global settings and for no subject. */
const RESERVED_SUBJECTS = ['__GLOBAL', '__EMPTY'];

/** Drops the name of the default context, or of all contexts, from the start of a subject. */
export function withoutContext(subject: string): string {
  const name = subject.replace(/^:[.*]:/, '');
  if (!name.startsWith(':.')) return name;
  throw new RegistryError(
    'invalidSubject',
    `${quote(subject)} names a context, and this registry has only the default one.`,
  );
}

export function readSubject(text: string): string {
  const subject = withoutContext(text);
  const { maxSubjectBytes } = REGISTRY_LIMITS;
  const isPlain = !/\p{Cc}|^\.{0,2}$/u.test(subject) && !RESERVED_SUBJECTS.includes(subject);
  if (isPlain && Buffer.byteLength(subject) <= maxSubjectBytes) return subject;
  throw new RegistryError(
    'invalidSubject',
    `${quote(text)} is not a valid subject. Use 1 to ${maxSubjectBytes} bytes with no control character, other than ".", "..", ${RESERVED_SUBJECTS.join(' and ')}.`,
  );
}

export function readVersion(text: string): VersionChoice {
  if (text === '-1' || text.toLowerCase() === 'latest') return 'latest';
  const version = wholeNumber(text);
  if (version && version <= REGISTRY_LIMITS.maxNumber) return version;
  throw new RegistryError(
    'invalidVersion',
    `${quote(text)} is not a version. Use "latest", or ${wholeNumbers(1, REGISTRY_LIMITS.maxNumber)}.`,
  );
}

export function readId(text: string): number {
  const id = wholeNumber(text);
  if (id === undefined) throw new RegistryError('schemaNotFound', `There is no schema ${quote(text)}.`);
  return id;
}

export class Query {
  readonly #given: Readonly<Record<string, string | string[] | undefined>>;

  constructor(given: object) {
    this.#given = given as Record<string, string>;
  }

  all(name: string): string[] {
    return [this.#given[name] ?? []].flat();
  }

  text(name: string): string {
    return this.all(name)[0] ?? '';
  }

  /** Python's clients send `True`. */
  flag(name: string): boolean {
    return this.text(name).toLowerCase() === 'true';
  }

  get visibility(): Visibility {
    if (this.flag('deletedOnly') || this.flag('deleted_only')) return 'deleted';
    return this.flag('deleted') ? 'all' : 'live';
  }

  get readOptions(): ReadOptions {
    return {
      visibility: this.flag('deleted') ? 'all' : 'live',
      isSerialized: this.text('format') === 'serialized',
    };
  }

  get subjectPrefix(): string {
    return withoutContext(this.text('subjectPrefix'));
  }

  /** Applies `offset` and `limit`. A limit below 1 means none. */
  page<Item>(items: readonly Item[]): Item[] {
    const offset = this.#count('offset');
    return items.slice(offset, offset + (this.#count('limit') || items.length));
  }

  #count(name: string): number {
    const text = this.text(name);
    const count = /^(-\d+)?$/.test(text) ? 0 : wholeNumber(text);
    if (count === undefined) throw badParameter(name, text, 'a whole number');
    return count;
  }
}
