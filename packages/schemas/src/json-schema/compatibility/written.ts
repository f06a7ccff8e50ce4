import { shorten } from '@highwater/protocol/portable';
import { isWhole } from '../numbers.ts';
import {
  ALL_KINDS,
  type CountKeyword,
  closureOf,
  commonKinds,
  KIND,
  kindOf,
  type Subschema,
} from '../subschema.ts';
import { describeCount } from '../wording.ts';
import type { Likeness } from './likeness.ts';
import type { Reasons } from './memo.ts';

/**
 * The values that a writer may have put in one place: those of `kinds` that fit all of `parts`. To overlook one of the
 * writer's keywords only adds values, and so can never make two schemas seem compatible.
 */
export class Written {
  readonly parts: readonly Subschema[];
  readonly kinds: number;

  constructor(schemas: readonly (Subschema | undefined)[], kinds: number = ALL_KINDS) {
    this.parts = closureOf(schemas.filter((schema) => schema !== undefined));
    const isIntegral = this.parts.some(({ multipleOf }) => multipleOf !== undefined && isWhole(multipleOf));
    this.kinds = kinds & commonKinds(this.parts) & (isIntegral ? ~KIND.fraction : ALL_KINDS);
  }

  get key(): string {
    return `${this.kinds}:${this.parts.map((part) => part.id).sort()}`;
  }

  and(...schemas: (Subschema | undefined)[]): Written {
    return new Written([...this.parts, ...schemas], this.kinds);
  }

  only(kinds: number): Written {
    return new Written(this.parts, this.kinds & kinds);
  }

  eachKind(): Written[] {
    return Object.values(KIND).flatMap((kind) => (this.kinds & kind ? [this.only(kind)] : []));
  }

  /** A list that has all the values, and perhaps others. Undefined if they cannot be listed. */
  candidates(): unknown[] | undefined {
    const listed = this.parts.find((part) => part.values)?.values?.values();
    if (!listed && this.kinds & ~(KIND.null | KIND.boolean)) return undefined;
    return [...(listed ?? [null, true, false])].filter((value) => kindOf(value) & this.kinds);
  }

  requires(name: string): boolean {
    return this.parts.some((part) => part.required?.has(name));
  }

  /** The tightest value of a keyword such as `maxItems`. */
  count(keyword: CountKeyword): number {
    const counts = this.parts.flatMap((part) => part[keyword] ?? []);
    return keyword.startsWith('min') ? Math.max(0, ...counts) : Math.min(...counts);
  }
}

/** What the rules for each family of keywords need of the comparison as a whole. */
export interface Comparer {
  readonly likeness: Likeness;
  /** Says why `reader` may refuse one of the values. */
  compare(reader: Subschema | undefined, written: Written): Reasons;
  covers(reader: Subschema | undefined, written: Written): boolean;
  /** Whether there is certainly no such value. */
  isImpossible(written: Written): boolean;
}

export function reason(place: string, text: string): string {
  return `${shorten(place)}: ${text}`;
}

/** The reason for a keyword of the reader that the writer does not guarantee. */
export function stricter(reader: Subschema, keyword: string, demand: string): string {
  return reason(`${reader.place}/${keyword}`, `the reader requires ${demand}, and the writer does not`);
}

export function* compareCount(reader: Subschema, keyword: CountKeyword, written: number): Iterable<string> {
  const limit = reader[keyword];
  if (limit !== undefined && (keyword.startsWith('min') ? written < limit : written > limit))
    yield stricter(reader, keyword, describeCount(keyword, limit));
}
