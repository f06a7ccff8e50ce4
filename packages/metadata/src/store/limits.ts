import type { Change } from './contract.ts';

/** A reader that is further behind than either of these gets a snapshot. */
export const HISTORY_TRANSACTIONS = 1000;
export const HISTORY_BYTES = 16 * 1024 * 1024;

/** Within LMDB's limit, and far above a path with the longest topic name. */
const MAX_KEY_BYTES = 1024;

/** The leading slash keeps these keys apart from a store's own. */
export function checkKeys(changes: readonly Change[]): void {
  for (const [key] of changes) {
    if (key.startsWith('/') && Buffer.byteLength(key) <= MAX_KEY_BYTES) continue;
    throw new RangeError(
      `${JSON.stringify(key.slice(0, 60))} is not a store key, which starts with "/" and has at most ${MAX_KEY_BYTES} bytes.`,
    );
  }
}
