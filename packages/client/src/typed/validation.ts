import { isThenable, notAsync } from '../checks.ts';
import { ValidationError } from '../errors.ts';
import type { Topic, ValidationResult } from '../topic.ts';

/** Returns the validator's output, or throws a `ValidationError`. The result is a promise only if the validator's is. */
export function validateValue<Output>(
  topic: Topic<unknown, Output>,
  value: unknown,
): Output | PromiseLike<Output> {
  return andThen(resultOf(topic, value), (result) => outputOf(topic, result));
}

/** Like `validateValue`, for a caller that cannot wait. An async validator is a `TypeError`. */
export function validateValueNow<Output>(topic: Topic<unknown, Output>, value: unknown): Output {
  return outputOf(topic, notAsync(resultOf(topic, value), `The validator of ${topic.name}`));
}

export function resultOf<Output>(
  { schema }: Topic<unknown, Output>,
  value: unknown,
): ValidationResult<Output> | Promise<ValidationResult<Output>> {
  return schema['~standard'].validate(value);
}

export function outputOf<Output>({ name }: Topic, result: ValidationResult<Output>, advice?: string): Output {
  if (result.issues) throw new ValidationError(name, result.issues, advice);
  return result.value;
}

/** Goes on at once unless the value is a promise, so that synchronous validators keep their callers synchronous. */
export function andThen<Value, Result>(
  value: Value | PromiseLike<Value>,
  next: (value: Value) => Result | PromiseLike<Result>,
): Result | PromiseLike<Result> {
  return isThenable(value) ? Promise.resolve(value).then(next) : next(value);
}
