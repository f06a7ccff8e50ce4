/** What a connection may hold, of requests and again of replies, even when the pools are full. */
export const ALLOWANCE_BYTES = 64 * 1024;
/** The most Produce requests of one connection that may await their commit. */
export const MAX_IN_FLIGHT = 128;
/** A time slice: how long the broker works for one connection before it lets the others go first. */
export const TIME_SLICE_MS = 10;
/** Each request uses at least this much of a time slice, since work after a handler's first await is not measured. */
export const MIN_REQUEST_COST_MS = 0.05;

/** How long a client has to take its last replies and hang up. */
export const GOODBYE_MS = 1500;

/** What a client may send in one request, and how long it may take, before it has logged in. */
export const MAX_LOGIN_FRAME_BYTES = 16 * 1024;
export const LOGIN_TIMEOUT_MS = 30_000;
