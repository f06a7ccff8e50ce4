/** What a connection may hold, of requests and again of replies, even when the shared memory is spent. */
export const ALLOWANCE_BYTES = 64 * 1024;
/** Produce requests of one connection that await their commit. */
export const MAX_IN_FLIGHT = 128;
/** How long the broker works for one connection before the others get a turn. */
export const TURN_MS = 10;
/** Charged for what a handler does after its first await, which is not measured. */
export const MIN_REQUEST_COST_MS = 0.05;

/** A transfer has stalled if it neither ends nor moves this much in its time. */
export const STEP_BYTES = 256 * 1024;
/** That time, while the shared memory is spent. Otherwise it is `request.timeout.ms`. */
export const CONTENDED_STEP_MS = 2000;
/** How long a client has to take its last replies and hang up. */
export const GOODBYE_MS = 1500;
export const SWEEP_MS = 250;

/** What a client may send in one request, and how long it may take, before it has logged in. */
export const MAX_LOGIN_FRAME_BYTES = 16 * 1024;
export const LOGIN_TIMEOUT_MS = 30_000;
