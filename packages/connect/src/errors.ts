/** Stops the worker. Its message says what to change. */
export class ConnectError extends Error {
  override readonly name = 'ConnectError';
}

/** From a sink's `write`: one of these records can never succeed, and none of them was written. */
export class BadRecordError extends Error {
  override readonly name = 'BadRecordError';
}

/** Is retried like any other error, but no sooner than `delayMs`. */
export class RetryLaterError extends Error {
  override readonly name = 'RetryLaterError';
  readonly delayMs: number;

  constructor(message: string, delayMs: number) {
    super(message);
    this.delayMs = delayMs;
  }
}
