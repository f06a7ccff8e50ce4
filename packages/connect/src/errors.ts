/** An error that retrying cannot mend, so it stops the worker. Its message says what to change. */
export class ConnectError extends Error {
  override readonly name = 'ConnectError';
}

/** Thrown by a sink's `write` to say that one of the records can never succeed, and that none was written. */
export class BadRecordError extends Error {
  override readonly name = 'BadRecordError';
}

/** An error that the worker retries like any other, but no sooner than after `delayMs`. */
export class RetryLaterError extends Error {
  override readonly name = 'RetryLaterError';
  readonly delayMs: number;

  constructor(message: string, delayMs: number) {
    super(message);
    this.delayMs = delayMs;
  }
}
