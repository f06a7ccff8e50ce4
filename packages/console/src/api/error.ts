import type { WriteProblem } from '@highwater/protocol/http';

/** A broker's refusal, or with status 0 the lack of an answer. */
export class ApiError extends Error {
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }

  get forbidden(): boolean {
    return this.status === 403;
  }

  /** Whether the topic or group that was asked for does not exist, or no longer does. */
  get gone(): boolean {
    return this.status === 404 || this.status === 410;
  }

  get unanswered(): boolean {
    return this.status === 0;
  }

  /** Whether the same request may work later. */
  get isTransient(): boolean {
    return this.unanswered || this.status === 429 || this.status >= 500;
  }
}

/** The error for a mistake in the user's input, found before anything is sent. */
export function badInput(message: string): ApiError {
  return new ApiError(400, '', message);
}

export function asApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  return new ApiError(500, '', error instanceof Error ? error.message : String(error));
}

/** A proxy's error has a status, and none of a broker's other fields. */
type Problem = Partial<WriteProblem> & { status: number };

export function errorOf({ status, code = '', detail, records }: Problem): ApiError {
  const unsure = records?.some(({ outcome }) => outcome === 'unknown');
  const message = detail ?? `The answer was an error with status ${status}.`;
  return new ApiError(status, code, unsure ? `${message} The record may have been stored.` : message);
}
