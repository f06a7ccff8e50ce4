// The records of a state partition. These types are stored as JSON, so renaming a field changes the format.

import type { Changes, DeliveryState } from '../state/delivery-state.ts';
import { byOffset, type Entry, type Page } from '../state/entry.ts';
import { decodeEntries, encodeEntries, type StoredEntries } from '../state/entry-codec.ts';

export const STATE_FORMAT_VERSION = 1;

/** A range of a dead-letter partition in which one producer id marks this share partition's dead letters. */
export interface DeadLetterSpan {
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
  readonly producerId: number;
  readonly fromOffset: number;
  readonly toOffset: number;
  readonly count: number;
  /** The letters are being sent back to the queue. */
  readonly isRedriving?: true | undefined;
}

export interface DeadLetterBatch {
  readonly target: { readonly topic: string; readonly topicId: string; readonly partition: number };
  /** The records' offsets in the partition that the queue reads. */
  readonly offsets: readonly number[];
}

export interface DeadLetterProgress {
  readonly producerId: number;
  /** Each batch of dead letters has an epoch of its own. */
  readonly producerEpoch: number;
  /** The batch of that epoch, until it is known to be stored. */
  readonly sending?: DeadLetterBatch | undefined;
  readonly spans: readonly DeadLetterSpan[];
}

/** A settle call's id, and the indexes of the settlements that it was refused. */
export type AnsweredCall = readonly [callId: number, refused: readonly number[]];

type StoredPage = readonly [
  stateOffset: number,
  count: number,
  minOffset: number,
  firstDueMs: number,
  lastDueMs: number,
  keyHash: number,
  place: number,
];

/** The entries and pages that a record adds, replaces or removes. */
interface StateChange {
  readonly entries?: StoredEntries;
  /** Pairs of a first offset and a count. */
  readonly removed?: readonly number[];
  readonly pages?: readonly StoredPage[];
  readonly removedPages?: readonly number[];
}

/** A checkpoint has the whole state, and a delta has what changed. Kafka's are `ShareSnapshot` and `ShareUpdate`. */
export interface StateBody extends StateChange {
  /** The data partition's leader epoch, in which the offsets are valid. */
  readonly leaderEpoch: number;
  readonly scanOffset: number;
  readonly nextPlace: number;
  /** Whether the entries have their keys' hashes. */
  readonly orderByKey: boolean;
  readonly calls?: readonly AnsweredCall[];
  readonly deadLetters?: DeadLetterProgress | undefined;
}

export interface StateRecord extends StateBody {
  readonly version: number;
  /** Where the latest checkpoint is. A checkpoint gives its own offset. */
  readonly checkpointOffset: number;
  /** 0 for a checkpoint. The deltas after it count from 1. */
  readonly sequence: number;
}

export function encodeWhole({ entries, pages }: DeliveryState): StateChange {
  return {
    entries: encodeEntries([...entries.values()].sort(byOffset)),
    pages: Array.from(pages.values(), encodePage),
  };
}

export function encodeChanges(state: DeliveryState, { offsets, pageOffsets }: Changes): StateChange {
  const entries: Entry[] = [];
  const removed: number[] = [];
  let before = -1;
  let removedEnd = -1;
  for (const offset of new Float64Array(offsets).sort()) {
    if (offset === before) continue;
    before = offset;
    const entry = state.entries.get(offset);
    if (entry) entries.push(entry);
    else {
      if (offset === removedEnd) (removed[removed.length - 1] as number)++;
      else removed.push(offset, 1);
      removedEnd = offset + 1;
    }
  }
  return {
    entries: encodeEntries(entries),
    removed,
    pages: pageOffsets.flatMap((offset) => state.pages.get(offset) ?? []).map(encodePage),
    removedPages: pageOffsets.filter((offset) => !state.pages.has(offset)),
  };
}

/** The state that a checkpoint and the deltas after it add up to. */
export interface Replayed {
  readonly entries: Map<number, Entry>;
  readonly pages: Map<number, Page>;
  readonly calls: AnsweredCall[];
  readonly deadLetters: DeadLetterProgress | undefined;
}

export function replay(records: readonly StateBody[]): Replayed {
  const entries = new Map<number, Entry>();
  const pages = new Map<number, Page>();
  for (const { entries: stored, removed = [], pages: added = [], removedPages = [] } of records) {
    for (const entry of stored ? decodeEntries(stored) : []) entries.set(entry.offset, entry);
    for (let at = 0; at < removed.length; at += 2)
      for (let index = 0; index < (removed[at + 1] as number); index++)
        entries.delete((removed[at] as number) + index);
    for (const [stateOffset, count, minOffset, firstDueMs, lastDueMs, keyHash, place] of added)
      pages.set(stateOffset, { stateOffset, count, minOffset, firstDueMs, lastDueMs, keyHash, place });
    for (const stateOffset of removedPages) pages.delete(stateOffset);
  }
  const calls = records.flatMap((record) => record.calls ?? []);
  return {
    entries,
    pages,
    calls,
    deadLetters: records.findLast((record) => record.deadLetters)?.deadLetters,
  };
}

function encodePage(page: Page): StoredPage {
  return [
    page.stateOffset,
    page.count,
    page.minOffset,
    page.firstDueMs,
    page.lastDueMs,
    page.keyHash,
    page.place,
  ];
}
