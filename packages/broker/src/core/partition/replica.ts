import type { TopicConfig } from '@highwater/config';
import { hostsOf, type PartitionState } from '@highwater/metadata';
import { isInternalTopic, SCHEMA_REGISTRY_TOPIC } from '@highwater/protocol';
import { type PartitionKey, partitionKey, type ReplicaReport, type ReplicaTrouble } from '@highwater/rpc';
import { DiskFullError, type Log, type PartitionId } from '@highwater/storage';
import { StallWatch } from '../stall-watch.ts';
import type { PartitionContext } from './context.ts';
import { type DiskReserve, describeFullDisks, type Purpose } from './disk/disk-reserve.ts';
import { LogSupersededError, ReplicaStorage } from './disk/replica-storage.ts';
import { advanceHighWatermark } from './leader/high-watermark.ts';
import { reviewIsr } from './leader/isr-changes.ts';
import { type FollowerNews, type LeaderHost, Leadership } from './leader/leadership.ts';
import { updateState } from './leader/updates.ts';
import { QueueHold } from './maintenance/queue-hold.ts';
import type { TrafficCounters } from './traffic.ts';

const REPAIR_DELAY_MS = 2000;
const DONE = Promise.resolve();

/** What a replica needs from the `ReplicaManager`. */
export interface ReplicaHost {
  readonly reserve: DiskReserve;
  /** The replica's state, role or storage has changed. */
  onChange(replica: Replica): void;
  /** The replica has begun to lead, or has gained a follower. */
  onLead(replica: Replica): void;
  onNews(replica: Replica, news: FollowerNews): void;
  onProposal(replica: Replica): void;
  onFirstWrite(replica: Replica): void;
}

/**
 * One partition on this broker, like Kafka's `Partition`. The replica leads, follows or does neither, as the
 * partition's state and its own storage allow. While it leads, `leadership` holds the leader's state.
 */
export class Replica {
  readonly id: PartitionId;
  readonly key: PartitionKey;
  readonly storage: ReplicaStorage;
  readonly traffic: TrafficCounters;
  readonly queueHold: QueueHold;
  state: PartitionState;
  config: TopicConfig;
  leadership: Leadership | undefined;
  readonly #context: PartitionContext;
  readonly #host: ReplicaHost;
  readonly #syncs: StallWatch;
  readonly #purpose: Purpose;
  /** The state that the replica was created with. After a start, that state came from the broker's own disk. */
  readonly #firstState: PartitionState;
  #lastLedEpoch = -1;
  #resignedEpoch: number | undefined;
  #rewriting = false;
  #repairing = false;

  constructor(
    context: PartitionContext,
    host: ReplicaHost,
    partition: Pick<Replica, 'id' | 'state' | 'config' | 'traffic'>,
  ) {
    this.#context = context;
    this.#host = host;
    this.#syncs = new StallWatch(context.config);
    this.id = partition.id;
    // A new schema frees no space, so it has no claim on the disk's reserve.
    const { topic: name } = partition.id;
    this.#purpose = isInternalTopic(name) && name !== SCHEMA_REGISTRY_TOPIC ? 'internal' : 'records';
    this.key = partitionKey(partition.id.topicId, partition.id.partition);
    this.state = partition.state;
    this.#firstState = partition.state;
    this.config = partition.config;
    this.traffic = partition.traffic;
    this.storage = new ReplicaStorage(context, this);
    this.queueHold = new QueueHold(context, this);
  }

  /** The broker to fetch from, or undefined if this replica must not fetch. */
  get leaderToFollow(): number | undefined {
    const { leader } = this.state;
    const { brokerId } = this.#context;
    if (!this.storage.log || this.#rewriting || leader === null || leader === brokerId) return undefined;
    // The leader credits an ISR member's fetches to the log directory that the state names. A member that is on another
    // directory, or may be on an old copy, must therefore not fetch.
    const mayBeOldCopy = this.state === this.#firstState && !this.#context.metadata.hasCaughtUp;
    if ((this.isOnNewDisk || mayBeOldCopy) && this.state.isr.includes(brokerId)) return undefined;
    return hostsOf(this.state).includes(brokerId) ? leader : undefined;
  }

  /** Whether the partition's state names another log directory for this broker, or none. */
  get isOnNewDisk(): boolean {
    const { replicas, directories } = this.state;
    return directories[replicas.indexOf(this.#context.brokerId)] !== this.#context.directory.directoryId;
  }

  /** Whether the disk is too full for this follower to take the leader's records. */
  get lacksRoomToFollow(): boolean {
    return this.#host.reserve.refuses(this.#followerPurpose);
  }

  /** The message for producers while a full disk keeps the partition from taking records. */
  get whyNoRoom(): string | undefined {
    const full = new Set(this.state.full_disks);
    if (this.#host.reserve.refuses(this.#purpose)) full.add(this.#context.brokerId);
    return full.size > 0 ? describeFullDisks([...full].sort((a, b) => a - b)) : undefined;
  }

  /** Runs an append if the disk has room for it, and otherwise returns undefined. */
  appendIfRoom<Result>(sizeBytes: number, append: () => Result): Result | undefined {
    if (this.leadership && this.state.full_disks) return undefined;
    if (!this.#host.reserve.admit(this.leadership ? this.#purpose : this.#followerPurpose, sizeBytes))
      return undefined;
    try {
      return append();
    } catch (error) {
      if (!(error instanceof DiskFullError)) throw error;
      this.#host.reserve.noteExhausted();
      return undefined;
    }
  }

  /**
   * The periodic check of the replica's log and ISR. A leader whose syncs hang goes offline if the ISR has another
   * member to take over. A follower whose syncs hang needs no such check, because its leader removes it for lagging.
   */
  review(): void {
    const { storage } = this;
    if (storage.log?.fault) this.fail(storage.log, storage.log.fault);
    const { leadership } = this;
    if (leadership && this.queueHold.announce(leadership.settledOffsets))
      this.#host.onNews(this, 'high-watermark');
    const isSyncing = leadership && storage.durableOffset < leadership.log.endOffset;
    const isStalled = this.#syncs.isStalled(isSyncing ? storage.durableOffset : undefined);
    if (leadership && isStalled && this.state.isr.length > 1)
      this.fail(leadership.log, new Error(`A sync of its log ${this.#syncs.complaint}`));
    else if (leadership) reviewIsr(leadership);
  }

  update(state: PartitionState, config: TopicConfig): void {
    this.state = state;
    this.config = config;
    this.reviewRole();
  }

  /** Begins or ends leading, as the state and the storage now allow. Kafka does this in `makeLeader` and `makeFollower`. */
  reviewRole(): void {
    const { state, storage } = this;
    storage.applyConfig();
    const log = this.#mayLead() && !this.#rewriting ? storage.log : undefined;
    if (
      this.leadership &&
      (this.leadership.log !== log || this.leadership.state.leader_epoch !== state.leader_epoch)
    ) {
      this.leadership.end();
      this.leadership = undefined;
    }
    if (log && !this.leadership && state.leader_epoch > this.#lastLedEpoch) this.#lead(log);
    else if (this.leadership) {
      const known = hostsOf(this.leadership.state);
      updateState(this.leadership, state);
      // A new follower may have heard of the change first, and have sent its position already.
      if (hostsOf(state).some((id) => !known.includes(id))) this.#host.onLead(this);
    }
    this.#host.onChange(this);
  }

  /** Takes the replica offline, unless `log` has been closed or replaced since. */
  fail(log: Log, error: unknown): void {
    this.storage.fail(log, error);
  }

  /** Called when a write arrives while the log is empty or not open yet. */
  onFirstWrite(): void {
    this.#host.onFirstWrite(this);
  }

  /**
   * Marks this replica incomplete and takes it offline. Once another broker leads, the log is set aside and refilled.
   */
  supersede(log: Log, reason: string): void {
    this.fail(log, new LogSupersededError(reason));
  }

  /**
   * Stops leading, and asks the controller for another leader. The controller prefers replicas that have no cut tail.
   */
  resign(follower: number): void {
    const { topic, partition } = this.id;
    this.#context.logger.info({ topic, partition, follower }, 'giving way to a replica with a longer log');
    this.#resignedEpoch = this.state.leader_epoch;
    this.storage.doubtTail().catch(() => {});
    this.reviewRole();
  }

  /** Called after each append as leader. The followers fetch the batch while the leader syncs it. */
  onLeaderAppend(): void {
    this.#host.onNews(this, 'records');
    this.#commitWhenDurable();
  }

  /**
   * Called when the log start offset has risen. A leader tells its followers, which adopt the new start. A follower
   * tells its leader, which lets no follower with an older start into the ISR.
   */
  onStartMoved(): void {
    if (this.leadership) this.#host.onNews(this, 'records');
    else this.#host.onChange(this);
  }

  /** Whether nothing is left to sync: the whole log is durable, or the replica is offline. */
  get isDurable(): boolean {
    const { log, durableOffset } = this.storage;
    return !log || durableOffset >= log.endOffset;
  }

  /** Syncs the log up to its present end. A failed sync takes the replica offline, and does not reject. */
  makeDurable(): Promise<void> {
    const { log } = this.storage;
    return log && !this.isDurable ? log.sync().catch((error: unknown) => this.fail(log, error)) : DONE;
  }

  /** Runs `change`, which may truncate or empty the log. Meanwhile the replica neither leads nor follows. */
  async rewrite(log: Log, change: () => Promise<void>): Promise<void> {
    this.#rewriting = true;
    this.reviewRole();
    await change().catch((error: unknown) => this.fail(log, error));
    this.#rewriting = false;
    this.reviewRole();
  }

  /**
   * Reopens a faulty replica after a delay. That waits until the controller has replaced it as leader, so it never
   * returns in the same leader epoch. A damaged log also waits until there is a leader to refill from, and until the
   * partition's state no longer counts the replica as complete.
   */
  repairIfDue(): void {
    const { fault } = this.storage;
    const { leader, isr, eligible } = this.state;
    const { brokerId, clock } = this.#context;
    if (
      !fault ||
      this.#repairing ||
      leader === brokerId ||
      clock.monotonicMs() < fault.atMs + REPAIR_DELAY_MS
    )
      return;
    if (fault.damaged && (leader === null || isr.includes(brokerId) || eligible.includes(brokerId))) return;
    this.#repairing = true;
    void this.storage.repair().then(() => {
      this.#repairing = false;
    });
  }

  /** What the controller must know before it elects this replica. Undefined if all is well. */
  trouble(): ReplicaTrouble | undefined {
    const { log, fault, incompleteSinceEpoch, note, cutTail, mayBeIncomplete } = this.storage;
    const diskFull = this.#host.reserve.refuses(this.#purpose) || undefined;
    const isLeaderless = log && this.state.leader === null && !this.#rewriting;
    if (!isLeaderless && !fault && !mayBeIncomplete && !diskFull) return undefined;
    const leaderEpoch = this.state.leader_epoch;
    const logEnd = isLeaderless
      ? { leaderEpoch, lastEpoch: log.lastEpoch, endOffset: log.endOffset }
      : undefined;
    const resignedEpoch = this.#resignedEpoch;
    const doubts = { incompleteSinceEpoch, lostUnsynced: note.lostUnsynced, cutTail, resignedEpoch };
    return { key: this.key, ...doubts, diskFull, fault: fault?.message, logEnd };
  }

  report(): ReplicaReport {
    const { key, leadership } = this;
    const { log } = this.storage;
    const sizeBytes = log?.sizeBytes;
    const logEnd = log && { lastEpoch: log.lastEpoch, endOffset: log.endOffset };
    if (!leadership) return { key, sizeBytes, logEnd, fault: this.storage.fault?.message ?? this.whyNoRoom };
    const { startOffset, endOffset } = leadership.log;
    const { highWatermark = null, lastStableOffset = null } = leadership.knowsLatestOffset ? leadership : {};
    return {
      key,
      sizeBytes,
      logEnd,
      leading: {
        startOffset,
        highWatermark,
        lastStableOffset,
        endOffset,
        minIsr: leadership.state.min_isr,
        followers: leadership.describeFollowers(),
      },
    };
  }

  /**
   * A follower that the high watermark waits for may use part of the disk's reserve, so that what the leader has
   * accepted can still be committed.
   */
  get #followerPurpose(): Purpose {
    const isNeeded = this.state.isr.includes(this.#context.brokerId) || this.state.full_disks !== undefined;
    return isNeeded && this.#purpose === 'records' ? 'needed-copy' : this.#purpose;
  }

  /**
   * Whether the controller chose this incarnation on this directory. An incomplete log leads only by unclean election.
   */
  #mayLead(): boolean {
    const { leader, leader_incarnation, leader_epoch, unclean_epoch } = this.state;
    if (leader !== this.#context.brokerId || leader_incarnation !== this.#context.incarnation) return false;
    if (this.isOnNewDisk || this.#resignedEpoch === leader_epoch) return false;
    const lostAtEpoch = this.storage.incompleteSinceEpoch;
    return lostAtEpoch === undefined || (unclean_epoch === leader_epoch && leader_epoch > lostAtEpoch);
  }

  #lead(log: Log): void {
    const host: LeaderHost = {
      durableOffset: () => this.storage.durableOffset,
      notifyFollowers: (news) => this.#host.onNews(this, news),
      onProposal: () => this.#host.onProposal(this),
      onIsrMatched: () => {
        this.storage.isVerified = true;
      },
    };
    this.#lastLedEpoch = this.state.leader_epoch;
    this.leadership = new Leadership(this.#context, host, log, this.state);
    updateState(this.leadership, this.state);
    this.queueHold.announce(this.leadership.settledOffsets);
    if (this.storage.mayBeIncomplete) this.storage.markComplete();
    this.#host.onLead(this);
    this.#commitWhenDurable();
  }

  #commitWhenDurable(): void {
    void this.makeDurable().then(() => this.leadership && advanceHighWatermark(this.leadership));
  }
}
