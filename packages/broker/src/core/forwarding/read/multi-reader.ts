import type { Failure, Isolation, OffsetGap } from '@highwater/protocol';
import {
  EARLIEST,
  offsetAfterCuts,
  type PartitionKey,
  type PartitionRange,
  partitionKey,
  ReadPartitions,
  type ReadPartitionsReply,
  type ReadPartitionsRequest,
} from '@highwater/rpc';
import type { PartitionId } from '@highwater/storage';
import type { Pages, PartitionPage, PartitionPosition, ReadLimits } from '../../consumer-api.ts';
import { isTransient } from '../../membership/active-link.ts';
import { readPartitions } from '../../partition/requests/read-many.ts';
import type { ClusterContext } from '../context.ts';
import { type Findings, RangeFinder, type Wanted } from './range-finder.ts';

const REPLY_TIMEOUT_MS = 10_000;
/** How often a waiting read tries again a partition that is unavailable. */
const RETRY_MS = 100;

interface Position extends Wanted {
  readonly validInEpoch: number | undefined;
}

interface PlannedRead extends Position {
  readonly maxRecords: number;
}

interface Plan {
  readonly reads: PlannedRead[];
  /** New positions for the partitions whose offset was not in the log, or dates from before an unclean election. */
  readonly repositions: Position[];
  readonly gaps: OffsetGap[];
  /** There is as much as the reader waits for, going by the logs' average record sizes. */
  isEnough: boolean;
  /** There is as much as the reader may be given. */
  isFull: boolean;
}

/** Reads many partitions for a poll or an event stream. It first probes which have records, and then reads no more than is wanted. */
export class MultiReader {
  readonly finders: Readonly<Record<Isolation, RangeFinder>>;
  readonly #context: ClusterContext;

  constructor(context: ClusterContext) {
    this.#context = context;
    this.finders = {
      read_committed: new RangeFinder(context, 'read_committed'),
      read_uncommitted: new RangeFinder(context, 'read_uncommitted'),
    };
  }

  async read(
    positions: readonly PartitionPosition[],
    limits: ReadLimits,
    signal?: AbortSignal,
  ): Promise<Pages> {
    const { clock, router } = this.#context;
    const finder = this.finders[limits.isolation ?? 'read_committed'];
    const deadlineMs = clock.monotonicMs() + limits.waitMs;
    const { quietWaitMs } = limits;
    const hasGrown = (): boolean =>
      quietWaitMs !== undefined &&
      (router.findTopic(positions[0]?.topic ?? '')?.partition_count ?? 0) > positions.length;
    const wanted = positions.map(({ topic, topicId, partition, offset, validInEpoch }) => ({
      id: { topic, topicId, partition },
      key: partitionKey(topicId, partition),
      offset: offset === 'earliest' ? EARLIEST : offset,
      validInEpoch,
    }));
    const backlog = await this.#readKnownBacklog(finder, wanted, limits);
    if (backlog.length > 0) return { pages: backlog, gaps: [], unavailable: [] };
    // A leader reports a range only if it has records past the offset. To be sure of a report, ask from the earliest offset.
    const probe = (): Promise<Findings> =>
      finder.probe(
        wanted.map((position) =>
          this.mayBePastCut(position.id, position.validInEpoch)
            ? { ...position, offset: EARLIEST }
            : position,
        ),
        true,
      );
    let findings: Findings = limits.isCaughtUp ? { ranges: new Map(), failures: new Map() } : await probe();
    for (let attempt = 0; ; ) {
      const plan = this.#plan(wanted, findings, limits);
      const leftMs = signal?.aborted || hasGrown() ? 0 : deadlineMs - clock.monotonicMs();
      let news: PartitionRange[] = [];
      if (plan.isEnough || plan.gaps.length > 0 || leftMs <= 0) {
        const pages = await this.#fetch(plan.reads, limits);
        if (pages.length > 0 || plan.reads.length === 0 || leftMs <= 0)
          return report(wanted, findings, plan, pages);
        await router.backOff(attempt++, signal);
      } else {
        const { ranges, failures } = findings;
        const waiting = wanted
          .filter(({ key }) => !failures.has(key))
          .map(({ id, key, offset }) => ({ id, key, offset: ranges.get(key)?.readableOffset ?? offset }));
        const waitMs = failures.size > 0 ? Math.min(leftMs, RETRY_MS) : (quietWaitMs ?? leftMs);
        const waitEndsMs = clock.monotonicMs() + waitMs;
        news = await finder.wait(waiting, waitMs, signal, hasGrown);
        for (const range of news) ranges.set(range.key, range);
        // A leader that may have been replaced refuses the wait at once, so back off before the next probe.
        if (news.length === 0 && clock.monotonicMs() < waitEndsMs) await router.backOff(attempt++, signal);
        if (signal?.aborted || clock.monotonicMs() >= deadlineMs) continue;
      }
      if (news.length === 0) findings = await probe();
    }
  }

  /** Whether a position of that epoch is older than the partition's last unclean election. */
  mayBePastCut(id: PartitionId, validInEpoch: number | undefined): boolean {
    const { router } = this.#context;
    return validInEpoch !== undefined && validInEpoch < (router.stateOf(id)?.unclean_epoch ?? -1);
  }

  /** Skips the probe if a recent one shows that the reader is far behind in all its partitions. */
  async #readKnownBacklog(
    finder: RangeFinder,
    wanted: readonly Position[],
    limits: ReadLimits,
  ): Promise<PartitionPage[]> {
    const ranges = new Map<PartitionKey, PartitionRange>();
    for (const { id, key, offset, validInEpoch } of wanted) {
      const range = finder.recentRange(key);
      if (!range || offset >= range.readableOffset || range.leaderEpoch < (validInEpoch ?? -1)) return [];
      if (range.leaderEpoch !== this.#context.router.stateOf(id)?.leader_epoch) return [];
      ranges.set(key, range);
    }
    const plan = this.#plan(wanted, { ranges, failures: new Map() }, limits);
    return plan.isFull && plan.repositions.length === 0 ? this.#fetch(plan.reads, limits) : [];
  }

  #plan(wanted: readonly Position[], { ranges, failures }: Findings, limits: ReadLimits): Plan {
    const plan: Plan = { reads: [], repositions: [], gaps: [], isEnough: false, isFull: false };
    let [records, bytes] = [0, 0];
    for (const position of wanted) {
      const { id, key, offset: asked } = position;
      const range = ranges.get(key);
      if (!range) continue;
      const offset = Math.max(offsetToRead(position, range), range.startOffset);
      // A leader that lacks the offset may have been replaced, and not know it yet.
      if (offset > range.endOffset) {
        failures.set(key, pastEnd(asked, range));
        continue;
      }
      const validInEpoch = range.leaderEpoch;
      const maxRecords = Math.min(range.readableOffset - offset, limits.maxRecords - records);
      if (maxRecords > 0 && bytes < limits.maxBytes) {
        plan.reads.push({ id, key, offset, validInEpoch, maxRecords });
        records += maxRecords;
        bytes += maxRecords * range.averageRecordBytes;
      }
      if (offset !== asked || this.mayBePastCut(id, position.validInEpoch))
        plan.repositions.push({ id, key, offset, validInEpoch });
      if (offset !== asked && asked !== EARLIEST)
        plan.gaps.push({ topic: id.topic, partition: id.partition, fromOffset: asked, toOffset: offset });
    }
    plan.isFull = bytes >= limits.maxBytes || records >= limits.maxRecords;
    plan.isEnough = plan.isFull || bytes >= limits.minBytes;
    return plan;
  }

  /** Resolves to the pages in the order of the reads. A read that failed has no page. */
  async #fetch(reads: readonly PlannedRead[], { maxBytes, isolation }: ReadLimits): Promise<PartitionPage[]> {
    const { router, replicas, brokerId } = this.#context;
    const fetched = new Map<PartitionKey, Buffer>();
    const calls = Array.from(router.groupByLeader(reads), async ([leader, group]) => {
      const { id } = group[0] as PlannedRead;
      const state = router.stateOf(id);
      if (leader === null || !state) return;
      const request = {
        reads: group.map(({ key, offset, maxRecords }) => ({ key, offset, maxRecords })),
        maxBytes,
        isolation,
      };
      const read = (shared: ReadPartitionsRequest): Promise<ReadPartitionsReply> =>
        leader === brokerId
          ? readPartitions(replicas, shared)
          : router.call(leader, ReadPartitions, shared, { timeoutMs: REPLY_TIMEOUT_MS });
      const reply = await router.readAtLeader(id, state, request, read).catch((error: unknown) => {
        if (!isTransient(error)) throw error;
      });
      if (!reply) return;
      for (const { key, from, to } of reply.pages) {
        fetched.set(
          key,
          to - from === 1 ? (reply.batches[from] as Buffer) : Buffer.concat(reply.batches.slice(from, to)),
        );
      }
    });
    await Promise.all(calls);
    return reads
      .filter(({ key }) => fetched.has(key))
      .map((read) => pageAt(read, fetched.get(read.key) as Buffer));
  }
}

/**
 * Moves a position back to where an unclean election truncated the log. If the position's epoch does not show the
 * truncation, the only sign of one is that the position is past the end of the log.
 */
function offsetToRead({ offset, validInEpoch }: Position, range: PartitionRange): number {
  const rewound = offsetAfterCuts(range, offset, validInEpoch);
  const lastCut = range.epochStarts?.at(-1);
  const isLeaderCurrent = range.isLatest && range.leaderEpoch >= (validInEpoch ?? -1);
  return lastCut && isLeaderCurrent && rewound > range.endOffset ? lastCut[1] : rewound;
}

function pastEnd(offset: number, { highWatermark }: PartitionRange): Failure {
  const message = `Offset ${offset} is past the partition's high watermark, ${highWatermark}. Seek to an earlier one, or reset the group.`;
  return { code: 'OFFSET_OUT_OF_RANGE', message };
}

function pageAt({ id, offset, validInEpoch }: Position, batches: Buffer): PartitionPage {
  return { topic: id.topic, topicId: id.topicId, partition: id.partition, offset, validInEpoch, batches };
}

function report(
  wanted: readonly Wanted[],
  { failures }: Findings,
  { repositions, gaps }: Plan,
  pages: PartitionPage[],
): Pages {
  const read = new Set(pages.map(({ topicId, partition }) => partitionKey(topicId, partition)));
  const moved = repositions.filter(({ key }) => !read.has(key)).map((move) => pageAt(move, Buffer.alloc(0)));
  const unavailable = wanted.flatMap(({ id: { topic, partition }, key }) => {
    const failure = failures.get(key);
    return failure ? [{ topic, partition, code: failure.code, detail: failure.message }] : [];
  });
  return { pages: [...moved, ...pages], gaps, unavailable };
}
