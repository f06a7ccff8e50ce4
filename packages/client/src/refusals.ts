// Turns the body of a refusal into an error.

import {
  ERRORS,
  type ErrorCode,
  type Failure,
  HighwaterError,
  TransactionError,
  type TransactionOutcome,
} from '@highwater/protocol/portable';
import { type RefusedRecord, RefusedTransactionError } from './errors.ts';

export type RecordOutcome =
  { outcome: 'stored'; offset: number } | { outcome: 'rejected' | 'unknown'; code: ErrorCode };

/** A failed write that says what became of each record. */
export class PartialWriteError extends HighwaterError {
  readonly records: readonly RecordOutcome[];

  constructor({ code, message }: Failure, records: readonly RecordOutcome[]) {
    super(code, message);
    this.records = records;
  }
}

/** A request of which nothing was stored, because these records do not fit their topic's schema. */
export class InvalidRecordsError extends HighwaterError {
  readonly invalidRecords: readonly RefusedRecord[];

  constructor({ code, message }: Failure, invalidRecords: readonly RefusedRecord[]) {
    super(code, message);
    this.invalidRecords = invalidRecords;
  }
}

/** A problem of the HTTP API, or else an error of the schema registry's routes, which have Confluent's form. */
interface Refusal {
  readonly code: string;
  readonly detail?: unknown;
  readonly records?: RecordOutcome[];
  readonly invalidRecords?: RefusedRecord[];
  readonly outcome?: TransactionOutcome;
  readonly error_code?: unknown;
  readonly message?: unknown;
}

const PROXY_REFUSALS: ReadonlyMap<number, ErrorCode> = new Map([
  [401, 'SASL_AUTHENTICATION_FAILED'],
  [403, 'CLUSTER_AUTHORIZATION_FAILED'],
]);

const REGISTRY_REFUSALS: ReadonlyMap<number, ErrorCode> = new Map([
  [401, 'SASL_AUTHENTICATION_FAILED'],
  [403, 'TOPIC_AUTHORIZATION_FAILED'],
  [409, 'INVALID_SCHEMA'],
  [422, 'INVALID_SCHEMA'],
  [429, 'THROTTLING_QUOTA_EXCEEDED'],
]);

/** The error is a plain one if the reply is not a broker's. `isOwnJson` says that the client wrote the request's JSON. */
export function errorOf(
  origin: string,
  status: number,
  reply: Refusal | undefined,
  isOwnJson: boolean,
): Error {
  if (typeof reply?.detail === 'string') {
    const { detail, records, invalidRecords, outcome } = reply;
    const failure = { code: knownCode(reply.code), message: detail };
    if (Array.isArray(records)) return new PartialWriteError(failure, records);
    if (Array.isArray(invalidRecords)) {
      return outcome
        ? new RefusedTransactionError(failure, outcome, invalidRecords)
        : new InvalidRecordsError(failure, invalidRecords);
    }
    if (outcome) return new TransactionError(failure, outcome);
    return new HighwaterError(failure.code, isOwnJson ? withoutPosition(detail) : detail);
  }
  if (typeof reply?.error_code === 'number' && typeof reply.message === 'string') {
    const code = REGISTRY_REFUSALS.get(status) ?? (status < 500 ? 'INVALID_REQUEST' : 'BROKER_NOT_AVAILABLE');
    return new HighwaterError(code, reply.message);
  }
  const message = `HTTP ${status}, not from a Highwater broker`;
  // A proxy that refuses the login will go on refusing, so this error is not retriable.
  const code = PROXY_REFUSALS.get(status);
  return code ? new HighwaterError(code, `${origin} refused the request (${message}).`) : new Error(message);
}

/** A newer broker may have codes that this client lacks. */
export function knownCode(code: string): ErrorCode {
  return Object.hasOwn(ERRORS, code) ? (code as ErrorCode) : 'UNKNOWN_SERVER_ERROR';
}

/** A line and column mean nothing to a user when the client wrote the JSON. */
function withoutPosition(detail: string): string {
  return detail.replace(
    /^(?:(In .*?), at|At) line \d+, column \d+:/,
    (_, field = 'In the request') => `${field}:`,
  );
}
