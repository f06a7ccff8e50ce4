import { decodeRecords, readBatchHeader } from '@highwater/protocol';
import { batchOf, Machine, readBatches } from './helpers.ts';

const SEGMENT_MS = 1000;
export const DELETE_RETENTION_MS = 60_000;

/** Each word is a batch of records such as `a=1,b=2`. `a=` is a tombstone, and `=1` has no key. */
export function put(log, words, { epoch = Math.max(0, log.lastEpoch), ...options } = {}) {
  for (const word of words.split(' ')) log.appendAsLeader(keyedBatch(word, options), epoch);
}

export function keyedBatch(word, options) {
  const pairs = word.split(',').map((pair) => pair.split('='));
  return batchOf(
    pairs.map(([, value]) => value || null),
    { keys: pairs.map(([key]) => key), ...options },
  );
}

/** Such as `3:a=1 5:b=`. */
export async function contentOf(log) {
  const records = (await readBatches(log)).flatMap(decodeRecords);
  return records.map(({ offset, key, value }) => `${offset}:${key ?? ''}=${value ?? ''}`).join(' ');
}

export async function headersOf(log) {
  return (await readBatches(log)).map((batch) => readBatchHeader(batch));
}

export async function compactedMachine(words, config = {}) {
  const machine = new Machine({
    compact: true,
    delete: false,
    segmentMs: SEGMENT_MS,
    deleteRetentionMs: DELETE_RETENTION_MS,
    minCleanableDirtyRatio: 0,
    ...config,
  });
  await machine.start();
  if (words) put(machine.log, words);
  return machine;
}

/** Commits and syncs all, and lets the active segment grow old enough to roll. */
export async function age({ log, clock }, waitMs = SEGMENT_MS + 1) {
  log.highWatermark = log.endOffset;
  await log.sync();
  clock.advance(waitMs);
}

export async function compactAll(machine, waitMs) {
  await age(machine, waitMs);
  await machine.log.compact();
  return contentOf(machine.log);
}

/** Fills a follower from empty, as the broker does. */
export async function refill(follower, leader) {
  await follower.resetTo(leader.startOffset, leader.producersBeforeStart(), leader.tombstoneHorizon);
  for (const batch of await readBatches(leader)) follower.appendAsFollower(batch);
  await follower.sync();
}
