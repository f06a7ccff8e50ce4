import { hostsOf } from '@highwater/metadata';
import { offsetAfter } from '@highwater/protocol';
import {
  type Channel,
  FETCH_WINDOW,
  type FetchedPartition,
  type FetchProgress,
  type FetchSessionParams,
  type PartitionKey,
  type ReplicaFetchReply,
  type ReplicaFetchRequest,
} from '@highwater/rpc';
import type { Timer } from '@highwater/runtime';
import type { ReadRange } from '@highwater/storage';
import type { BrokerContext } from '../../context.ts';
import type { FollowerContact } from '../leader/follower-progress.ts';
import type { FollowerNews } from '../leader/leadership.ts';
import { updateFollower } from '../leader/updates.ts';
import type { Replica } from '../replica.ts';
import type { CopyThrottle } from './copy-throttle.ts';
import { FetchReply } from './fetch-reply.ts';
import { correctionFor, isOvertaken, stepDownIfBehind } from './log-comparison.ts';
import { answerTo, type ServedPartition, type SessionPartition } from './session-partition.ts';

export interface SessionHost {
  readonly context: BrokerContext;
  readonly replicas: ReadonlyMap<PartitionKey, Replica>;
  readonly throttle: CopyThrottle;
}

/**
 * The leader's end of one follower's session, for all the partitions that the two brokers share. As in Kafka's
 * incremental fetch sessions (KIP-227), messages name only the partitions that changed. Unlike Kafka, the leader sends
 * new records without waiting for a request, up to `FETCH_WINDOW` replies ahead.
 */
export class FetchSession implements FollowerContact {
  readonly follower: number;
  readonly incarnation: string;
  readonly params: FetchSessionParams;
  lastSeenMs = 0;
  sentReplies = 0;
  acknowledgedReplies = 0;
  readonly #host: SessionHost;
  readonly #channel: Channel<ReplicaFetchReply>;
  /**
   * A position is kept even for an epoch that this broker does not lead yet, so the follower need not send it again.
   */
  readonly #partitions = new Map<PartitionKey, SessionPartition>();
  /** The partitions with something to tell, longest waiting first. */
  readonly #pending = new Set<PartitionKey>();
  /** The partitions whose records a move's throttle is holding back. */
  readonly #throttled = new Set<PartitionKey>();
  /** A new high watermark goes out with its partition's next records, or else within `waitMs`. */
  readonly #withNewHighWatermark = new Set<PartitionKey>();
  #isUrgent = false;
  #isReplying = false;
  #isClosed = false;
  #regularTimer: Timer | undefined;
  #throttleTimer: Timer | undefined;

  constructor(host: SessionHost, channel: Channel<ReplicaFetchReply>, params: FetchSessionParams) {
    this.follower = params.follower;
    this.incarnation = params.incarnation;
    this.#host = host;
    this.#channel = channel;
    this.params = params;
    this.#replyRegularly();
  }

  receive(request: ReplicaFetchRequest): void {
    this.lastSeenMs = this.#host.context.clock.monotonicMs();
    this.acknowledgedReplies = request.acknowledged;
    for (const key of request.forgotten) this.#forget(key);
    for (const position of request.positions) {
      const partition: SessionPartition = {
        position,
        fetchOffset: position.endOffset,
        leadership: undefined,
        correction: undefined,
        needsNewPosition: false,
        toldOffsets: undefined,
        heldUntilMs: this.lastSeenMs + (position.copyDelayMs ?? 0),
      };
      this.#partitions.set(position.key, partition);
      this.#compareLogs(partition);
    }
    for (const progress of request.progress) this.#recordProgress(progress);
    this.#replySoon();
  }

  onLead(key: PartitionKey): void {
    const partition = this.#partitions.get(key);
    if (partition) this.#compareLogs(partition);
  }

  notify(key: PartitionKey, news: FollowerNews): void {
    if (!this.#partitions.has(key) || this.#throttled.has(key)) return;
    if (news === 'high-watermark') this.#withNewHighWatermark.add(key);
    else {
      this.#pending.add(key);
      this.#replyUrgently();
    }
  }

  stopReplying(): void {
    this.#isClosed = true;
    this.#regularTimer?.cancel();
    this.#throttleTimer?.cancel();
  }

  /** Called when the follower has begun another session. The positions in this one stop counting. */
  end(): void {
    for (const key of this.#partitions.keys()) this.#forget(key);
    this.#channel.close();
  }

  #forget(key: PartitionKey): void {
    this.#partitions.delete(key);
    this.#host.replicas.get(key)?.leadership?.forgetFetch(this.follower);
  }

  #served(partition: SessionPartition | undefined): ServedPartition | undefined {
    const replica = partition && this.#host.replicas.get(partition.position.key);
    const leadership = replica?.leadership;
    if (!partition || !replica || leadership?.state.leader_epoch !== partition.position.leaderEpoch)
      return undefined;
    return hostsOf(leadership.state).includes(this.follower) ? { partition, replica, leadership } : undefined;
  }

  /** Checks the follower's log for divergence from the leader's (KIP-320), and counts its position if there is none. */
  #compareLogs(partition: SessionPartition): void {
    const served = this.#served(partition);
    if (!served) return;
    const { replica, leadership } = served;
    const { position } = partition;
    const correction = correctionFor(leadership, this.follower, position);
    if (correction && stepDownIfBehind(replica, leadership, this.follower, position, correction)) return;
    partition.leadership = leadership;
    partition.correction = correction;
    this.#throttled.delete(position.key);
    if (correction) leadership.forgetFetch(this.follower);
    else updateFollower(leadership, this, position);
    const becomesComplete = position.isIncomplete && leadership.holdsAllCommitted(position);
    this.#pending.add(position.key);
    const { startOffset, endOffset } = leadership.log;
    const isBehind =
      (partition.fetchOffset < endOffset && !position.diskFull) || position.startOffset < startOffset;
    if (correction || becomesComplete || isBehind) this.#replyUrgently();
  }

  #recordProgress([key, lastEpoch, endOffset, syncedOffset]: FetchProgress): void {
    const partition = this.#partitions.get(key);
    if (!partition) return;
    const { position } = partition;
    position.lastEpoch = lastEpoch;
    position.endOffset = endOffset;
    position.syncedOffset = syncedOffset;
    const leadership = this.#served(partition)?.leadership;
    if (!leadership || partition.correction) return;
    // A log that matched the leader's still does after taking its batches.
    const isRoutine = leadership === partition.leadership && !position.isIncomplete && !position.unverified;
    if (isRoutine) updateFollower(leadership, this, position);
    else this.#compareLogs(partition);
  }

  #replyUrgently(): void {
    this.#isUrgent = true;
    this.#replySoon();
  }

  #replySoon(): void {
    const hasWindow = this.sentReplies - this.acknowledgedReplies < FETCH_WINDOW;
    if (!this.#isUrgent || !hasWindow || this.#isReplying || this.#isClosed) return;
    this.#isReplying = true;
    const { clock, fail } = this.#host.context;
    // The reply is deferred so that the appends of one event loop tick share it.
    clock.defer(() => this.#reply().catch(fail));
  }

  /**
   * Replies every `waitMs` even with nothing to send. The reply and its acknowledgement show each end that the other is
   * alive.
   */
  readonly #replyRegularly = (): void => {
    for (const key of this.#withNewHighWatermark) if (!this.#throttled.has(key)) this.#pending.add(key);
    this.#withNewHighWatermark.clear();
    this.#replyUrgently();
    this.#regularTimer = this.#host.context.clock.after(this.params.waitMs, this.#replyRegularly);
  };

  async #reply(): Promise<void> {
    const reply = new FetchReply(Math.ceil(this.params.maxBytes / FETCH_WINDOW));
    this.#isUrgent = false;
    for (const key of [...this.#throttled, ...this.#pending]) {
      if (reply.bytesLeft <= 0) {
        this.#isUrgent = true;
        break;
      }
      this.#pending.delete(key);
      this.#throttled.delete(key);
      const served = this.#served(this.#partitions.get(key));
      if (!served || served.partition.needsNewPosition || served.partition.leadership !== served.leadership)
        continue;
      const range = this.#answerWithoutRecords(served, reply) ? undefined : this.#rangeFor(served, reply);
      if (!range) continue;
      const { log } = served.leadership;
      const views = log.peek(range);
      if (views) {
        reply.add(this.#answerWithRecords(served, views), views);
        continue;
      }
      reply.copyViews();
      const batches = await log.read(range).catch((error: unknown) => served.replica.fail(log, error));
      if (!batches || served.leadership.ended || this.#partitions.get(key) !== served.partition) continue;
      // Retention or compaction may have overtaken the follower during the read.
      if (!this.#answerWithoutRecords(served, reply))
        reply.addRead(this.#answerWithRecords(served, [batches]), batches);
    }
    this.sentReplies++;
    this.#channel.send({ partitions: reply.partitions }, reply.payload);
    this.#isReplying = false;
    this.#awaitThrottles();
    this.#replySoon();
  }

  /** Answers a partition that is due no records. Returns false, and adds nothing to the reply, if records are due. */
  #answerWithoutRecords(served: ServedPartition, reply: FetchReply): boolean {
    const { partition, leadership } = served;
    const { log } = leadership;
    const { position, fetchOffset } = partition;
    if (!partition.correction && isOvertaken(log, fetchOffset, position.tombstoneHorizon))
      partition.correction = { restartAt: log.startOffset };
    const { correction } = partition;
    if (correction) {
      partition.needsNewPosition = true;
      if ('restartAt' in correction) {
        const producers = log.producersBeforeStart();
        const restart = { offset: log.startOffset, tombstoneHorizon: log.tombstoneHorizon };
        reply.add({ ...answerTo(served), restart, sizeBytes: producers.length }, [producers]);
      } else reply.add({ ...answerTo(served), ...correction });
    } else if (position.isIncomplete && leadership.holdsAllCommitted(position)) {
      reply.add({ ...answerTo(served), caughtUp: true });
    } else if (fetchOffset === log.endOffset || position.diskFull) {
      reply.add(answerTo(served));
    } else return false;
    return true;
  }

  /** The range of the log to send next, or undefined while a throttle holds the partition back. */
  #rangeFor(
    { partition, replica, leadership }: ServedPartition,
    { bytesLeft }: FetchReply,
  ): ReadRange | undefined {
    const { throttle } = this.#host;
    const isThrottled = throttle.appliesTo(replica, this.follower);
    if (isThrottled && this.#copyDelayMs(replica.key) > 0) {
      this.#throttled.add(replica.key);
      return undefined;
    }
    const maxBytes = Math.min(
      bytesLeft,
      this.params.partitionMaxBytes,
      partition.position.copyBytes ?? bytesLeft,
      isThrottled ? throttle.burstBytes(replica) : bytesLeft,
    );
    return { offset: partition.fetchOffset, endOffset: leadership.log.endOffset, maxBytes };
  }

  #answerWithRecords(served: ServedPartition, batches: readonly Buffer[]): FetchedPartition {
    const { partition, replica, leadership } = served;
    const { log } = leadership;
    const { throttle } = this.#host;
    const { fetchOffset } = partition;
    let sizeBytes = 0;
    for (const part of batches) sizeBytes += part.length;
    if (throttle.appliesTo(replica, this.follower)) throttle.charge(replica, sizeBytes);
    const answer = answerTo(served);
    answer.sizeBytes = sizeBytes;
    answer.fetchOffset = fetchOffset;
    answer.ageMs = log.ageOf(fetchOffset);
    if (sizeBytes > 0) partition.fetchOffset = offsetAfter(batches.at(-1) as Buffer);
    partition.needsNewPosition = partition.position.copyBytes !== undefined;
    if (!partition.needsNewPosition && partition.fetchOffset < log.endOffset)
      this.notify(replica.key, 'records');
    return answer;
  }

  #awaitThrottles(): void {
    if (this.#throttled.size === 0 || this.#isClosed) return;
    let delayMs = this.params.waitMs;
    for (const key of this.#throttled) delayMs = Math.min(delayMs, this.#copyDelayMs(key));
    this.#throttleTimer?.cancel();
    this.#throttleTimer = this.#host.context.clock.after(delayMs, () => this.#replyUrgently());
  }

  /** How long it is until the throttles of both brokers let more of a move's records pass. */
  #copyDelayMs(key: PartitionKey): number {
    const { replicas, throttle, context } = this.#host;
    const replica = replicas.get(key);
    const heldMs = (this.#partitions.get(key)?.heldUntilMs ?? 0) - context.clock.monotonicMs();
    return replica ? Math.ceil(Math.max(throttle.delayMs(replica), heldMs)) : 0;
  }
}
