import type { TopicConfig } from '@highwater/config';
import { COORDINATOR_TOPIC, hostsOf, type PartitionState } from '@highwater/metadata';
import { type PartitionKey, partitionKey, type ReplicaReport, type ReplicaTrouble } from '@highwater/rpc';
import {
  DiskFullError,
  type Journal,
  type Log,
  type LogDirectory,
  type PartitionId,
} from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import { StallWatch } from '../stall-watch.ts';
import { type DiskReserve, describeFullDisks, type Purpose } from './disk-reserve.ts';
import { Leadership } from './leader/leadership.ts';
import { logConfigOf } from './log-config.ts';
import { LogSupersededError, ReplicaStorage } from './replica-storage.ts';

const REPAIR_DELAY_MS = 2000;
const DONE = Promise.resolve();

/** What a broker's replicas share. */
export interface ReplicaDisk {
  readonly directory: LogDirectory;
  readonly journal: Journal;
  readonly reserve: DiskReserve;
}

export interface ReplicaEvents {
  isLive(brokerId: number, incarnation?: string): boolean;
  /** Whether this process has read a settled store, which would have shown its directory to be an old copy. */
  hasCaughtUp(): boolean;
  /** Its state, its role or its storage changed. */
  onChange(replica: Replica): void;
  onLead(replica: Replica): void;
  onNews(replica: Replica, news: 'records' | 'high-watermark'): void;
  onProposal(replica: Replica): void;
  onFirstWrite(replica: Replica): void;
}

/** One partition on this broker. It leads, follows or does neither, as its state and its storage allow. */
export class Replica {
  readonly id: PartitionId;
  readonly key: PartitionKey;
  readonly storage: ReplicaStorage;
  state: PartitionState;
  config: TopicConfig;
  leadership: Leadership | undefined;
  readonly #context: BrokerContext;
  readonly #events: ReplicaEvents;
  readonly #directory: LogDirectory;
  readonly #reserve: DiskReserve;
  readonly #syncs: StallWatch;
  readonly #firstState: PartitionState;
  #lastLedEpoch = -1;
  #resignedEpoch: number | undefined;
  #rewriting = false;
  #repairing = false;

  constructor(
    context: BrokerContext,
    { directory, journal, reserve }: ReplicaDisk,
    events: ReplicaEvents,
    partition: { id: PartitionId; state: PartitionState; config: TopicConfig },
  ) {
    this.#context = context;
    this.#events = events;
    this.#directory = directory;
    this.#reserve = reserve;
    this.#syncs = new StallWatch(context.config);
    this.id = partition.id;
    this.key = partitionKey(partition.id.topicId, partition.id.partition);
    this.state = partition.state;
    this.#firstState = partition.state;
    this.config = partition.config;
    this.storage = new ReplicaStorage(context, directory, journal, {
      id: this.id,
      key: this.key,
      leaderEpoch: () => this.state.leader_epoch,
      claimants: () => [...this.state.isr, ...this.state.eligible],
      logConfig: () => logConfigOf(this.config, context.config),
      wantsFlush: () => this.config['flush.before.ack'],
      onStorageChange: () => this.#takeRole(),
    });
  }

  /** The broker to fetch from, if it should fetch at all. */
  get leaderToFollow(): number | undefined {
    const { leader } = this.state;
    const { brokerId } = this.#context;
    if (!this.storage.log || this.#rewriting || leader === null || leader === brokerId) return undefined;
    // The leader counts an ISR member's fetches towards the claim of the directory that the state names, which this must be.
    const mayBeOldCopy = this.state === this.#firstState && !this.#events.hasCaughtUp();
    if ((this.isOnNewDisk || mayBeOldCopy) && this.state.isr.includes(brokerId)) return undefined;
    return hostsOf(this.state).includes(brokerId) ? leader : undefined;
  }

  /** The state names another log directory for this broker, or none. */
  get isOnNewDisk(): boolean {
    const { replicas, directories } = this.state;
    return directories[replicas.indexOf(this.#context.brokerId)] !== this.#directory.directoryId;
  }

  /** Whether it must turn down the leader's records. */
  get lacksRoomToFollow(): boolean {
    return this.#reserve.refuses(this.#followerPurpose);
  }

  /** Why the partition takes no new record, if that is for a full disk. */
  get whyNoRoom(): string | undefined {
    const full = new Set(this.state.full_disks);
    if (this.#reserve.refuses(this.#purpose)) full.add(this.#context.brokerId);
    return full.size > 0 ? describeFullDisks([...full].sort((a, b) => a - b)) : undefined;
  }

  /** Runs an append unless there is no room for it, which gives undefined. */
  appendIfRoom<Result>(sizeBytes: number, append: () => Result): Result | undefined {
    if (this.leadership && this.state.full_disks) return undefined;
    if (!this.#reserve.admit(this.leadership ? this.#purpose : this.#followerPurpose, sizeBytes))
      return undefined;
    try {
      return append();
    } catch (error) {
      if (!(error instanceof DiskFullError)) throw error;
      this.#reserve.noteExhausted();
      return undefined;
    }
  }

  /** A leader whose syncs hang gives way, if there is another to take over. Followers are dropped for their lag. */
  review(): void {
    const { storage } = this;
    if (storage.log?.fault) this.fail(storage.log, storage.log.fault);
    const { leadership } = this;
    const isSyncing = leadership && storage.durableOffset < leadership.log.endOffset;
    const isStalled = this.#syncs.isStalled(isSyncing ? storage.durableOffset : undefined);
    if (leadership && isStalled && this.state.isr.length > 1)
      this.fail(leadership.log, new Error(`A sync of its log ${this.#syncs.complaint}`));
    else leadership?.reviewIsr();
  }

  update(state: PartitionState, config: TopicConfig): void {
    this.state = state;
    this.config = config;
    this.#takeRole();
  }

  fail(log: Log, error: unknown): void {
    this.storage.fail(log, error);
  }

  /** A write has come while the log is empty, or not open yet. */
  onFirstWrite(): void {
    this.#events.onFirstWrite(this);
  }

  /** Gives up this replica's claim. Once the partition has another leader, the log is set aside whole and refilled. */
  supersede(log: Log, reason: string): void {
    this.fail(log, new LogSupersededError(reason));
  }

  /** Asks the controller for another leader, which it takes from the replicas whose tails are not in doubt. */
  resign(follower: number): void {
    const { topic, partition } = this.id;
    this.#context.logger.info({ topic, partition, follower }, 'giving way to a replica with a longer log');
    this.#resignedEpoch = this.state.leader_epoch;
    this.storage.doubtTail().catch(() => {});
    this.#takeRole();
  }

  /** Followers fetch the batch while the leader syncs it. */
  onLeaderAppend(): void {
    this.#events.onNews(this, 'records');
    this.#commitWhenDurable();
  }

  /** Followers adopt a leader's start, and a leader admits a follower only once it knows that it has. */
  onStartMoved(): void {
    if (this.leadership) this.#events.onNews(this, 'records');
    else this.#events.onChange(this);
  }

  /** Whether the whole log may be acknowledged, or the replica is offline. */
  get isDurable(): boolean {
    const { log, durableOffset } = this.storage;
    return !log || durableOffset >= log.endOffset;
  }

  /** Resolves once the whole log may be acknowledged, or the replica is offline. */
  makeDurable(): Promise<void> {
    const { log } = this.storage;
    return log && !this.isDurable ? log.sync().catch((error: unknown) => this.fail(log, error)) : DONE;
  }

  /** Truncates or empties the log. Meanwhile the replica neither leads nor follows. */
  async rewrite(log: Log, change: () => Promise<void>): Promise<void> {
    this.#rewriting = true;
    this.#takeRole();
    await change().catch((error: unknown) => this.fail(log, error));
    this.#rewriting = false;
    this.#takeRole();
  }

  /** A faulty replica comes back only after the controller has replaced it as leader, so never in the same epoch. */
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

  trouble(): ReplicaTrouble | undefined {
    const { log, fault, incompleteSinceEpoch, lostUnsynced, cutTail, isInDoubt } = this.storage;
    const diskFull = this.#reserve.refuses(this.#purpose) || undefined;
    const isStill = log && this.state.leader === null && !this.#rewriting;
    if (!isStill && !fault && !isInDoubt && !diskFull) return undefined;
    const leaderEpoch = this.state.leader_epoch;
    const logEnd = isStill ? { leaderEpoch, lastEpoch: log.lastEpoch, endOffset: log.endOffset } : undefined;
    const resignedEpoch = this.#resignedEpoch;
    const doubts = { incompleteSinceEpoch, lostUnsynced, cutTail, resignedEpoch };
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

  get #purpose(): Purpose {
    return this.id.topic === COORDINATOR_TOPIC ? 'coordinator' : 'records';
  }

  /** While the high watermark depends on it, it stores what the leader has accepted, so that all of that can be read. */
  get #followerPurpose(): Purpose {
    const isNeeded = this.state.isr.includes(this.#context.brokerId) || this.state.full_disks !== undefined;
    return isNeeded && this.#purpose === 'records' ? 'needed-copy' : this.#purpose;
  }

  #takeRole(): void {
    const { state, storage } = this;
    storage.applyConfig();
    const log = this.#isChosen() && !this.#rewriting ? storage.log : undefined;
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
      this.leadership.update(state);
      // A new replica may have heard first, and have fetched already.
      if (hostsOf(state).some((id) => !known.includes(id))) this.#events.onLead(this);
    }
    this.#events.onChange(this);
  }

  #isChosen(): boolean {
    const { leader, leader_incarnation, leader_epoch, unclean_epoch } = this.state;
    if (leader !== this.#context.brokerId || leader_incarnation !== this.#context.incarnation) return false;
    if (this.isOnNewDisk || this.#resignedEpoch === leader_epoch) return false;
    const lostAtEpoch = this.storage.incompleteSinceEpoch;
    return lostAtEpoch === undefined || (unclean_epoch === leader_epoch && leader_epoch > lostAtEpoch);
  }

  #lead(log: Log): void {
    const events = this.#events;
    const host = {
      durableOffset: (): number => this.storage.durableOffset,
      isLive: events.isLive,
      onHighWatermark: (): void => events.onNews(this, 'high-watermark'),
      onIsrMatched: (): void => {
        this.storage.isVerified = true;
      },
      promptFollowers: (): void => events.onNews(this, 'records'),
      onProposal: (): void => events.onProposal(this),
    };
    this.#lastLedEpoch = this.state.leader_epoch;
    this.leadership = new Leadership(this.#context, host, log, this.state);
    this.leadership.update(this.state);
    if (this.storage.isInDoubt) this.storage.regainClaim();
    events.onLead(this);
    this.#commitWhenDurable();
  }

  #commitWhenDurable(): void {
    void this.makeDurable().then(() => this.leadership?.advanceHighWatermark());
  }
}
