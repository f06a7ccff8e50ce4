// The HTTP front's limits that no setting changes. Those that the API's schemas state are in protocol/src/http.

import { DEFAULT_READ_BYTES } from '@highwater/protocol';

/** The largest body of a request that holds no records. */
export const MAX_ADMIN_BODY_BYTES = 64 * 1024;
/** The largest body of a request that lists partitions, as a cursor does. */
export const MAX_GROUP_BODY_BYTES = 2 * 1024 * 1024;

/** A record with more bytes of key, value and headers is rendered a piece at a time, as it is sent. */
export const LARGE_RECORD_BYTES = 1024 * 1024;
/** A larger reply is outsized: it has been asked for with a raised `maxBytes`, or holds an unusually large record. */
export const USUAL_REPLY_BYTES = 2 * DEFAULT_READ_BYTES;
/** The memory for the usual replies that clients have yet to take. Outsized replies get as much again. */
export const MAX_UNSENT_REPLY_BYTES = 48 * 1024 * 1024;
/** The memory for the usual replies that several clients share, each counted once. */
export const MAX_SHARED_REPLY_BYTES = 16 * 1024 * 1024;
/** The most reads without `waitMs` that may be in progress. */
export const MAX_IMMEDIATE_READS = 1024;

/** An event id comes back in a request's head, and this length leaves room for the rest of that head. */
export const MAX_EVENT_ID_LENGTH = 12_000;

/** The most requests that may wait in one memory share's queue for room for their bodies. */
export const MAX_WAITING_UPLOADS = 512;
/** The most requests of one connection that may wait behind the one that is being answered. */
export const MAX_PIPELINED_REQUESTS = 128;
export const REQUEST_HEAD_TIMEOUT_MS = 30_000;
export const MAX_REQUEST_HEAD_BYTES = 16 * 1024;
