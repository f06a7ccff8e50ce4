import {
  decodeRecords,
  encodeBatch,
  HighwaterError,
  readBatchHeader,
  rebuildBatch,
  stampBatch,
} from '@highwater/protocol';
import { Process } from '../../../../test/simulation/world/process.ts';
import { seededRandom } from '../../../../test/simulation/world/random.ts';
import { Scheduler } from '../../../../test/simulation/world/scheduler.ts';
import { ChunkCache } from '../../src/core/queues/share-partition/records/chunk-cache.ts';
import { SharePartition } from '../../src/core/queues/share-partition/share-partition.ts';
import { loadState } from '../../src/core/queues/share-partition/store/load-state.ts';

/** Limits so small that a few dozen records fill pages and checkpoints. */
const TINY = {
  readyEntries: 4,
  delayedEntries: 4,
  lineItems: 500,
  linePageEntries: 2,
  pageEntries: 3,
  deltas: 5,
};

class Log {
  batches: Buffer[] = [];
  endOffset = 0;

  append(batch: Buffer) {
    const copy = Buffer.from(batch);
    const baseOffset = this.endOffset;
    stampBatch(copy, baseOffset, 0);
    this.batches.push(copy);
    this.endOffset = readBatchHeader(copy).lastOffset + 1;
    return baseOffset;
  }

  read(offset: number, count: number, endOffset = this.endOffset) {
    const overlaps = ({ baseOffset, lastOffset }) => lastOffset >= offset && baseOffset < endOffset;
    return this.batches.filter((batch) => overlaps(readBatchHeader(batch))).slice(0, count);
  }

  get records() {
    return this.batches.flatMap((batch) => decodeRecords(batch));
  }
}

/** One share partition over logs in memory. The process that holds it can be killed, and another can take over. */
export function makeWorld(seed: number) {
  const time = new Scheduler();
  const random = seededRandom(seed);
  const [data, state, dead] = [new Log(), new Log(), new Log()];
  const lastLetters = new Map();
  const settings = {
    name: 'jobs',
    maxAttempts: 3,
    backoff: { initialMs: 100, multiplier: 2, maxMs: 1000 },
    backsOffKafkaReleases: false,
    lockMs: 60_000,
    maxLocks: 1000,
    deadLetterTopic: 'dead',
    orderByKey: false,
    isolation: 'read_committed',
  };
  const world = {
    time,
    data,
    state,
    dead,
    settings,
    process: undefined,
    partition: undefined,
    appendMs: 2,
    startOffset: 0,
    settledOffset: 0,
    errors: [],

    write(records) {
      const baseOffset = data.append(encodeBatch(records));
      world.partition?.wake();
      return baseOffset;
    },

    /** Starts a new owner, and leaves the old one running. */
    async load(resetOffset?: number) {
      const clock = new Process(time, 'broker');
      /** An append takes effect halfway through its time, so a kill can come before or after. */
      const slowly = async (store) => {
        await clock.delay(world.appendMs / 2);
        const result = store();
        await clock.delay(world.appendMs / 2);
        return result;
      };
      const host = {
        id: { topic: 'orders', topicId: 'id', partition: 0 },
        clock,
        random,
        logger: { error: (fields) => world.errors.push(fields), warn() {} },
        settings,
        traffic: { delivered: 0, accepted: 0, released: 0, expired: 0, deadLettered: 0 },
        onEnd() {},
        data: {
          leaderEpoch: 0,
          get startOffset() {
            return world.startOffset;
          },
          get readableOffset() {
            return data.endOffset;
          },
          // Retention follows the settled offset at once.
          read: async ({ offset, endOffset }) => ({
            batches: Buffer.concat(data.read(Math.max(offset, world.settledOffset), 2, endOffset)),
            aborted: [],
          }),
          offsetAfterCuts: (offset) => offset,
          firstOffset: async () => 0,
          setSettledOffset(offset) {
            world.settledOffset = offset;
          },
          countBytesOut() {},
        },
        deadLetterTopics: {
          open: async () => ({ topic: 'dead', topicId: 'dead', partition: 0 }),
          append: (_id, batch) =>
            slowly(() => {
              const { producerId, producerEpoch } = readBatchHeader(batch);
              const key = `${producerId}/${producerEpoch}`;
              if (!lastLetters.has(key)) lastLetters.set(key, dead.append(batch));
              return lastLetters.get(key);
            }),
          read: async (_id, offset, untilOffset) => Buffer.concat(dead.read(offset, 2, untilOffset)),
          isDeleted: () => false,
        },
      };
      const partition = {
        endOffset: async () => state.endOffset,
        read: async (offset) => state.read(offset, 1),
        append: (batch, expectedOffset) =>
          slowly(() => {
            if (state.endOffset !== expectedOffset)
              throw new HighwaterError('NOT_LEADER_OR_FOLLOWER', 'Fenced.');
            state.append(batch);
          }),
        beforeSending: (send) => clock.defer(send),
      };
      const { orderByKey } = settings;
      const parts = { clock, random, data: host.data, partition, cache: new ChunkCache(), limits: TINY };
      const loaded = await time.settle(loadState({ ...parts, orderByKey, resetOffset }));
      world.process = clock;
      world.partition = new SharePartition(host, loaded);
    },

    /** Keeps only the last record of each key in the state partition, as the most eager compaction would. */
    compact() {
      const latest = new Map(state.records.map(({ key, offset }) => [String(key), offset]));
      const isKept = ({ key, offset, value }) => latest.get(String(key)) === offset && value !== null;
      state.batches = state.batches
        .map((batch) => rebuildBatch(batch, isKept))
        .filter((batch) => readBatchHeader(batch).recordCount > 0);
    },
  };
  return world;
}
