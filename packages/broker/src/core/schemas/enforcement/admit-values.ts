import { HighwaterError } from '@highwater/protocol';
import {
  isWireFormat,
  MAX_FAULTS,
  type MayHold,
  type RegisteredSchema,
  type SchemaEngine,
  schemaIdOf,
  sizeOf,
  type ValueFault,
} from '@highwater/schemas';
import { valueSubjectOf } from '../catalog.ts';
import type { EnforcementContext } from './context.ts';
import { Subject } from './subject.ts';

/** A schema's defaults can make values grow. A write may grow to this many times its size, and by this much more. */
const MAX_GROWTH = 4;
const MAX_EXTRA_BYTES = 8 * 1024 * 1024;

/** Which values a topic takes. */
interface Rules {
  readonly topic: string;
  /** The schemas that JSON is tried against. A Kafka client's JSON is refused, since its batch is stored as it is. */
  readonly writers: readonly RegisteredSchema[] | undefined;
  readonly ids: ReadonlySet<number>;
  readonly subject: Subject;
}

export interface Admitted {
  /** The values as they are to be stored. One that has a fault is as it was given. */
  readonly values: readonly (Buffer | null)[];
  /** The first values that do not fit, in order. */
  readonly faults: readonly ValueFault[];
  readonly hasSchema: boolean;
}

/** Some of a write's values, and where each is in the write. */
interface Selection {
  readonly values: Buffer[];
  readonly indexes: number[];
}

/**
 * Checks values against their topic's subject. Those in the wire format stay as they are, and JSON is encoded. `mayHold` is
 * asked for memory for the encoded values before any further wait.
 */
export async function admitValues(
  { catalog, schemaEngine }: EnforcementContext,
  topic: string,
  values: readonly (Buffer | null)[],
  takesJson: boolean,
  mayHold?: MayHold,
): Promise<Admitted> {
  const rulesOf = (subject: Subject): Rules => ({
    topic,
    subject,
    writers: takesJson ? subject.writers : undefined,
    ids: subject.liveIds,
  });
  const first = rulesOf(Subject.of(catalog.view ?? (await catalog.catchUp()), topic));
  const admitted = await apply(schemaEngine, first, values, mayHold);
  if (admitted.faults.length === 0) return admitted;

  // A refusal is final, so it must not rest on a view that lacks a new version.
  const subject = Subject.of(await catalog.catchUp(), topic);
  if (takesJson) await subject.findFallbacks(schemaEngine);
  const second = rulesOf(subject);
  return subject === first.subject && second.writers === first.writers
    ? admitted
    : apply(schemaEngine, second, values, mayHold);
}

/** Encodes the repeat of a keyed write, which was admitted under rules that have changed since. Nothing is refused. */
export async function readmitValues(
  { catalog, schemaEngine }: EnforcementContext,
  topic: string,
  values: readonly (Buffer | null)[],
  mayHold: MayHold,
): Promise<Admitted['values']> {
  const subject = Subject.of(await catalog.catchUp(), topic);
  const rules = { topic, subject, writers: subject.schemasOf(subject.allIds), ids: subject.allIds };
  return (await apply(schemaEngine, rules, values, mayHold)).values;
}

async function apply(
  engine: SchemaEngine,
  rules: Rules,
  given: readonly (Buffer | null)[],
  mayHold: MayHold | undefined,
): Promise<Admitted> {
  const { json, wire, wireIds, faults } = sort(rules, given);
  const values = given.slice();
  const maxOutputBytes = MAX_GROWTH * sizeOf(given) + MAX_EXTRA_BYTES;
  for (const { values: selected, indexes } of [json, wire]) {
    if (indexes.length === 0) continue;
    const isJson = selected === json.values;
    const converted = await engine.convert(
      {
        kind: isJson ? 'encode' : 'check',
        schemas: isJson ? (rules.writers ?? []) : rules.subject.schemasOf(wireIds),
        values: selected,
        maxOutputBytes,
      },
      isJson ? mayHold : undefined,
    );
    for (let at = 0; at < converted.values.length; at++)
      values[indexes[at] as number] = converted.values[at] ?? (selected[at] as Buffer);
    if (isJson && mayHold?.(sizeOf(values)) === false)
      throw new HighwaterError(
        'THROTTLING_QUOTA_EXCEEDED',
        'The broker is busy: encoded records fill queued.max.request.bytes. Try again.',
      );
    for (const { index, message } of converted.faults)
      faults.push({ index: indexes[index] as number, message: `${message}.` });
    if (converted.faults.length === 0 && converted.values.length < indexes.length)
      throw new HighwaterError(
        'MESSAGE_TOO_LARGE',
        `With the schema's defaults, the values come to more than ${maxOutputBytes} bytes. Split the write.`,
      );
  }
  if (faults.length > 1) faults.sort((a, b) => a.index - b.index).splice(MAX_FAULTS);
  return { values, faults, hasSchema: rules.ids.size > 0 };
}

/** Tells JSON from the wire format, and finds the faults that need no schema. A tombstone is always allowed. */
function sort(
  { topic, writers, ids }: Rules,
  values: readonly (Buffer | null)[],
): { json: Selection; wire: Selection; wireIds: number[]; faults: ValueFault[] } {
  const json: Selection = { values: [], indexes: [] };
  const wire: Selection = { values: [], indexes: [] };
  const wireIds: number[] = [];
  const faults: ValueFault[] = [];
  for (let index = 0; index < values.length && faults.length < MAX_FAULTS; index++) {
    const value = values[index];
    if (!value) continue;
    const id = isWireFormat(value) ? schemaIdOf(value) : undefined;
    if (id === undefined ? !writers?.length : !ids.has(id)) {
      faults.push({ index, message: whyNoSchema(valueSubjectOf(topic), ids, id) });
      continue;
    }
    if (id !== undefined && !wireIds.includes(id)) wireIds.push(id);
    const selection = id === undefined ? json : wire;
    selection.values.push(value);
    selection.indexes.push(index);
  }
  return { json, wire, wireIds, faults };
}

function whyNoSchema(subject: string, ids: ReadonlySet<number>, id: number | undefined): string {
  if (ids.size === 0)
    return `The topic has value.schema.validation=true, and the subject "${subject}" has no schema. Register one.`;
  return id === undefined
    ? `value is not in the registry's wire format. Use a serializer for the subject "${subject}", or write JSON over HTTP.`
    : `value has the schema id ${id}, which is not a current version of the subject "${subject}".`;
}
