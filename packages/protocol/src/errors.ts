export interface ErrorKind {
  /** Whether the same request can succeed later, unchanged. */
  readonly retriable: boolean;
  readonly httpStatus: number;
}

function kind(httpStatus: number, retriable = false): ErrorKind {
  return { httpStatus, retriable };
}

/** Every error that a client can see, under Kafka's name where Kafka has one. `KAFKA_ERRORS` has the numbers. */
export const ERRORS = {
  UNKNOWN_SERVER_ERROR: kind(500),
  OFFSET_OUT_OF_RANGE: kind(416),
  CORRUPT_MESSAGE: kind(400),
  UNKNOWN_TOPIC_OR_PARTITION: kind(404),
  LEADER_NOT_AVAILABLE: kind(503, true),
  NOT_LEADER_OR_FOLLOWER: kind(503, true),
  REQUEST_TIMED_OUT: kind(504, true),
  BROKER_NOT_AVAILABLE: kind(503, true),
  MESSAGE_TOO_LARGE: kind(413),
  NETWORK_EXCEPTION: kind(503, true),
  COORDINATOR_NOT_AVAILABLE: kind(503, true),
  INVALID_TOPIC_EXCEPTION: kind(400),
  NOT_ENOUGH_REPLICAS: kind(503, true),
  NOT_ENOUGH_REPLICAS_AFTER_APPEND: kind(503, true),
  INVALID_REQUIRED_ACKS: kind(400),
  INCONSISTENT_GROUP_PROTOCOL: kind(409),
  INVALID_GROUP_ID: kind(400),
  UNKNOWN_MEMBER_ID: kind(409),
  INVALID_SESSION_TIMEOUT: kind(400),
  TOPIC_AUTHORIZATION_FAILED: kind(403),
  GROUP_AUTHORIZATION_FAILED: kind(403),
  CLUSTER_AUTHORIZATION_FAILED: kind(403),
  INVALID_TIMESTAMP: kind(400),
  TOPIC_ALREADY_EXISTS: kind(409),
  INVALID_PARTITIONS: kind(400),
  INVALID_REPLICATION_FACTOR: kind(400),
  INVALID_REPLICA_ASSIGNMENT: kind(400),
  INVALID_CONFIG: kind(400),
  NOT_CONTROLLER: kind(503, true),
  INVALID_REQUEST: kind(400),
  OUT_OF_ORDER_SEQUENCE_NUMBER: kind(409),
  INVALID_PRODUCER_EPOCH: kind(409),
  INVALID_TXN_STATE: kind(409),
  TRANSACTIONAL_ID_AUTHORIZATION_FAILED: kind(403),
  KAFKA_STORAGE_ERROR: kind(503, true),
  SASL_AUTHENTICATION_FAILED: kind(401),
  NON_EMPTY_GROUP: kind(409),
  GROUP_ID_NOT_FOUND: kind(404),
  FETCH_SESSION_ID_NOT_FOUND: kind(503, true),
  TOPIC_DELETION_DISABLED: kind(403),
  OFFSET_NOT_AVAILABLE: kind(503, true),
  PREFERRED_LEADER_NOT_AVAILABLE: kind(409),
  GROUP_MAX_SIZE_REACHED: kind(409),
  FENCED_INSTANCE_ID: kind(409),
  ELIGIBLE_LEADERS_NOT_AVAILABLE: kind(409),
  INVALID_RECORD: kind(400),
  THROTTLING_QUOTA_EXCEEDED: kind(429, true),
  RESOURCE_NOT_FOUND: kind(404),
  UNACCEPTABLE_CREDENTIAL: kind(400),
  UNKNOWN_TOPIC_ID: kind(410),
  BROKER_ID_NOT_REGISTERED: kind(404),
  INVALID_RECORD_STATE: kind(409),
  POLICY_VIOLATION: kind(403),
  INVALID_CURSOR: kind(400),
  STALE_CURSOR: kind(409),
  CURSOR_ALREADY_USED: kind(409),
  NO_OFFSET_FOR_PARTITION: kind(409),
  IDEMPOTENCY_KEY_REUSED: kind(422),
  INVALID_SCHEMA: kind(422),
  ROUTE_NOT_FOUND: kind(404),
  METHOD_NOT_ALLOWED: kind(405),
  UPLOAD_TIMED_OUT: kind(408, true),
  UNSUPPORTED_MEDIA_TYPE: kind(415),
  REQUEST_HEADERS_TOO_LARGE: kind(431),
} as const satisfies Record<string, ErrorKind>;

export type ErrorCode = keyof typeof ERRORS;

/** An error as plain data, for replies that report on several partitions. */
export interface Failure {
  readonly code: ErrorCode;
  readonly message: string;
}

/** An error that a client can see, like Kafka's `ApiException`. */
export class HighwaterError extends Error implements Failure {
  override readonly name: string = 'HighwaterError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }

  static from(failure: Failure): HighwaterError {
    return new HighwaterError(failure.code, failure.message);
  }

  get retriable(): boolean {
    return ERRORS[this.code].retriable;
  }
}

/**
 * What became of a transaction whose request failed. `committed` means that some of its records are not readable
 * yet.
 */
export type TransactionOutcome = 'aborted' | 'committed' | 'unknown';

export class TransactionError extends HighwaterError {
  override readonly name: string = 'TransactionError';
  readonly outcome: TransactionOutcome;

  constructor({ code, message }: Failure, outcome: TransactionOutcome) {
    super(code, message);
    this.outcome = outcome;
  }
}

/** An error that stops a service from starting. Its message tells the operator enough, so no stack is shown. */
export class StartupError extends Error {
  override readonly name = 'StartupError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function toFailure(error: unknown): Failure {
  return {
    code: error instanceof HighwaterError ? error.code : 'UNKNOWN_SERVER_ERROR',
    message: messageOf(error),
  };
}
