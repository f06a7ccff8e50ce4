import { shorten } from '@highwater/protocol/portable';
import { describePath, keysOf, ValidationError } from '../errors.ts';
import { stringifyJson } from '../json.ts';
import type { Topic, ValidationIssue } from '../topic.ts';
import type { ChangedMeaning } from './changed-meaning.ts';
import { isPlainObject } from './same-data.ts';

/** The error for a value that the validator takes as it was written, and refuses as `read`, which a reader would get. */
export function readBackError(
  { name }: Topic,
  issues: readonly ValidationIssue[],
  read: unknown,
): ValidationError {
  const advice = `The value fits as it was given, but the topic's Avro or Protobuf schema changes it: a reader would get ${describeField(read, issues[0])}. Have the validator take that form too.`;
  return new ValidationError(name, issues, advice);
}

/** The error for a value of which a reader's validator would make something else than the writer's does. */
export function changedMeaningError(
  topic: Topic,
  { path, meant, got }: ChangedMeaning,
  read: unknown,
): ValidationError {
  const message = `It would be read as ${show(got)}, and not as ${show(meant)}`;
  return readBackError(topic, [{ path, message }], read);
}

/** A validator's output need not be JSON. */
function show(output: unknown): string {
  if (output instanceof Date) return output.toJSON() ?? String(output);
  return typeof output === 'object' && output !== null ? 'an object' : shorten(String(output));
}

function describeField(read: unknown, issue: ValidationIssue | undefined): string {
  const keys = keysOf(issue?.path);
  let part = read;
  for (const key of keys) {
    if (typeof part !== 'object' || part === null || !Object.hasOwn(part, key)) {
      const names = isPlainObject(part) ? Object.keys(part) : [];
      return `no ${describePath(keys)}${names.length > 0 ? `, only the fields ${shortJsonOf(names)}` : ''}`;
    }
    part = (part as Record<PropertyKey, unknown>)[key];
  }
  return `${shortJsonOf(part)} for ${describePath(keys)}`;
}

function shortJsonOf(value: unknown): string {
  return shorten(stringifyJson(value));
}
