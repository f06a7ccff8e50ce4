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

/** The disk had no room for a write. The write has been undone, and the log still works. */
export class DiskFullError extends HighwaterError {
  override readonly name = 'DiskFullError';

  constructor(path: string, cause: unknown) {
    super('KAFKA_STORAGE_ERROR', `The disk has no room for ${path} (${messageOf(cause)})`, { cause });
  }
}

/** An error that stops a log until the broker opens it again. */
export type LogFault = LogDamagedError | LogFailedError;

export function isOutOfSpace(error: unknown): boolean {
  return hasErrorCode(error, 'ENOSPC', 'EDQUOT') || (error instanceof Error && isOutOfSpace(error.cause));
}

export function asStorageError(path: string, error: unknown): LogFault {
  if (error instanceof LogDamagedError || error instanceof LogFailedError) return error;
  return new LogFailedError(path, error);
}

/** Resolves to the task's `DiskFullError`, or to undefined if the task succeeds. Other errors still reject. */
export function catchDiskFull(task: Promise<void>): Promise<DiskFullError | undefined> {
  return task.then(
    () => undefined,
    (error: unknown) => (error instanceof DiskFullError ? error : Promise.reject(error)),
  );
}

export function hasErrorCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(error.code as string);
}
