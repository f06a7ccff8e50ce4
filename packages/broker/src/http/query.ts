import type { HighwaterError } from '@highwater/protocol';
import type { TObject } from 'typebox';
import { invalidRequest, oneOf, quote, wholeNumbers } from './wording.ts';

/** The part of JSON Schema that the parameters of paths and queries use. */
interface Parameter {
  readonly type?: string;
  readonly enum?: readonly string[];
  readonly minimum?: number;
  readonly maximum?: number;
}

export function wholeNumber(text: string): number | undefined {
  return /^\d+$/.test(text) && Number.isSafeInteger(Number(text)) ? Number(text) : undefined;
}

export function badParameter(name: string, text: string, allowed: string): HighwaterError {
  const fault = /^\d+$/.test(text) && wholeNumber(text) === undefined ? ', which is not below 2^53' : '';
  return invalidRequest(`${name} is ${quote(text)}${fault}. Use ${allowed}.`);
}

/**
 * Checks the parameters of a path or query against their schema, and turns integers into numbers.
 * Loading and compiling a general validator would cost each broker time and memory at its start.
 */
export function readParameters(schema: TObject | undefined, given: object): Record<string, string | number> {
  const known: Record<string, Parameter> = schema?.properties ?? {};
  const values: Record<string, string | number> = {};
  for (const name in given) {
    const text: unknown = given[name as keyof object];
    if (!Object.hasOwn(known, name)) {
      const advice = schema ? `Use ${oneOf(Object.keys(known))}.` : 'This request takes none.';
      throw invalidRequest(`Unknown query parameter ${quote(name)}. ${advice}`);
    }
    if (typeof text !== 'string')
      throw invalidRequest(`The query parameter ${name} is given more than once.`);
    values[name] = readParameter(name, text, known[name] as Parameter);
  }
  return values;
}

function readParameter(name: string, text: string, parameter: Parameter): string | number {
  if (parameter.enum?.includes(text) === false) throw badParameter(name, text, oneOf(parameter.enum));
  if (parameter.type !== 'integer') return text;
  const { minimum = 0, maximum } = parameter;
  const value = wholeNumber(text);
  if (value !== undefined && value >= minimum && value <= (maximum ?? value)) return value;
  throw badParameter(name, text, wholeNumbers(minimum, maximum));
}
