// The limits of the HTTP API that no setting changes.

/** Arrays and objects, one inside another, in a record's value. */
export const MAX_JSON_DEPTH = 128;
/** Of a body that holds no records. */
export const MAX_ADMIN_BODY_BYTES = 64 * 1024;
/** Of a body that lists partitions, as a cursor does. */
export const MAX_GROUP_BODY_BYTES = 2 * 1024 * 1024;
/** In characters, of a client id or an `Idempotency-Key`. */
export const MAX_NAME_LENGTH = 255;

export const DEFAULT_READ_BYTES = 1024 * 1024;
/** Caps both `maxBytes` and the JSON that it turns into. */
export const MAX_READ_BYTES = 16 * 1024 * 1024;
/** A record with more bytes of key, value and headers is rendered a piece at a time, as it is sent. */
export const LARGE_RECORD_BYTES = 1024 * 1024;
export const MAX_WAIT_MS = 60_000;
/** A reply past this has been asked for with a raised `maxBytes`, or holds an unusually large record. */
export const USUAL_REPLY_BYTES = 2 * DEFAULT_READ_BYTES;
/** Of the usual replies to reads that clients have yet to take, and again of the larger ones. */
export const MAX_UNSENT_REPLY_BYTES = 48 * 1024 * 1024;
/** Of the usual replies that several clients share, each counted once. */
export const MAX_SHARED_REPLY_BYTES = 16 * 1024 * 1024;
/** Reads in progress that have no `waitMs`. */
export const MAX_IMMEDIATE_READS = 1024;

/** Leaves room for the rest of the request that brings it back. */
export const MAX_EVENT_ID_LENGTH = 12_000;

/** Requests in a line for memory for their bodies. */
export const MAX_WAITING_UPLOADS = 512;
/** Requests of one connection that wait behind another for their turn to be answered. */
export const MAX_PIPELINED_REQUESTS = 128;
export const REQUEST_HEAD_TIMEOUT_MS = 30_000;
export const MAX_REQUEST_HEAD_BYTES = 16 * 1024;
