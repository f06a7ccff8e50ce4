import { HighwaterError, messageOf } from '@highwater/protocol';

/** Bytes that were stored are wrong or gone. */
export class LogDamagedError extends HighwaterError {
  override readonly name = 'LogDamagedError';
  readonly problem: string;

  constructor(path: string, problem: string, options?: ErrorOptions) {
    super('KAFKA_STORAGE_ERROR', `${path} is damaged: ${problem}.`, options);
    this.problem = problem;
  }
}

/** The disk refused a write or a sync. */
export class LogFailedError extends HighwaterError {
  override readonly name = 'LogFailedError';

  constructor(path: string, cause: unknown) {
    super('KAFKA_STORAGE_ERROR', `Could not write ${path}: ${messageOf(cause)}.`, { cause });
  }
}

export function asStorageError(path: string, error: unknown): LogDamagedError | LogFailedError {
  if (error instanceof LogDamagedError || error instanceof LogFailedError) return error;
  return new LogFailedError(path, error);
}

export function hasErrorCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(error.code as string);
}
