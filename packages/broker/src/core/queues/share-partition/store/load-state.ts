import { HighwaterError } from '@highwater/protocol';
import { type Clock, CpuThrottle, type Random, yieldToEventLoop } from '@highwater/runtime';
import type { Limits } from '../limits.ts';
import type { ChunkCache } from '../records/chunk-cache.ts';
import { type DataPartition, RecordSource } from '../records/record-source.ts';
import { DeliveryState } from '../state/delivery-state.ts';
import { byOffset, type Entry } from '../state/entry.ts';
import { decodePageBlob, forEachHeadKey } from '../state/entry-codec.ts';
import { StateLog, type StatePartition } from './state-log.ts';
import { type Replayed, replay, type StateRecord } from './state-record.ts';
import { StateStore } from './state-store.ts';

/** A new leader adds this to a lock's remaining time, since its clock may be ahead of the old leader's. */
const CLOCK_SKEW_ALLOWANCE_MS = 30_000;
const RESTORE_STEP_PAGES = 64;
const REBUILD_STEP_ENTRIES = 4096;
const REBUILD_STEP_BYTES = 4 * 1024 * 1024;

export interface LoadParts {
  readonly clock: Clock;
  readonly random: Random;
  readonly data: DataPartition;
  readonly partition: StatePartition;
  readonly cache: ChunkCache;
  readonly limits: Limits;
  readonly orderByKey: boolean;
  /** Forgets the stored state, and starts at this offset. */
  readonly resetOffset?: number | undefined;
}

export interface LoadedState {
  readonly store: StateStore;
  readonly source: RecordSource;
}

interface Loading extends LoadParts {
  readonly log: StateLog;
  readonly source: RecordSource;
}

/** Reads a share partition's state, and takes it over with a checkpoint, after which no earlier owner can write. */
export async function loadState(parts: LoadParts): Promise<LoadedState> {
  const { clock, random, data, partition, cache, orderByKey } = parts;
  const log = new StateLog(partition, clock, random.integer());
  let store: StateStore | undefined;
  const readCopy = (stateOffset: number): Promise<Buffer> => (store ?? log).readBlob(stateOffset);
  const source = new RecordSource({
    data,
    cache,
    throttle: CpuThrottle.of(clock),
    hashesKeys: orderByKey,
    readCopy,
  });
  store = await takeOver({ ...parts, log, source }).finally(() => source.forget());
  return { store, source };
}

async function takeOver(parts: Loading): Promise<StateStore> {
  const { clock, random, data, log, limits, orderByKey, resetOffset } = parts;
  const records = await log.load();
  const last = records.at(-1);
  if (last && last.leaderEpoch > data.leaderEpoch)
    throw new HighwaterError('NOT_LEADER_OR_FOLLOWER', 'The partition has a newer leader.');
  const stored = replay(records);
  // An unclean election gives the offsets after its cut to new records, of which the state knows nothing.
  const validEnd = last ? data.offsetAfterCuts(last.scanOffset, last.leaderEpoch) : await data.firstOffset();
  const isCut = resetOffset !== undefined || validEnd < (last?.scanOffset ?? 0);

  const state = new DeliveryState(resetOffset ?? validEnd, limits, log);
  state.nextPlace = last?.nextPlace ?? 1;
  if (last && (isCut || last.orderByKey !== orderByKey))
    await rebuild(parts, state, { stored, last, keepBelow: resetOffset === undefined ? validEnd : 0 });
  else await restore(parts, state, stored);

  const fresh = { producerId: random.integer(), producerEpoch: 0, spans: [] };
  // After a cut, the offset in an earlier dead letter may be another record's, so that letter cannot be sent back.
  const deadLetters = (!isCut && stored.deadLetters) || fresh;
  const store = new StateStore({
    log,
    state,
    calls: stored.calls,
    deadLetters,
    orderByKey,
    leaderEpoch: data.leaderEpoch,
  });
  await store.commit();
  for (const { lock } of state.entries.values()) {
    if (!lock) continue;
    const leftMs = Math.min(lock.durationMs, lock.expiresAtMs + CLOCK_SKEW_ALLOWANCE_MS - clock.wallMs());
    state.locks.start(lock, clock.monotonicMs() + leftMs);
  }
  return store;
}

/** Only a queue that keeps order reads its pages here, for the keys that parked heads hold. */
async function restore(
  { log, orderByKey, clock }: Loading,
  state: DeliveryState,
  stored: Replayed,
): Promise<void> {
  const pages = orderByKey ? [...stored.pages.values()].filter(({ keyHash }) => keyHash === 0) : [];
  state.expectKeys(pages.reduce((sum, { count }) => sum + count, 0));
  for (const [index, { stateOffset }] of pages.entries()) {
    forEachHeadKey(await log.readBlob(stateOffset), (keyHash) => state.holdKey(keyHash));
    if (index % RESTORE_STEP_PAGES === RESTORE_STEP_PAGES - 1) await yieldToEventLoop(clock);
  }
  state.restore(stored.entries.values(), stored.pages.values());
}

/** Sorts every entry, parked or not, into the state again, and drops those from `keepBelow` on. */
async function rebuild(
  { log, source, orderByKey, clock }: Loading,
  state: DeliveryState,
  { stored, last, keepBelow }: { stored: Replayed; last: StateRecord; keepBelow: number },
): Promise<void> {
  const kept: Entry[] = [];
  const needless = [...stored.pages.keys()];
  const sortOut = (entries: Iterable<Entry>): void => {
    for (const entry of entries) {
      if (entry.offset < keepBelow) kept.push(entry);
      else if (entry.copyOffset > 0) needless.push(entry.copyOffset);
    }
  };
  sortOut(stored.entries.values());
  for (const stateOffset of stored.pages.keys()) {
    sortOut(decodePageBlob(await log.readBlob(stateOffset)));
    await yieldToEventLoop(clock);
  }
  kept.sort(byOffset);
  const { leaderEpoch, scanOffset, nextPlace } = last;
  const emptyDelta = { leaderEpoch, scanOffset, nextPlace, orderByKey: last.orderByKey };

  for (let at = 0; at < kept.length; ) {
    const step = kept.slice(at, at + REBUILD_STEP_ENTRIES);
    const records = orderByKey ? await source.find(step, REBUILD_STEP_BYTES) : step.map(() => undefined);
    for (const record of records) {
      const entry = kept[at++] as Entry;
      entry.keyHash = record?.keyHash ?? 0;
      state.admit(entry);
    }
    // New pages are written as they pile up, under a delta that leaves the old state as it is.
    if (log.pendingBytes < REBUILD_STEP_BYTES) await yieldToEventLoop(clock);
    else await log.append(emptyDelta, false);
  }
  for (const stateOffset of needless) log.removeBlob(stateOffset);
}
