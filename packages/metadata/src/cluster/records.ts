// The records in the metadata store. These types are stored as JSON, so renaming a field changes the store's format.
// Field names are snake_case, as in ZooKeeper, for operators who read them.

/**
 * The version of the internal routes and of the store's format. A cluster runs one version at a time, so a
 * release that raises it needs a full stop.
 */
export const PROTOCOL_VERSION = 2;

export { COORDINATOR_TOPIC } from '@highwater/protocol';

/** Each store generation owns this many leader epochs, so no epoch is used twice even if the store loses writes. */
export const EPOCHS_PER_STORE_GENERATION = 65_536;

/** Orders the writes of one record, even across a loss of the store. */
export interface Stamp {
  /** The number of the store generation in which the record was written. */
  readonly generation: number;
  /** The store revision that wrote the record. */
  readonly version: number;
}

export function compareStamps(a: Stamp, b: Stamp): number {
  return a.generation - b.generation || a.version - b.version;
}

export interface ClusterRecord {
  readonly format_version: number;
  readonly id: string;
}

/**
 * Two controllers on the halves of a split store can pick the same number, so a random id tells their generations
 * apart.
 */
export interface StoreGenerationId {
  readonly number: number;
  readonly id: string;
}

/**
 * A store generation is one unbroken history of the store. The controller starts a new one whenever the store may
 * have lost writes. See docs/internals/metadata-recovery.md.
 */
export interface StoreGenerationRecord extends StoreGenerationId {
  /** The instance of the store in which this store generation began, and outside which it is not trusted. */
  readonly instance: string;
  /** Whether enough brokers have reported for the lists of topics, brokers and users to be trusted. */
  readonly settled: boolean;
  /**
   * The store was empty and a broker had data, so the store generation settles only after a report from a broker with
   * an earlier copy of the metadata. The code calls this `needsEarlierImage`.
   */
  readonly needs_witness?: true | undefined;
}

export interface ControllerEpochRecord {
  readonly epoch: number;
  readonly controller: string;
}

export interface AdvertisedListener {
  readonly name: string;
  readonly host: string;
  readonly port: number;
}

/** What a broker tells the controller about itself when it registers. */
export interface BrokerIdentity {
  readonly id: number;
  /** A random id for this start of the broker. It does the job of Kafka's broker epoch. */
  readonly incarnation: string;
  readonly directory_id: string;
  /** The address of the broker's internal port. */
  readonly address: string;
  readonly rack: string | null;
  readonly listeners: readonly AdvertisedListener[];
  /** This field and the next two are the broker's defaults for topic settings that the controller applies. */
  readonly min_insync_replicas: number | null;
  readonly unclean_leader_election: boolean;
  readonly default_replication_factor: number;
}

export interface BrokerRecord extends BrokerIdentity, Stamp {
  readonly live: boolean;
}

/** The epoch that a log directory reached in each of its last incarnations, oldest first. */
export type DirectoryHistory = readonly (readonly [incarnation: string, epoch: number])[];

/** A broker raises its directory's epoch as the directory changes. A directory with a lower epoch is an old copy. */
export interface DirectoryRecord extends Stamp {
  readonly broker: number;
  readonly history: DirectoryHistory;
}

/** Only an `active` broker is given new replicas. A `leaving` broker is about to be `removed`. */
export type BrokerMode = 'active' | 'draining' | 'leaving' | 'removed';

/**
 * A broker's throttles for moves, in bytes a second: for what it sends as a leader, and for what it copies (KIP-73).
 */
export interface CopyRates {
  readonly leader?: number;
  readonly follower?: number;
}

/**
 * What operators decided about a broker. It is kept apart from `BrokerRecord`, which the controller rewrites before a
 * recovery has ended, and which could therefore overwrite a decision that the store had lost.
 */
export interface BrokerPolicy extends Stamp {
  readonly id: number;
  /** The code calls this the broker's mode. */
  readonly standing: BrokerMode;
  readonly copy_rates?: CopyRates | undefined;
  /** For a removed broker, the log directory that may not join the cluster again. */
  readonly directory_id?: string | undefined;
}

export interface TopicRecord extends Stamp {
  readonly name: string;
  readonly id: string;
  readonly partition_count: number;
  readonly config: Readonly<Record<string, string>>;
  /** Only a queue's state topic has this field and the next. */
  readonly queue_start?: QueueStart | undefined;
  /** The names of the queue and the topic whose ids are in the state topic's name. */
  readonly state_of?: { readonly queue: string; readonly topic: string } | undefined;
}

/** Where a queue starts to read a topic. */
export interface QueueStart {
  readonly position: 'earliest' | 'latest' | { readonly timestampMs: number };
  /** How many partitions the topic had at the time. Those added later start at their earliest record. */
  readonly partition_count: number;
}

/** The replicas that commit a partition's records, and that a recovery of the store must hear from. */
export interface Quorum {
  readonly replicas: readonly number[];
  /** For each replica, the id of the log directory that its place in `isr`, `eligible` or `suspended` refers to. */
  readonly directories: readonly string[];
  readonly min_isr: number;
}

/** A reassignment that is under way. */
export interface PartitionMove {
  /** The replicas that the move began with, which stay until it ends. */
  readonly original: readonly number[];
  readonly target: readonly number[];
  /** The brokers that fetch the log from the leader, throttled, and are not replicas yet. */
  readonly copying: readonly number[];
  /** The brokers that have caught up. They become replicas once all the new brokers have. */
  readonly copied: readonly number[];
  /** The throttle in bytes a second. If it is absent, the brokers' own rates apply. */
  readonly throttle?: number | undefined;
  /** If set, the target's first replica is elected once the move ends. */
  readonly elects?: true | undefined;
}

/** Everything that the controller has decided about a partition. Kafka's counterpart is `PartitionRegistration`. */
export interface PartitionState extends Quorum, Stamp {
  readonly controller_epoch: number;
  readonly leader: number | null;
  readonly leader_epoch: number;
  readonly isr: readonly number[];
  /**
   * The replicas that are out of the ISR but hold every committed record, because the high watermark has not moved
   * since they left (KIP-966's ELR).
   */
  readonly eligible: readonly number[];
  /**
   * The replicas that would be eligible, but whose brokers came back without the log: on another directory, or with
   * the folder missing or damaged. Each becomes eligible again if its log returns.
   */
  readonly suspended?: readonly number[] | undefined;
  /**
   * The replicas that are about to join the ISR on another directory. Their old directories no longer count in a
   * recovery.
   */
  readonly changing_directory?: readonly number[] | undefined;
  /** The only incarnation of the leader's broker that may lead in this leader epoch. */
  readonly leader_incarnation: string | null;
  /**
   * While the replicas or the minimum change, the quorum to come or the previous one. A recovery needs both quorums.
   */
  readonly joint?: Quorum | undefined;
  readonly move?: PartitionMove | undefined;
  /** The brokers that a move took the partition from. They delete their logs once there is no `joint`. */
  readonly retired?: readonly number[] | undefined;
  /** Set on a new partition, which commits nothing until half of all brokers have saved it. */
  readonly unannounced?: true | undefined;
  /** The last leader epoch whose leader was not sure to hold every committed record. */
  readonly unclean_epoch?: number | undefined;
  /** The brokers whose full disks leave too few replicas for a write. */
  readonly full_disks?: readonly number[] | undefined;
  /** Why the partition has no leader, if the cause is a storage fault or a missing log. */
  readonly fault?: string | undefined;
  readonly topic_id: string;
}

/**
 * Marks a topic id as deleted, for good. A broker never deletes a topic's files merely because the topic is not
 * listed.
 */
export interface DeletionRecord extends Stamp {
  readonly name: string;
}

/** The value of a broker's lease, which tells a controller what it must know before it can call any broker. */
export interface BrokerLease {
  readonly incarnation: string;
  readonly address: string;
  readonly cluster_id: string | null;
  readonly has_data: boolean;
  /** The store generation that the broker follows. The broker has promised, on disk, to refuse all earlier ones. */
  readonly promise: StoreGenerationId | null;
  /** The store revision that the broker has reached in the promised store generation. */
  readonly revision: number;
}

/** The value of the lease that the active controller or coordinator holds. */
export interface ActiveLease {
  readonly address: string;
}
