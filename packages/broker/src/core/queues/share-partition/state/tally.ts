import type { DeliveryState } from './delivery-state.ts';
import type { Entry } from './entry.ts';

/** What a walk over the entries and pages finds. */
export interface Tally {
  /** The lowest offset that is not settled, which Kafka calls the share-partition start offset. */
  readonly startOffset: number;
  readonly waiting: number;
  readonly delayed: number;
  /** The earliest wall time at which a delayed record that is still unsettled fell due. */
  readonly firstDueMs: number;
  /** The waiting or locked entry with the lowest offset, of those that had no delay. */
  readonly oldest: Entry | undefined;
}

/** A page counts as delayed until its last entry is due. */
export function tally(state: DeliveryState, nowMs: number): Tally {
  let startOffset = state.scanOffset;
  let waiting = 0;
  let delayed = 0;
  let firstDueMs = Number.POSITIVE_INFINITY;
  let oldest: Entry | undefined;
  for (const entry of state.entries.values()) {
    if (entry.copyOffset === 0) startOffset = Math.min(startOffset, entry.offset);
    if (entry.death) continue;
    if (entry.dueMs > nowMs && !entry.lock) {
      delayed++;
      continue;
    }
    if (!entry.lock) waiting++;
    if (entry.dueMs > 0) firstDueMs = Math.min(firstDueMs, entry.dueMs);
    else if (!oldest || entry.offset < oldest.offset) oldest = entry;
  }
  for (const page of state.pages.values()) {
    startOffset = Math.min(startOffset, page.minOffset);
    if (page.lastDueMs > nowMs) delayed += page.count;
    else waiting += page.count;
    if (page.firstDueMs > 0 && page.firstDueMs <= nowMs) firstDueMs = Math.min(firstDueMs, page.firstDueMs);
  }
  return { startOffset, waiting, delayed, firstDueMs, oldest };
}
