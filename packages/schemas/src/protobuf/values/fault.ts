import { InvalidValue } from '../../format.ts';
import { SCHEMA_LIMITS } from '../../source.ts';

/** A refusal whose path is filled in as the stack unwinds, so that a valid value pays nothing for paths. */
export class Fault extends Error {
  readonly path: (string | number)[];

  constructor(fault: string, ...path: (string | number)[]) {
    super(fault);
    this.path = path;
  }
}

export function fail(fault: string, ...path: (string | number)[]): never {
  throw new Fault(fault, ...path);
}

/** Returns the error with `step` at the start of its path. */
export function within(step: string | number | undefined, error: unknown): unknown {
  if (error instanceof Fault && step !== undefined) error.path.unshift(step);
  return error;
}

export const toInvalidValue = (error: unknown): unknown =>
  error instanceof Fault ? new InvalidValue(error.path, error.message) : error;

export const tooLarge = (): InvalidValue =>
  new InvalidValue([], `would be larger than ${SCHEMA_LIMITS.maxValueBytes} bytes`);
