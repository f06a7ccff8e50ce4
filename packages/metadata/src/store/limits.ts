import type { Change } from './contract.ts';

/** A reader that is further behind than either of these gets a snapshot. */
export const HISTORY_TRANSACTIONS = 1000;
export const HISTORY_BYTES = 16 * 1024 * 1024;

/** This is within LMDB's limit on keys, and far above a path with the longest topic name. */
const MAX_KEY_BYTES = 1024;

/**
 * Throws unless every key is a path. The leading slash keeps paths apart from the keys that a store uses for itself.
 */
export function checkKeys(changes: readonly Change[]): void {
  for (const [key] of changes) {
    if (key.startsWith('/') && Buffer.byteLength(key) <= MAX_KEY_BYTES) continue;
    throw new RangeError(
      `${JSON.stringify(key.slice(0, 60))} is not a store key, which starts with "/" and has at most ${MAX_KEY_BYTES} bytes.`,
    );
  }
}
