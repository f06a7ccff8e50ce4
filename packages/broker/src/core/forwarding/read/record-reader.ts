import { type Failure, HighwaterError, type Isolation, offsetAfter } from '@highwater/protocol';
import { LeaderRead, type LeaderReadReply, type LeaderReadRequest, partitionKey } from '@highwater/rpc';
import type { PartitionId } from '@highwater/storage';
import pLimit from 'p-limit';
import type { ReadPosition, ReadRequest, ReadResult } from '../../api.ts';
import { isTransient } from '../../membership/active-link.ts';
import { readFromLeader } from '../../partition/requests/read.ts';
import type { ClusterContext } from '../context.ts';
import { ELECTING, HOPELESS_GRACE_MS, unknownPartition } from '../router.ts';
import type { RangeFinder } from './range-finder.ts';

const REPLY_TIMEOUT_MS = 10_000;
const CONCURRENT_LOOKUPS = 32;

/** Reads a partition through whichever broker leads it, and carries a waiting read over to a new leader. */
export class RecordReader {
  readonly #context: ClusterContext;
  readonly #finders: Readonly<Record<Isolation, RangeFinder>>;

  constructor(context: ClusterContext, finders: Readonly<Record<Isolation, RangeFinder>>) {
    this.#context = context;
    this.#finders = finders;
  }

  async read(request: ReadRequest, signal?: AbortSignal): Promise<ReadResult> {
    const { partition, position, isolation, untilOffset, maxRecords, maxBytes, minBytes, waitMs } = request;
    const topic = this.#context.router.topic(request.topic, request.topicId);
    if (partition < 0 || partition >= topic.partition_count)
      throw HighwaterError.from(unknownPartition(topic.name, partition, topic.partition_count));
    const id = { topic: topic.name, topicId: topic.id, partition };
    const waitEndsMs = this.#context.clock.monotonicMs() + waitMs;
    const query = {
      key: partitionKey(topic.id, partition),
      position,
      validInEpoch: request.validInEpoch,
      isolation,
      untilOffset,
      maxRecords,
      maxBytes,
      waitMs: 0,
    };

    const reply =
      waitMs === 0
        ? await this.#ask(id, query)
        : await this.#await(id, query, { minBytes, waitEndsMs }, signal);
    return toResult(id, reply);
  }

  /** Reads up to the high watermark of any partition, an internal one too, without waiting for records. */
  readPartition(
    id: PartitionId,
    position: ReadPosition,
    maxBytes: number,
    untilOffset?: number,
  ): Promise<LeaderReadReply> {
    const key = partitionKey(id.topicId, id.partition);
    return this.#ask(id, { key, position, isolation: 'read_uncommitted', untilOffset, maxBytes, waitMs: 0 });
  }

  /** Resolves a position, such as `latest` or a time, to an offset in each of the partitions. */
  locate(
    topic: string,
    partitions: readonly number[],
    position: ReadPosition,
    isolation?: Isolation,
  ): Promise<ReadResult[]> {
    const limit = pLimit(CONCURRENT_LOOKUPS);
    const request = { topic, position, isolation, maxBytes: 0, minBytes: 0, waitMs: 0 };
    // After a failure, the lookups that have not started are dropped.
    return limit
      .map(partitions, (partition) => this.read({ ...request, partition }))
      .finally(limit.clearQueue);
  }

  /**
   * Waits for `minBytes`. A waiting reader holds neither records nor a connection: it only counts the bytes that arrive,
   * shares a long poll with other readers, and reads the records again at the end.
   */
  async #await(
    id: PartitionId,
    query: LeaderReadRequest,
    { minBytes, waitEndsMs }: { minBytes: number; waitEndsMs: number },
    signal?: AbortSignal,
  ): Promise<LeaderReadReply> {
    const { clock, router } = this.#context;
    const { key, isolation = 'read_committed', untilOffset = Number.POSITIVE_INFINITY } = query;
    let missingBytes = Math.min(minBytes, query.maxBytes);
    let firstOffset: number | undefined;
    let { position } = query;
    const countOn = async (): Promise<LeaderReadReply | number> => {
      const reply = await this.#ask(id, { ...query, position });
      // The log was truncated below what was counted, so the read starts again at the reader's own offset.
      if (typeof position === 'number' && reply.offset < position) return this.#ask(id, query);
      // "Latest" is fixed before any wait, or a failover would skip what was written meanwhile.
      firstOffset ??= reply.offset;
      const readable = isolation === 'read_committed' ? reply.lastStableOffset : reply.highWatermark;
      const last = reply.batches.at(-1);
      const nextOffset = last ? offsetAfter(last) : reply.offset;
      for (const bytes of reply.batches) missingBytes -= bytes.length;
      const isEnough = missingBytes <= 0 || nextOffset < readable || nextOffset >= untilOffset;
      if (!isEnough && !signal?.aborted && clock.monotonicMs() < waitEndsMs) return nextOffset;
      return reply.offset === firstOffset ? reply : this.#ask(id, { ...query, position: firstOffset });
    };
    for (let attempt = 0; ; ) {
      const counted = await countOn();
      if (typeof counted !== 'number') return counted;
      position = counted;
      const leftMs = waitEndsMs - clock.monotonicMs();
      const news = await this.#finders[isolation].wait([{ id, key, offset: counted }], leftMs, signal);
      if (news.length === 0 && clock.monotonicMs() < waitEndsMs) await router.backOff(attempt++, signal);
    }
  }

  async #ask(id: PartitionId, query: LeaderReadRequest): Promise<LeaderReadReply> {
    const { clock, config, router } = this.#context;
    const troubleSinceMs = clock.monotonicMs();
    for (let attempt = 0; ; attempt++) {
      const state = router.stateOf(id);
      let failure: Failure = ELECTING;
      if (state && state.leader !== null) {
        const { leader } = state;
        try {
          const reply = await router.readAtLeader(id, state, query, (shared) =>
            this.#askLeader(leader, shared),
          );
          if (reply) return reply;
        } catch (error) {
          if (!isTransient(error)) throw error;
          failure = error;
        }
      }

      const nowMs = clock.monotonicMs();
      const hopeless = router.whyHopeless(id, failure.code === 'OFFSET_NOT_AVAILABLE');
      if (hopeless?.code === 'UNKNOWN_TOPIC_OR_PARTITION') throw HighwaterError.from(hopeless);
      if (hopeless && nowMs - troubleSinceMs >= HOPELESS_GRACE_MS) {
        throw HighwaterError.from(failure.code === 'OFFSET_NOT_AVAILABLE' ? failure : hopeless);
      }
      if (nowMs - troubleSinceMs >= config['request.timeout.ms']) throw HighwaterError.from(failure);
      await router.backOff(attempt);
    }
  }

  #askLeader(leader: number, query: LeaderReadRequest): Promise<LeaderReadReply> {
    const { router, replicas, brokerId } = this.#context;
    if (leader === brokerId) return readFromLeader(replicas.get(query.key), query);
    return router.call(leader, LeaderRead, query, { timeoutMs: REPLY_TIMEOUT_MS });
  }
}

function toResult({ topicId }: PartitionId, { batches, ...reply }: LeaderReadReply): ReadResult {
  return {
    topicId,
    ...reply,
    batches: batches.length === 1 ? (batches[0] as Buffer) : Buffer.concat(batches),
  };
}
