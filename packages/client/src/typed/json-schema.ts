// Derives the JSON Schema that a broker enforces from a typed topic's validator.

import { messageOf } from '@highwater/protocol/portable';
import { misuse } from '../checks.ts';
import type { Topic, Validator } from '../topic.ts';
import { ClosedSchema, type SchemaNode } from './closed-schema.ts';
import { loosen } from './loosen.ts';
import { loosenValibotNode } from './loosen-valibot.ts';
import { isOldZod, loosenZodNode, NOT_JSON } from './loosen-zod.ts';

/** The part of Standard JSON Schema that describes a validator's input. */
interface Convertible {
  readonly jsonSchema?: { input(options: { target: string; libraryOptions?: object }): SchemaNode };
}

/** This is the draft that Confluent's serializers assume. */
const TARGET = 'draft-07';

const OPTIONS_BY_VENDOR: ReadonlyMap<string, object> = new Map([
  ['zod', { libraryOptions: { unrepresentable: 'any', override: loosenZodNode } }],
  ['valibot', { libraryOptions: { overrideSchema: loosenValibotNode } }],
]);

const closedSchemas = new WeakMap<Validator, ClosedSchema | undefined>();

/** Returns the text of the schema of what writers store, which is the validator's input. */
export function jsonSchemaOf(topic: Topic): string {
  return JSON.stringify(closedSchemaOf(topic)?.root ?? convert(topic));
}

/** Leaves out the fields that the validator strips, and that `jsonSchemaOf` therefore forbids. With none, it returns the same value. */
export function withoutStrippedFields(topic: Topic, value: unknown): unknown {
  const schema = closedSchemaOf(topic);
  return schema ? schema.prune(value) : value;
}

/**
 * Only for Zod does an object with no `additionalProperties` mean one that strips unknown fields. Other libraries
 * describe an object that keeps them in the same way.
 */
function closedSchemaOf(topic: Topic): ClosedSchema | undefined {
  const { schema } = topic;
  if (closedSchemas.has(schema)) return closedSchemas.get(schema);
  let closed: ClosedSchema | undefined;
  try {
    if (schema['~standard'].vendor === 'zod') closed = new ClosedSchema(convert(topic));
  } catch {
    // A topic with no JSON Schema works all the same, and registering it reports the cause.
  }
  closedSchemas.set(schema, closed);
  return closed;
}

function convert({ name, schema }: Topic): SchemaNode {
  const { jsonSchema } = schema['~standard'] as Convertible;
  const advice = "Or give registerSchema the schema's text.";
  if (typeof jsonSchema?.input !== 'function' || isOldZod(schema)) {
    throw misuse(
      `The validator of ${name} gives no Standard JSON Schema that a broker can use. Use Zod 4.3, ArkType 2.2 or later, or Valibot's toStandardJsonSchema. ${advice}`,
    );
  }
  try {
    const options = OPTIONS_BY_VENDOR.get(schema['~standard'].vendor);
    // The copy is ours to change, and shares no node between two places.
    const copy = JSON.parse(JSON.stringify(jsonSchema.input({ target: TARGET, ...options })), refuseNotJson);
    return loosen(copy, schema);
  } catch (error) {
    throw misuse(
      `The validator of ${name} has no JSON Schema (${messageOf(error)}). Have its input be plain JSON. ${advice}`,
    );
  }
}

function refuseNotJson(keyword: string, value: unknown): unknown {
  if (keyword === NOT_JSON) throw new TypeError(`JSON cannot hold a ${value}`);
  return value;
}
