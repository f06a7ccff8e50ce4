// The fixed values of the HTTP API. This file must not import TypeBox, because the client loads it.

/**
 * A body of this type has three parts: the length of a JSON head as a 32-bit big-endian number, that head, and
 * uncompressed Kafka record batches. The head has `partitions` where a JSON body has `records`. A write may send this
 * type, and a read or a poll may ask for it in `Accept`.
 */
export const RECORD_BATCHES_TYPE = 'application/vnd.highwater.batches';
export const HEAD_LENGTH_BYTES = 4;
export const PROBLEM_MEDIA_TYPE = 'application/problem+json';

/** How a JSON string can stand for bytes. */
export const TEXT_FORMATS = ['text', 'base64'] as const;
export const VALUE_FORMATS = ['json', ...TEXT_FORMATS] as const;
export type Format = (typeof VALUE_FORMATS)[number];

/** The ways to write a time, in the words that descriptions and error messages use. */
export const TIME_FORMS = 'epoch milliseconds, or ISO 8601 with a zone, such as 2030-01-31T12:00:00Z';

/** A smaller body fits in one packet, so neither side compresses it. */
export const MIN_GZIP_BYTES = 1024;

export const MAX_RECORDS_PER_WRITE = 100_000;
export const MAX_HEADERS_PER_WRITE = 200_000;
/** How deeply arrays and objects may nest in a record's value. */
export const MAX_JSON_DEPTH = 128;
/** The most characters in a client id or an `Idempotency-Key`. */
export const MAX_NAME_LENGTH = 255;

export const DEFAULT_READ_BYTES = 1024 * 1024;
/** This limit caps both a read's `maxBytes` and the JSON that the records turn into. */
export const MAX_READ_BYTES = 16 * 1024 * 1024;
export const MAX_WAIT_MS = 60_000;

export const RECEIVE_DEFAULTS = { maxRecords: 10, waitMs: 5000 } as const;

export const QUEUE_LIMITS = {
  /** The most records in one receive, and the most receipts in each list of one settle. */
  maxRecords: 10_000,
  maxTopics: 100,
  minLockMs: 100,
  maxLockMs: 12 * 3_600_000,
  /** Ten years. A time that is further off was most likely given in the wrong unit. */
  maxDelayMs: 3653 * 86_400_000,
  maxAttempts: 10_000,
  maxMultiplier: 100,
  maxReasonLength: 1000,
} as const;

/** With the value `false`, this request header keeps the request's own trace context out of its records. */
export const TRACE_RECORDS_HEADER = 'trace-records';

/** The most values that one request may ask to preview. */
export const MAX_PREVIEWED_VALUES = 1000;
