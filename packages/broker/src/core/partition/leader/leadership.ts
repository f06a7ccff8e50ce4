import { compareStamps, hostsOf, type PartitionState } from '@highwater/metadata';
import type { Isolation } from '@highwater/protocol';
import type { FetchPosition, FollowerReport, IsrProposal, PartitionRange } from '@highwater/rpc';
import { Notifier, sleep } from '@highwater/runtime';
import type { AbortedTransaction, Log, ReadRange } from '@highwater/storage';
import type { BrokerContext } from '../../context.ts';
import { PastEnds } from './past-ends.ts';

const CONFIRM_TIMEOUT_MS = 1000;
const CONFIRM_STEP_MS = 5;
/** Writes that await no commit may run ahead of it by one or two of these. */
const WINDOW_BYTES = 8 << 20;

/** One follower's fetch session, which proves it alive even for partitions that it does not mention. */
export interface FollowerContact {
  readonly follower: number;
  readonly incarnation: string;
  readonly lastSeenMs: number;
  readonly sentReplies: number;
  readonly acknowledgedReplies: number;
}

interface FollowerProgress {
  fetch: { readonly contact: FollowerContact; readonly position: FetchPosition } | undefined;
  caughtUpMs: number;
  previousFetchMs: number;
  readonly pastEnds: PastEnds;
}

/** The leader's own replica. */
export interface LeaderHost {
  /** What the leader itself has safely stored. */
  durableOffset(): number;
  isLive(brokerId: number, incarnation?: string): boolean;
  onHighWatermark(): void;
  onProposal(): void;
  /** An ISR that meets the minimum holds all that this leader began with, and no more. */
  onIsrMatched(): void;
  /** Sends the followers a reply, which they will acknowledge. */
  promptFollowers(): void;
}

/** One leader epoch of one partition: how far each follower is, the high watermark, and who should be in the ISR. */
export class Leadership {
  readonly log: Log;
  readonly epochStartOffset: number;
  readonly #startedMs: number;
  /** Notified when a watermark or the state changes, and at the end. */
  readonly changed: Notifier;
  state: PartitionState;
  /** Stands still at the end, whereas the log's goes on under other leaders. */
  highWatermark: number;
  ended = false;
  /** An ISR change whose outcome is not known yet. Only a newer state ends it. */
  proposal: IsrProposal | undefined;
  readonly #context: BrokerContext;
  readonly #host: LeaderHost;
  #resignedMs: number;
  readonly #window = { sizeBytes: 0, startOffset: 0, previousStartOffset: 0 };
  readonly #followers = new Map<number, FollowerProgress>();

  constructor(context: BrokerContext, host: LeaderHost, log: Log, state: PartitionState) {
    this.#context = context;
    this.#host = host;
    this.log = log;
    this.state = state;
    this.epochStartOffset = log.endOffset;
    this.highWatermark = log.highWatermark;
    this.#startedMs = context.clock.monotonicMs();
    this.#resignedMs = this.#startedMs;
    this.changed = new Notifier(context.clock);
  }

  get ageMs(): number {
    return this.#context.clock.monotonicMs() - this.#startedMs;
  }

  /** Too few replicas are in sync to commit anything, or too few brokers know of the partition. */
  get isBelowMinimum(): boolean {
    return this.state.isr.length < this.state.min_isr || this.state.unannounced === true;
  }

  /** So much is uncommitted that writes with acks=1 or 0 must wait, or they would leave the disk and the followers behind. */
  get isCongested(): boolean {
    return this.highWatermark < this.#window.previousStartOffset && !this.ended && !this.isBelowMinimum;
  }

  countAppend(sizeBytes: number): void {
    const window = this.#window;
    window.sizeBytes += sizeBytes;
    if (window.sizeBytes < WINDOW_BYTES) return;
    window.sizeBytes = 0;
    window.previousStartOffset = window.startOffset;
    window.startOffset = this.log.endOffset;
  }

  get lastStableOffset(): number {
    return Math.min(this.highWatermark, this.log.lastStableOffset);
  }

  /** Where a reader must stop. */
  readableOffset(isolation: Isolation | undefined): number {
    return isolation === 'read_uncommitted' ? this.highWatermark : this.lastStableOffset;
  }

  /** The aborted transactions are looked up only for a reader that must leave them out. */
  async readBatches(
    range: ReadRange,
    isolation: Isolation | undefined,
  ): Promise<{ batches: Buffer; aborted: readonly AbortedTransaction[] }> {
    if (isolation !== 'read_uncommitted') return this.log.readWithAborted(range);
    return { batches: await this.log.read(range), aborted: [] };
  }

  /** Whether this leader's high watermark is known to be the highest that any reader has seen (KIP-207). */
  get knowsLatestOffset(): boolean {
    return this.highWatermark >= this.epochStartOffset && !this.isDoubted;
  }

  /** Its whole ISR has been silent for so long that this leader may have been replaced without hearing of it. */
  get isDoubted(): boolean {
    const { clock, config } = this.#context;
    const sinceMs =
      clock.monotonicMs() - config['broker.session.timeout.ms'] / 2 - config['replica.fetch.wait.max.ms'];
    let hasFollowers = false;
    for (const id of this.state.isr) {
      const progress = this.#followers.get(id);
      if (progress && lastHeardMs(progress) >= sinceMs) return false;
      hasFollowers ||= progress !== undefined;
    }
    return hasFollowers;
  }

  /** Whether no other leader can have committed anything before this call, as the whole ISR still follows after it. */
  async confirm(): Promise<boolean> {
    const { clock, brokerId } = this.#context;
    const contactOf = (id: number): FollowerContact | undefined => this.#followers.get(id)?.fetch?.contact;
    const before = new Map(
      this.state.replicas.map((id) => [
        id,
        { contact: contactOf(id), sentReplies: contactOf(id)?.sentReplies ?? 0 },
      ]),
    );
    // Only the acknowledgement of a reply that is not sent yet proves that the follower spoke after this call.
    const follows = (id: number): boolean => {
      const [then, now] = [before.get(id), contactOf(id)];
      return (
        id === brokerId ||
        (now !== undefined && now === then?.contact && now.acknowledgedReplies > then.sentReplies)
      );
    };
    for (let waitedMs = 0; waitedMs < CONFIRM_TIMEOUT_MS && !this.ended; waitedMs += CONFIRM_STEP_MS) {
      if (this.isBelowMinimum) return false;
      if (this.state.isr.every(follows) && !this.proposal) return true;
      this.#host.promptFollowers();
      await sleep(clock, CONFIRM_STEP_MS);
    }
    return false;
  }

  /** Where each leader epoch starts, up to that of the last unclean election. Undefined if there was none. */
  get epochStarts(): PartitionRange['epochStarts'] {
    const uncleanEpoch = this.state.unclean_epoch;
    return uncleanEpoch === undefined ? undefined : this.log.epochStartsUpTo(uncleanEpoch);
  }

  /** No replica that could be elected holds a record below it. -1 while that cannot be known. */
  get lowWatermark(): number {
    if (this.isBelowMinimum) return -1;
    const joining = this.proposal?.add.map(({ broker }) => broker) ?? [];
    return Math.min(...[...this.state.isr, ...joining].map((id) => this.#confirmedStart(id)));
  }

  /** A state of the same leader epoch. */
  update(state: PartitionState): void {
    if (compareStamps(state, this.state) > 0) this.proposal = undefined;
    this.state = state;
    const hosts = hostsOf(state);
    for (const id of hosts) if (id !== this.#context.brokerId) this.#progressOf(id);
    for (const id of this.#followers.keys()) if (!hosts.includes(id)) this.#followers.delete(id);
    this.advanceHighWatermark();
    this.changed.notify();
  }

  end(): void {
    this.ended = true;
    this.changed.notify();
  }

  /** For a fetch in this epoch, from a log that does not diverge from the leader's. */
  recordFetch(contact: FollowerContact, position: FetchPosition): void {
    const progress = this.#progressOf(contact.follower);
    const nowMs = this.#context.clock.monotonicMs();
    const startBefore = this.#confirmedStart(contact.follower);
    progress.fetch = { contact, position };
    if (this.#confirmedStart(contact.follower) > startBefore) this.changed.notify();
    if (this.#holdsCurrentState(position)) {
      // Under steady writes a follower is never at the very end, so reaching where the end was also counts.
      const reachedMs = progress.pastEnds.takeReached(position.syncedOffset);
      const isAtEnd = position.syncedOffset >= this.log.endOffset;
      progress.caughtUpMs = isAtEnd ? nowMs : Math.max(progress.caughtUpMs, reachedMs);
    }
    progress.previousFetchMs = nowMs;
    progress.pastEnds.note(this.log.endOffset, nowMs, this.#context.config['replica.lag.time.max.ms']);
    this.advanceHighWatermark();
    if (!this.state.isr.includes(contact.follower)) this.reviewIsr();
  }

  forgetFetch(follower: number): void {
    const progress = this.#followers.get(follower);
    if (progress) progress.fetch = undefined;
  }

  holdsAllCommitted(position: FetchPosition): boolean {
    return position.syncedOffset >= Math.max(this.highWatermark, this.epochStartOffset);
  }

  advanceHighWatermark(): void {
    if (this.ended || this.isBelowMinimum) return;
    let lowest = this.#host.durableOffset();
    for (const id of this.state.isr) lowest = Math.min(lowest, this.#confirmedOffset(id));
    // The controller may already count these as in sync.
    for (const { broker, incarnation } of this.proposal?.add ?? []) {
      // After a restart it may be on another log directory than the one that was proposed.
      const isSame = this.#followers.get(broker)?.fetch?.contact.incarnation === incarnation;
      lowest = Math.min(lowest, isSame ? this.#confirmedOffset(broker) : -1);
    }
    // A leader that commits alone has been compared with nobody.
    if (lowest >= this.epochStartOffset && this.state.isr.length > 1) this.#host.onIsrMatched();
    if (lowest <= this.highWatermark) return;
    this.highWatermark = lowest;
    this.log.highWatermark = lowest;
    this.changed.notify();
    this.#host.onHighWatermark();
  }

  /** Proposes to drop the followers that lag, and to add those that have caught up. A move's copy is only reported. */
  reviewIsr(): void {
    if (this.ended || this.proposal) return;
    const nowMs = this.#context.clock.monotonicMs();
    const remove: number[] = [];
    const add: IsrProposal['add'][number][] = [];
    const copied: number[] = [];
    for (const [broker, progress] of this.#followers) {
      if (this.state.isr.includes(broker)) {
        if (this.#lags(progress, nowMs)) remove.push(broker);
      } else if (progress.fetch && this.#mayJoin(progress.fetch.contact, progress.fetch.position)) {
        if (this.state.replicas.includes(broker))
          add.push({ broker, incarnation: progress.fetch.contact.incarnation });
        else if (this.state.move?.copying.includes(broker)) copied.push(broker);
        progress.caughtUpMs = nowMs;
      }
    }
    const successors = add.length === 0 ? this.#successors(remove, nowMs) : [];
    if (remove.length + add.length + copied.length + successors.length === 0) return;
    if (successors.length > 0) this.#resignedMs = nowMs;
    this.proposal = {
      stamp: { generation: this.state.generation, version: this.state.version },
      remove,
      add,
      ...(copied.length > 0 && { copied }),
      ...(successors.length > 0 && { successors }),
    };
    this.#host.onProposal();
  }

  describeFollowers(): FollowerReport[] {
    const nowMs = this.#context.clock.monotonicMs();
    return Array.from(this.#followers, ([broker, progress]) => ({
      broker,
      endOffset: progress.fetch?.position.endOffset ?? null,
      sinceCaughtUpMs: Math.round(nowMs - this.#refreshCaughtUp(progress)),
    }));
  }

  #progressOf(follower: number): FollowerProgress {
    let progress = this.#followers.get(follower);
    if (!progress) {
      const nowMs = this.#context.clock.monotonicMs();
      progress = {
        fetch: undefined,
        caughtUpMs: nowMs,
        previousFetchMs: nowMs,
        pastEnds: new PastEnds(),
      };
      this.#followers.set(follower, progress);
    }
    return progress;
  }

  /** Records are committed only under a state that the whole ISR has on disk, so none can be forgotten with the store. */
  #holdsCurrentState(position: FetchPosition): boolean {
    return compareStamps(position.stamp, this.state) === 0;
  }

  #confirmedOffset(brokerId: number): number {
    if (brokerId === this.#context.brokerId) return Number.POSITIVE_INFINITY;
    const position = this.#followers.get(brokerId)?.fetch?.position;
    return position && this.#holdsCurrentState(position) ? position.syncedOffset : -1;
  }

  #confirmedStart(brokerId: number): number {
    if (brokerId === this.#context.brokerId) return this.log.startOffset;
    const position = this.#followers.get(brokerId)?.fetch?.position;
    return position && this.#holdsCurrentState(position) ? position.startOffset : -1;
  }

  /** A follower does not mention an idle partition, so for that one any fetch shows it caught up. */
  #refreshCaughtUp(progress: FollowerProgress): number {
    const { fetch } = progress;
    if (
      fetch &&
      this.#holdsCurrentState(fetch.position) &&
      fetch.position.syncedOffset >= this.log.endOffset
    ) {
      progress.caughtUpMs = Math.max(progress.caughtUpMs, fetch.contact.lastSeenMs);
    }
    return progress.caughtUpMs;
  }

  #lags(progress: FollowerProgress, nowMs: number): boolean {
    if (nowMs - this.#refreshCaughtUp(progress) > this.#context.config['replica.lag.time.max.ms'])
      return true;
    // One that is cut off from this broker alone holds up writes no longer than a dead one does.
    if (this.#isSilent(progress, nowMs)) return true;
    return progress.fetch !== undefined && this.#isTooManyBehind(progress.fetch.position);
  }

  get #silenceMs(): number {
    const { config } = this.#context;
    return Math.max(config['broker.session.timeout.ms'], 2 * config['replica.fetch.wait.max.ms']);
  }

  #isSilent(progress: FollowerProgress, nowMs: number): boolean {
    return nowMs - lastHeardMs(progress) > this.#silenceMs;
  }

  /** When too few follow this leader though enough are alive, it may be the one that is cut off. These could do better. */
  #successors(remove: readonly number[], nowMs: number): number[] {
    const { isr, eligible, replicas, min_isr } = this.state;
    if (isr.length - remove.length >= min_isr || nowMs - this.#resignedMs <= this.#silenceMs) return [];
    const at = replicas.indexOf(this.#context.brokerId);
    const others = [...replicas.slice(at + 1), ...replicas.slice(0, at)].filter((id) =>
      this.#host.isLive(id),
    );
    if (others.length < min_isr) return [];
    return others.filter(
      (id) => [...eligible, ...remove].includes(id) && this.#isSilent(this.#progressOf(id), nowMs),
    );
  }

  #isTooManyBehind(position: FetchPosition): boolean {
    const maxMessages = this.#context.config['replica.lag.max.messages'];
    return maxMessages !== null && this.log.endOffset - position.endOffset > maxMessages;
  }

  #mayJoin(contact: FollowerContact, position: FetchPosition): boolean {
    return (
      this.#holdsCurrentState(position) &&
      this.holdsAllCommitted(position) &&
      position.startOffset >= this.log.startOffset &&
      !position.isIncomplete &&
      (!position.diskFull || this.state.full_disks !== undefined) &&
      !this.#isTooManyBehind(position) &&
      this.#host.isLive(contact.follower, contact.incarnation)
    );
  }
}

function lastHeardMs({ fetch, previousFetchMs }: FollowerProgress): number {
  return fetch?.contact.lastSeenMs ?? previousFetchMs;
}
