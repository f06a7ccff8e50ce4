/** What `Idempotency-Key-Retention` may ask for. `full` is the cluster's `idempotency.key.retention.ms`. */
export const KEY_RETENTIONS = ['full', 'short'] as const;

export type KeyRetention = (typeof KEY_RETENTIONS)[number];

/** After this long, a key with `short` retention may be forgotten to make room for others. */
export const SHORT_KEY_RETENTION_MS = 30 * 60_000;
