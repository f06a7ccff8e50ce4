import { type Isolation, offsetAfter } from '@highwater/protocol';
import type { Clock } from '@highwater/runtime';
import type { AbortedTransaction } from '@highwater/storage';
import { type LeaderPartition, watch, whileLeading } from './leader-partition.ts';

const NO_BATCHES = Buffer.alloc(0);
const SMALL_BYTES = 512 * 1024;

/** One reply's share of the memory for replies. Whatever is still reserved is released when the reply is ready. */
export interface ReplyReservation {
  /** Reserves memory, or returns false while there is none. Part of the memory is kept for small replies. */
  tryReserve(sizeBytes: number, isSmall: boolean): boolean;
  release(sizeBytes: number): void;
  /** Returns a buffer of at least that size, which is reused once the reply has been sent. */
  readonly allocate: (sizeBytes: number) => Buffer;
  /** Declares that nothing refers to the buffers from `allocate` any more. */
  recycle(): void;
  /** Resolves when it is worth trying again, at the timeout, or when the request is aborted. */
  wait(timeoutMs: number, isSmall: boolean): Promise<void>;
}

export interface FetchLimits {
  readonly minBytes: number;
  readonly maxBytes: number;
  readonly waitMs: number;
}

export interface FetchTools {
  readonly clock: Clock;
  readonly signal: AbortSignal;
  readonly replyMemory: ReplyReservation;
}

/** One partition of a fetch, and what has been read of it. */
export class PartitionFetch {
  readonly leader: LeaderPartition;
  readonly offset: number;
  readonly maxBytes: number;
  readonly isolation: Isolation;
  /** Whole, committed batches. */
  batches: Buffer = NO_BATCHES;
  /** The aborted transactions that overlap the batches, under `read_committed`. The client leaves their records out. */
  aborted: readonly AbortedTransaction[] = [];
  nextOffset: number;
  /** The bytes read so far, including batches that were released during a wait. */
  countedBytes = 0;

  constructor(leader: LeaderPartition, offset: number, maxBytes: number, isolation: Isolation) {
    this.isolation = isolation;
    this.leader = leader;
    this.offset = this.nextOffset = offset;
    this.maxBytes = maxBytes;
  }

  get refusal(): 'NOT_LEADER_OR_FOLLOWER' | 'OFFSET_OUT_OF_RANGE' | undefined {
    const { leadership } = this.leader;
    // Every reply shows the high watermark, which clients take for the end of the log.
    if (leadership.ended || !leadership.knowsLatestOffset) return 'NOT_LEADER_OR_FOLLOWER';
    return this.#isOutOfRange ? 'OFFSET_OUT_OF_RANGE' : undefined;
  }

  /** Whether little is left to read, going by the log's average record size. */
  get isNearEnd(): boolean {
    const { startOffset, endOffset, sizeBytes } = this.leader.leadership.log;
    return (endOffset - this.nextOffset) * sizeBytes <= SMALL_BYTES * (endOffset - startOffset);
  }

  get hasNews(): boolean {
    const { leadership } = this.leader;
    if (leadership.ended) return true;
    const hasAnswer = this.nextOffset < leadership.readableOffset(this.isolation) || this.#isOutOfRange;
    // The fetch keeps waiting while the leader is unsure of its latest offset, as a new one is for a moment.
    return hasAnswer && leadership.knowsLatestOffset;
  }

  get #isOutOfRange(): boolean {
    const { log } = this.leader.leadership;
    return this.offset < log.startOffset || this.offset > log.endOffset;
  }
}

/**
 * A Kafka consumer's fetch, like Kafka's `DelayedFetch`. It reads several partitions that this broker leads, and waits
 * until they have `minBytes` between them.
 */
export class DelayedFetch {
  readonly #partitions: readonly PartitionFetch[];
  readonly #limits: FetchLimits;
  readonly #tools: FetchTools;
  #countedBytes = 0;
  #takenBytes = 0;

  constructor(partitions: readonly PartitionFetch[], limits: FetchLimits, tools: FetchTools) {
    this.#partitions = partitions;
    this.#limits = limits;
    this.#tools = tools;
  }

  /** While the fetch waits it keeps only a count of the bytes, so that a waiting client holds no records in memory. */
  async run(): Promise<void> {
    const { clock, signal, replyMemory } = this.#tools;
    const { minBytes, waitMs } = this.#limits;
    const deadlineMs = clock.monotonicMs() + waitMs;
    for (;;) {
      const outcome = await this.#readMore();
      const timeoutMs = deadlineMs - clock.monotonicMs();
      if (outcome === 'enough' || this.#countedBytes >= minBytes || timeoutMs <= 0 || signal.aborted) break;
      this.#releaseBatches();
      if (outcome === 'no memory')
        await replyMemory.wait(timeoutMs, this.#partitions.find(hasNews)?.isNearEnd ?? true);
      else if (!this.#partitions.some(hasNews))
        await watch(this.#partitions, hasNews, { clock, timeoutMs, signal });
    }
    if (this.#takenBytes !== this.#countedBytes) {
      this.#startOver();
      await this.#readMore();
    }
    for (const { leader, batches } of this.#partitions) leader.replica.traffic.bytesOut += batches.length;
  }

  /**
   * Reads once from each partition that has news. Records stay unread only where a limit or a segment's end cuts a read
   * short.
   */
  async #readMore(): Promise<'enough' | 'caught up' | 'no memory'> {
    let outcome: 'enough' | 'caught up' = 'caught up';
    // Batches that turn out too large count as well, so that the work is bounded along with the reply.
    let leftBytes = this.#limits.maxBytes - this.#countedBytes;
    for (const partition of this.#partitions) {
      if (!partition.hasNews) continue;
      if (partition.refusal) {
        outcome = 'enough';
        continue;
      }
      const isFirst = this.#countedBytes === 0;
      if (!isFirst && leftBytes <= 0) return 'enough';
      const { leader, nextOffset, isolation } = partition;
      const endOffset = leader.leadership.readableOffset(isolation);
      const isSmall = isFirst && partition.isNearEnd;
      const wantedBytes = Math.max(0, Math.min(leftBytes, partition.maxBytes - partition.countedBytes));
      const maxBytes = isSmall ? Math.min(wantedBytes, 2 * SMALL_BYTES) : wantedBytes;
      const reservedBytes = Math.max(maxBytes, leader.replica.config['max.message.bytes']);
      if (!this.#tools.replyMemory.tryReserve(reservedBytes, isSmall))
        return isFirst && outcome !== 'enough' ? 'no memory' : 'enough';
      const range = { offset: nextOffset, endOffset, maxBytes, allocate: this.#tools.replyMemory.allocate };
      const reading = leader.leadership.readBatches(range, isolation);
      const { batches: read, aborted = [] } = (await whileLeading(leader, reading)) ?? {};
      const batches = read && (isFirst || read.length <= maxBytes) ? read : NO_BATCHES;
      this.#tools.replyMemory.release(reservedBytes - batches.length);
      leftBytes -= read?.length ?? 0;
      // An empty read means that the range is a gap left by compaction.
      if (read?.length === 0) partition.nextOffset = endOffset;
      else if (batches.length > 0) this.#keep(partition, batches, aborted);
      if (partition.nextOffset < endOffset || partition.refusal) outcome = 'enough';
    }
    return outcome;
  }

  #keep(partition: PartitionFetch, batches: Buffer, aborted: readonly AbortedTransaction[]): void {
    partition.nextOffset = offsetAfter(batches);
    partition.aborted = aborted;
    partition.batches = batches;
    partition.countedBytes += batches.length;
    this.#countedBytes += batches.length;
    this.#takenBytes += batches.length;
  }

  #releaseBatches(): void {
    this.#tools.replyMemory.recycle();
    if (this.#takenBytes === 0) return;
    for (const partition of this.#partitions) partition.batches = NO_BATCHES;
    this.#tools.replyMemory.release(this.#takenBytes);
    this.#takenBytes = 0;
  }

  #startOver(): void {
    this.#releaseBatches();
    this.#countedBytes = 0;
    for (const partition of this.#partitions) {
      partition.nextOffset = partition.offset;
      partition.countedBytes = 0;
    }
  }
}

function hasNews(partition: PartitionFetch): boolean {
  return partition.hasNews;
}
