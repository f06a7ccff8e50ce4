// The specification's schema resolution, asked of every value that the writer's schema allows.
// avsc's resolver gives only its first reason, refuses a new namespace, overlooks a decimal's scale, and passes a pair
// of records that it has just refused in another branch of a union.

import { shorten } from '@highwater/protocol/portable';
import { invalidSchema, JSON_CHANGES } from '../format.ts';
import { changeOfBranch, changeOfTime } from './json-meaning.ts';
import {
  type AvroType,
  type EnumType,
  type Field,
  isNamed,
  logicalOf,
  type NamedType,
  nameOf,
  type RecordType,
  shortNameOf,
  type UnionType,
} from './types.ts';

const MAX_REASONS = 50;
/** Aliases and namespaces can make each record of one schema match each record of the other. */
const MAX_STEPS = 5_000_000;

/** The writer's types that a reader's type takes besides its own. */
const PROMOTED_FROM: Partial<Record<AvroType['kind'], readonly AvroType['kind'][]>> = {
  long: ['int'],
  float: ['int', 'long'],
  double: ['int', 'long', 'float'],
  string: ['bytes'],
  bytes: ['string'],
};

export function whyCannotRead(reader: AvroType, writer: AvroType, forJson: boolean): string[] {
  return new Resolution(forJson).run(reader, writer);
}

class Resolution {
  readonly #reasons = new Set<string>();
  readonly #seen = new Map<RecordType, Set<RecordType>>();
  /** Pairs of records wait here, so that neither recursion nor a long chain of names can fill the stack. */
  readonly #records: [reader: RecordType, writer: RecordType][] = [];
  readonly #forJson: boolean;
  #steps = 0;

  constructor(forJson: boolean) {
    this.#forJson = forJson;
  }

  run(reader: AvroType, writer: AvroType): string[] {
    this.#resolve(reader, writer, 'the top level');
    for (const pair of this.#records) {
      if (this.#reasons.size === MAX_REASONS) break;
      this.#resolveFields(...pair);
    }
    return [...this.#reasons];
  }

  #spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS)
      throw invalidSchema(`The schemas take more than ${MAX_STEPS} steps to compare.`);
  }

  #refuse(place: string, reason: string): void {
    if (this.#reasons.size < MAX_REASONS) this.#reasons.add(`At ${shorten(place)}, ${shorten(reason)}.`);
  }

  #refuseForJson(place: string, change: string | undefined): void {
    if (change) this.#refuse(place, `${change}, ${JSON_CHANGES}`);
  }

  #resolve(reader: AvroType, writer: AvroType, place: string): void {
    if (this.#forJson) this.#refuseForJson(place, changeOfBranch(reader, writer));
    for (const branch of writer.kind === 'union' ? writer.branches : [writer])
      this.#resolveBranch(reader, branch, place);
  }

  #resolveBranch(reader: AvroType, writer: AvroType, place: string): void {
    this.#spend(1);
    if (this.#forJson) this.#refuseForJson(place, changeOfTime(reader, writer));
    if (reader.kind === 'union') {
      const branch = this.#branchFor(reader, writer);
      if (branch) this.#resolveBranch(branch, writer, place);
      else this.#refuse(place, `the reader's union has no branch for the writer's ${describe(writer)}`);
    } else if (!this.#matches(reader, writer) || !decimalsAgree(reader, writer)) {
      this.#refuse(place, `the reader's ${describe(reader)} cannot read the writer's ${describe(writer)}`);
    } else if (this.#forJson && stringMeaningOf(reader) !== stringMeaningOf(writer)) {
      this.#refuseForJson(place, `${describe(writer)} becomes ${describe(reader)}`);
    } else if ('items' in reader && 'items' in writer) {
      this.#resolve(reader.items, writer.items, `${place}${reader.kind === 'array' ? '[]' : '{}'}`);
    } else if (reader.kind === 'fixed' && writer.kind === 'fixed' && reader.size !== writer.size) {
      this.#refuse(
        place,
        `the reader's ${describe(reader)} has ${reader.size} bytes, and the writer's has ${writer.size}`,
      );
    } else if (reader.kind === 'enum' && writer.kind === 'enum') {
      this.#resolveSymbols(reader, writer, place);
    } else if (reader.kind === 'record' && writer.kind === 'record') {
      const writers = this.#seen.get(reader) ?? new Set();
      if (!writers.has(writer)) this.#records.push([reader, writer]);
      this.#seen.set(reader, writers.add(writer));
    }
  }

  /** As in Avro's libraries, the branch of the writer's own type comes before the first one that matches. */
  #branchFor(union: UnionType, writer: AvroType): AvroType | undefined {
    const same = union.branches[union.indexesByName.get(nameOf(writer)) ?? -1];
    if (same?.kind === writer.kind) return same;
    this.#spend(union.branches.length);
    return union.branches.find((branch) => this.#matches(branch, writer));
  }

  #matches(reader: AvroType, writer: AvroType): boolean {
    if (reader.kind !== writer.kind) return PROMOTED_FROM[reader.kind]?.includes(writer.kind) ?? false;
    if (!isNamed(reader)) return true;
    const { name } = writer as NamedType;
    this.#spend(reader.aliases.length);
    return shortNameOf(reader.name) === shortNameOf(name) || reader.aliases.includes(name);
  }

  #resolveSymbols(reader: EnumType, writer: EnumType, place: string): void {
    if (reader.defaultSymbol !== undefined) return;
    this.#spend(writer.symbols.length);
    const missing = writer.symbols.filter((symbol) => !reader.indexes.has(symbol));
    if (missing.length > 0)
      this.#refuse(
        place,
        `the reader's ${describe(reader)} has no default, and lacks the writer's ${missing.join(', ')}`,
      );
  }

  #resolveFields(reader: RecordType, writer: RecordType): void {
    for (const field of reader.fields) {
      const place = `${reader.name}.${field.name}`;
      this.#spend(1 + field.aliases.length);
      const [source, rival] = sourcesOf(field, writer);
      if (source && rival)
        this.#refuse(
          place,
          `the reader's field stands for both ${source.name} and ${rival.name} of the writer`,
        );
      else if (this.#forJson && source && source.name !== field.name && reader.fieldsByName.has(source.name))
        this.#refuseForJson(place, `the alias ${source.name} is also the name of another field`);
      else if (source) this.#resolve(field.type, source.type, place);
      // As in Confluent's registry, a default counts even if it does not fit its type.
      else if (field.defaultJson === undefined)
        this.#refuse(place, "the reader's field has no default, and the writer lacks it");
    }
  }
}

/** The writer's fields that have this field's name or one of its aliases. */
function sourcesOf(field: Field, writer: RecordType): Field[] {
  const names = [field.name, ...field.aliases.filter((alias) => alias !== field.name)];
  return names.flatMap((name) => writer.fieldsByName.get(name) ?? []);
}

/** The same bytes are another number under another scale, or as a big-decimal. */
function decimalsAgree(reader: AvroType, writer: AvroType): boolean {
  const readers = decimalNameOf(reader);
  const writers = decimalNameOf(writer);
  return readers === undefined || writers === undefined || readers === writers;
}

/** What a JSON string stands for, in the types that can read each other's bytes. */
function stringMeaningOf(type: AvroType): 'text' | 'base64' | 'decimal' | undefined {
  if (type.kind === 'string') return 'text';
  if (type.kind !== 'bytes' && type.kind !== 'fixed') return undefined;
  return decimalNameOf(type) ? 'decimal' : 'base64';
}

function decimalNameOf(type: AvroType): string | undefined {
  const logical = logicalOf(type);
  if (logical?.name === 'decimal') return `decimal(${logical.precision}, ${logical.scale})`;
  return logical?.name === 'big-decimal' ? logical.name : undefined;
}

function describe(type: AvroType): string {
  const name = isNamed(type) ? `${type.kind} ${type.name}` : type.kind;
  const decimal = decimalNameOf(type);
  return decimal ? `${decimal} in ${name}` : name;
}
