import { checkTopicName, HighwaterError } from '@highwater/protocol/portable';
import { invalidConfig, shown } from './checks.ts';

/** One fault that a validator found. */
export interface ValidationIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export type ValidationResult<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly ValidationIssue[] };

/** A schema of any library that follows Standard Schema, such as Zod, Valibot or ArkType. */
export interface Validator<Input = unknown, Output = Input> {
  readonly '~standard': {
    readonly version: 1;
    readonly vendor: string;
    readonly validate: (value: unknown) => ValidationResult<Output> | Promise<ValidationResult<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

/** A typed topic. Writers give values of `Input`, and readers get values of `Output`. */
export interface Topic<Input = unknown, Output = Input, Name extends string = string> {
  readonly name: Name;
  readonly schema: Validator<Input, Output>;
}

/** The type of the values that are written to a typed topic. */
export type TopicInput<T extends Topic> = NonNullable<T['schema']['~standard']['types']>['input'];

/** The type of the values that are read from a typed topic. */
export type TopicOutput<T extends Topic> = NonNullable<T['schema']['~standard']['types']>['output'];

/** These fields, with a typed topic allowed wherever they name a topic. */
export type WithTopics<Fields> = {
  [Name in keyof Fields]: Name extends 'topic' | 'deadLetterTopic'
    ? Fields[Name] | Topic
    : Name extends 'topics'
      ? Fields[Name] | readonly (string | Topic)[]
      : Fields[Name];
};

/** Declares a topic's type. The result stands wherever a topic's name does. This call does not reach the cluster. */
export function defineTopic<Input, Output, Name extends string = string>(
  name: Name,
  schema: Validator<Input, Output>,
): Topic<Input, Output, Name> {
  if (typeof name !== 'string')
    throw new HighwaterError('INVALID_TOPIC_EXCEPTION', `The topic is ${shown(name)}. Use its name.`);
  checkTopicName(name);
  if (!isValidator(schema))
    throw invalidConfig(
      `The schema of ${name} is ${shown(schema)}. Use a Standard Schema, such as one of Zod, Valibot or ArkType.`,
    );
  return Object.freeze({ name, schema });
}

/** A topic is known by its shape, so that it may come from another copy of this library. */
export function isTopic(value: unknown): value is Topic {
  if (typeof value !== 'object' || value === null) return false;
  const { name, schema } = value as Partial<Topic>;
  return typeof name === 'string' && isValidator(schema);
}

/** Returns a typed topic's name. Anything else is returned as it is, for the caller to check. */
export function topicNameOf<Other = string>(topic: Topic | Other): string | Other {
  return isTopic(topic) ? topic.name : topic;
}

/** Puts names in the place of the typed topics among the fields, and in their lists. */
export function withTopicNames(fields: object): object {
  const named = Object.entries(fields).map(([name, value]) => [
    name,
    Array.isArray(value) ? value.map(topicNameOf) : topicNameOf(value),
  ]);
  return Object.fromEntries(named);
}

function isValidator(value: unknown): value is Validator {
  return typeof (value as Partial<Validator> | null | undefined)?.['~standard']?.validate === 'function';
}
