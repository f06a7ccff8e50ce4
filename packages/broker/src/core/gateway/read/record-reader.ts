import { type Failure, HighwaterError, type Isolation } from '@highwater/protocol';
import { LeaderRead, type LeaderReadReply, type LeaderReadRequest, partitionKey } from '@highwater/service';
import type { PartitionId } from '@highwater/storage';
import type { ReadPosition, ReadRequest, ReadResult } from '../../api.ts';
import type { BrokerContext } from '../../context.ts';
import { notSure, readFromLeader } from '../../leader/read.ts';
import { isPassing } from '../../membership/active-link.ts';
import type { ReplicaManager } from '../../replication/replica-manager.ts';
import { ELECTING, HOPELESS_GRACE_MS, type Router, unknownPartition } from '../router.ts';

const REPLY_TIMEOUT_MS = 10_000;
const CONCURRENT_LOOKUPS = 32;

/** Reads a partition through whichever broker leads it, and carries a waiting read over to a new leader. */
export class RecordReader {
  readonly #context: BrokerContext;
  readonly #router: Router;
  readonly #replicas: ReplicaManager;

  constructor(context: BrokerContext, router: Router, replicas: ReplicaManager) {
    this.#context = context;
    this.#router = router;
    this.#replicas = replicas;
  }

  async read(request: ReadRequest, signal?: AbortSignal): Promise<ReadResult> {
    const { partition, position, isolation, untilOffset, maxRecords, maxBytes, minBytes, waitMs } = request;
    const topic = this.#router.topic(request.topic, request.topicId);
    if (partition < 0 || partition >= topic.partition_count) {
      throw new HighwaterError(
        'UNKNOWN_TOPIC_OR_PARTITION',
        unknownPartition(topic.name, partition, topic.partition_count),
      );
    }
    const id = { topic: topic.name, topicId: topic.id, partition };
    const waitEndsMs = this.#context.clock.monotonicMs() + waitMs;
    const query = {
      key: partitionKey(topic.id, partition),
      position,
      isolation,
      untilOffset,
      maxRecords,
      maxBytes,
      minBytes,
      waitMs: 0,
    };

    // "Latest" is fixed before any wait, or a failover would skip what was written meanwhile.
    const first = typeof position === 'number' ? undefined : toResult(id, await this.#ask(id, query, 0));
    if (first && (waitMs === 0 || first.batches.length >= minBytes)) return first;
    const reply = await this.#ask(id, { ...query, position: first?.offset ?? position }, waitEndsMs, signal);
    const waitedInVain =
      waitMs > 0 && reply.batches.length === 0 && reply.offset < (untilOffset ?? Number.POSITIVE_INFINITY);
    // "Nothing new" would keep the reader at a leader that may have been replaced.
    if (waitedInVain && reply.isDoubted) throw notSure();
    return toResult(id, reply);
  }

  /** Where the position is in each of the partitions. */
  async locate(
    topic: string,
    partitions: readonly number[],
    position: ReadPosition,
    isolation?: Isolation,
  ): Promise<ReadResult[]> {
    const results: ReadResult[] = [];
    for (let start = 0; start < partitions.length; start += CONCURRENT_LOOKUPS) {
      const group = partitions.slice(start, start + CONCURRENT_LOOKUPS);
      results.push(
        ...(await Promise.all(
          group.map((partition) =>
            this.read({ topic, partition, position, isolation, maxBytes: 0, minBytes: 0, waitMs: 0 }),
          ),
        )),
      );
    }
    return results;
  }

  async #ask(
    id: PartitionId,
    query: LeaderReadRequest,
    waitEndsMs: number,
    signal?: AbortSignal,
  ): Promise<LeaderReadReply> {
    const { clock, config } = this.#context;
    let troubleSinceMs: number | undefined;
    for (let attempt = 0; ; attempt++) {
      const state = this.#router.stateOf(id);
      let failure: Failure = ELECTING;
      const waitMs = signal?.aborted ? 0 : Math.max(0, Math.ceil(waitEndsMs - clock.monotonicMs()));
      const sentMs = clock.monotonicMs();
      if (state && state.leader !== null) {
        try {
          const sent = this.#askLeader(state.leader, { ...query, waitMs }, waitMs > 0 ? signal : undefined);
          const reply = await this.#router.whileLeads(id, state, sent);
          if (reply) return reply;
        } catch (error) {
          if (!isPassing(error)) throw error;
          failure = error;
        }
      }

      const nowMs = clock.monotonicMs();
      // Time spent waiting for records, as asked, is not trouble.
      troubleSinceMs = (troubleSinceMs ?? sentMs) + Math.min(waitMs, nowMs - sentMs);
      const hopeless = this.#router.whyHopeless(id, failure.code === 'OFFSET_NOT_AVAILABLE');
      if (hopeless?.code === 'UNKNOWN_TOPIC_OR_PARTITION') throw HighwaterError.from(hopeless);
      if (hopeless && nowMs - troubleSinceMs >= HOPELESS_GRACE_MS) {
        throw HighwaterError.from(failure.code === 'OFFSET_NOT_AVAILABLE' ? failure : hopeless);
      }
      if (nowMs - troubleSinceMs >= config['request.timeout.ms']) throw HighwaterError.from(failure);
      await this.#router.backOff(attempt);
    }
  }

  #askLeader(
    leader: number,
    query: LeaderReadRequest,
    signal: AbortSignal | undefined,
  ): Promise<LeaderReadReply> {
    const { brokerId, clock } = this.#context;
    if (leader === brokerId)
      return readFromLeader(this.#replicas.get(query.key), query, clock, signal ? { signal } : {});
    return this.#router.call(leader, LeaderRead, query, {
      timeoutMs: query.waitMs + REPLY_TIMEOUT_MS,
      signal,
    });
  }
}

function toResult(
  { topicId }: PartitionId,
  { offset, startOffset, highWatermark, lastStableOffset, tombstoneHorizon, batches }: LeaderReadReply,
): ReadResult {
  return {
    topicId,
    offset,
    startOffset,
    highWatermark,
    lastStableOffset,
    tombstoneHorizon,
    batches: batches.length === 1 ? (batches[0] as Buffer) : Buffer.concat(batches),
  };
}
