import { InvalidValue, type Schema } from '../../src/format.ts';
import { parseJsonSchema } from '../../src/json-schema/index.ts';

export const DRAFT_4 = 'http://json-schema.org/draft-04/schema#';
export const DRAFT_7 = 'http://json-schema.org/draft-07/schema#';
export const DRAFT_2019 = 'https://json-schema.org/draft/2019-09/schema';
export const DRAFT_2020 = 'https://json-schema.org/draft/2020-12/schema';

/** A string is taken as JSON text, so that a test can give numbers that no double holds. */
function textOf(json: unknown): string {
  return typeof json === 'string' ? json : JSON.stringify(json);
}

export function parse(schema: unknown, references: Record<string, unknown> = {}): Schema {
  return parseJsonSchema({
    type: 'JSON',
    text: textOf(schema),
    references: Object.entries(references).map(([name, json]) => ({ name, text: textOf(json) })),
  });
}

/** Returns the message of the refusal, or "ok". */
export function verdict(schema: Schema, value: unknown): string {
  try {
    schema.check(Buffer.isBuffer(value) ? value : Buffer.from(textOf(value)));
    return 'ok';
  } catch (error) {
    if (error instanceof InvalidValue) return error.message;
    throw error;
  }
}

export function open(properties: object, rest: object = {}): object {
  return { type: 'object', properties, ...rest };
}

export function closed(properties: object, rest: object = {}): object {
  return open(properties, { additionalProperties: false, ...rest });
}

export function event(kind: string, properties: object = {}): object {
  return closed({ kind: { const: kind }, ...properties }, { required: ['kind'] });
}

/** `then` is written as a computed key, since the linter takes an object that has it for a promise. */
export function conditional(condition: unknown, whenMet: unknown, otherwise: unknown = true): object {
  return { if: condition, [String('then')]: whenMet, else: otherwise };
}

/** Definitions `d0` to `d<count>`, each of which is made from a reference to the next. */
export function chain(count: number, link: (next: object) => object, last: object): object {
  const links = Array.from({ length: count }, (_, index) => [
    `d${index}`,
    link({ $ref: `#/$defs/d${index + 1}` }),
  ]);
  return { $ref: '#/$defs/d0', $defs: { ...Object.fromEntries(links), [`d${count}`]: last } };
}

export const STRING = { type: 'string' };
export const INTEGER = { type: 'integer' };
export const NUMBER = { type: 'number' };
export const NULL = { type: 'null' };
