import type { ClusterImage, TopicRecord } from '@highwater/metadata';
import {
  AwaitRecords,
  type CommittedOffset,
  EARLIEST,
  type GroupReport,
  lagOf,
  type PartitionKey,
  type PartitionRange,
  partitionKey,
  splitPartitionKey,
} from '@highwater/rpc';
import { getOrInsert } from '@highwater/runtime';
import type { Environment } from '@highwater/service';

const LEADER_TIMEOUT_MS = 2000;

type Ranges = ReadonlyMap<PartitionKey, PartitionRange>;

/**
 * Asks each leader once for its partitions' offsets. A partition whose latest offset nobody can tell in time
 * is left out.
 */
async function findRanges({ transport }: Environment, image: ClusterImage): Promise<Ranges> {
  const byLeader = new Map<string, [PartitionKey, number][]>();
  for (const topic of image.userTopics) {
    for (const [partition, { leader }] of image.partitionsOf(topic)) {
      const address = image.brokers.get(leader ?? -1)?.address;
      if (address === undefined) continue;
      getOrInsert(byLeader, address, () => []).push([partitionKey(topic.id, partition), EARLIEST]);
    }
  }
  const replies = await Promise.allSettled(
    Array.from(byLeader, ([address, positions]) =>
      transport.call(
        address,
        AwaitRecords,
        { positions, isolation: 'read_committed', waitMs: 0 },
        { timeoutMs: LEADER_TIMEOUT_MS },
      ),
    ),
  );
  const ranges = replies.flatMap((reply) => (reply.status === 'fulfilled' ? reply.value.ranges : []));
  return new Map(ranges.filter(({ isLatest }) => isLatest).map((range) => [range.key, range]));
}

/** A group's lag in one topic, summed over all its partitions. */
export interface TopicLag {
  readonly topic: string;
  /** The sum over the partitions whose lag is known. */
  known: number;
  unknownPartitions: number;
  /** The readable offsets of the partitions in which the group has no commit. */
  withoutCommit: number;
  isPastEnd: boolean;
}

/**
 * Measures lag against the partitions' ends at one moment. A group's cost grows with its commits, not with
 * its topics' partitions.
 */
export class LagMeter {
  readonly #topics: ReadonlyMap<string, TopicRecord>;
  readonly #ranges: Ranges;
  /** The lag of a group with no commits, by topic id and kind of reader. */
  readonly #baselines = new Map<string, TopicLag>();

  static async take(environment: Environment, image: ClusterImage): Promise<LagMeter> {
    return new LagMeter(image.userTopics, await findRanges(environment, image));
  }

  constructor(topics: readonly TopicRecord[], ranges: Ranges) {
    this.#topics = new Map(topics.map((topic) => [topic.id, topic]));
    this.#ranges = ranges;
  }

  measure({ topicIds, offsets, isReadOverHttp }: GroupReport): TopicLag[] {
    const lags = new Map<string, TopicLag>();
    for (const id of topicIds) {
      const topic = this.#topics.get(id);
      if (topic) lags.set(id, { ...this.#baselineOf(topic, isReadOverHttp) });
    }
    for (const [key, commit] of offsets) {
      const total = lags.get(splitPartitionKey(key).topicId);
      const range = this.#ranges.get(key);
      if (!total || !range) continue;
      add(total, -1, undefined, range, isReadOverHttp);
      add(total, 1, commit, range, isReadOverHttp);
    }
    return [...lags.values()];
  }

  #baselineOf({ id, name, partition_count }: TopicRecord, isReadOverHttp: boolean): TopicLag {
    return getOrInsert(this.#baselines, `${id}/${isReadOverHttp}`, () => {
      const total = { topic: name, known: 0, unknownPartitions: 0, withoutCommit: 0, isPastEnd: false };
      for (let partition = 0; partition < partition_count; partition++)
        add(total, 1, undefined, this.#ranges.get(partitionKey(id, partition)), isReadOverHttp);
      return total;
    });
  }
}

/** Adds one partition to the total or, with a sign of -1, takes it out. */
function add(
  total: TopicLag,
  sign: 1 | -1,
  committed: CommittedOffset | undefined,
  range: PartitionRange | undefined,
  isReadOverHttp: boolean,
): void {
  const lag = lagOf(committed, range, isReadOverHttp);
  if (typeof lag === 'number') total.known += sign * lag;
  else total.unknownPartitions += sign;
  if (lag === 'past-end') total.isPastEnd = true;
  if (committed === undefined && range)
    total.withoutCommit += sign * Math.max(0, range.readableOffset - range.startOffset);
}
