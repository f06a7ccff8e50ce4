// The JSON text that travels with a value, so that a value which user code leaves alone is written as it was read.

import { JsonDecimal } from '@highwater/client';
import { isPlainObject, stringifyJson } from '@highwater/client/internal';

/** The text of a value from a typed topic, whose validator may have stripped, added or transformed fields. */
export interface ValidatedJson {
  readonly text: string;
  /** The JSON of the validator's output, which shows whether user code has since changed the value in place. */
  readonly output: string;
}

export type OriginalJson = string | ValidatedJson;

export function textOf(json: OriginalJson): string {
  return typeof json === 'string' ? json : json.text;
}

/** Pairs a text with the value that a validator made of it. A value that JSON cannot hold keeps no text. */
export function validatedJson(text: string, value: unknown): OriginalJson | undefined {
  const output = jsonIfAny(value);
  if (output === undefined) return undefined;
  return output === text ? text : { text, output };
}

export function isUnchanged(value: unknown, { output }: ValidatedJson): boolean {
  return jsonIfAny(value) === output;
}

export function jsonIfAny(value: unknown): string | undefined {
  try {
    return stringifyJson(value);
  } catch {
    return undefined;
  }
}

/** Whether two parsed JSON values are equal, but for fields that only the objects of `whole` have. */
export function includes(whole: unknown, part: unknown): boolean {
  if (Array.isArray(whole) && Array.isArray(part))
    return whole.length === part.length && part.every((item, index) => includes(whole[index], item));
  if (isPlainObject(whole) && isPlainObject(part))
    return Object.keys(part).every((name) => Object.hasOwn(whole, name) && includes(whole[name], part[name]));
  if (whole instanceof JsonDecimal && part instanceof JsonDecimal) return whole.text === part.text;
  return whole === part;
}
