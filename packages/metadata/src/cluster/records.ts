// What the metadata store holds. Field names are snake_case, as in ZooKeeper, for operators who read them.

/**
 * The version of the internal routes and of the store's format. A cluster runs one version at a time, so a
 * release that raises it needs a full stop.
 */
export const PROTOCOL_VERSION = 2;

/** The one internal topic, whose single partition holds the coordinator's state. */
export const COORDINATOR_TOPIC = '__coordinator';

/** Each generation owns this many leader epochs, so no epoch is used twice even if the store forgets. */
export const EPOCHS_PER_STORE_GENERATION = 65_536;

/** Orders the writes of one record. The version is the store revision that wrote it. */
export interface Stamp {
  readonly generation: number;
  readonly version: number;
}

export function compareStamps(a: Stamp, b: Stamp): number {
  return a.generation - b.generation || a.version - b.version;
}

export interface ClusterRecord {
  readonly format_version: number;
  readonly id: string;
}

/** Two controllers on a split store can pick the same number, so the id tells them apart. */
export interface StoreGenerationId {
  readonly number: number;
  readonly id: string;
}

/** One unbroken history of the store. */
export interface StoreGenerationRecord extends StoreGenerationId {
  readonly instance: string;
  /** Enough brokers have reported for the list of topics to be trusted. */
  readonly settled: boolean;
  /** The store was empty and a broker had data, so blank brokers alone cannot say which brokers there are. */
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

/** What a broker says of itself. It changes only with a restart. */
export interface BrokerIdentity {
  readonly id: number;
  readonly incarnation: string;
  readonly directory_id: string;
  /** Of its internal port. */
  readonly address: string;
  readonly rack: string | null;
  readonly listeners: readonly AdvertisedListener[];
  /** Its defaults for the topic settings that the controller applies. */
  readonly min_insync_replicas: number | null;
  readonly unclean_leader_election: boolean;
  readonly default_replication_factor: number;
}

export interface BrokerRecord extends BrokerIdentity, Stamp {
  readonly live: boolean;
}

/** The epoch that a log directory reached in each of its last incarnations, oldest first. */
export type DirectoryHistory = readonly (readonly [incarnation: string, epoch: number])[];

/** A broker raises its directory's epoch as the directory changes, so one that comes back with a lower epoch is an old copy. */
export interface DirectoryRecord extends Stamp {
  readonly broker: number;
  readonly history: DirectoryHistory;
}

/** Only an `active` broker is given replicas. One that is `leaving` is about to be `removed`. */
export type BrokerMode = 'active' | 'draining' | 'leaving' | 'removed';

/** In bytes a second, of the moves that a broker serves as their leader, and that it copies. */
export interface CopyRates {
  readonly leader?: number;
  readonly follower?: number;
}

/** What operators decided about a broker. Its registration is rewritten before a store is restored, and this never is. */
export interface BrokerPolicy extends Stamp {
  readonly id: number;
  readonly standing: BrokerMode;
  readonly copy_rates?: CopyRates | undefined;
  /** Of a removed broker: the log directory that may not join again. */
  readonly directory_id?: string | undefined;
}

export interface TopicRecord extends Stamp {
  readonly name: string;
  readonly id: string;
  readonly partition_count: number;
  readonly config: Readonly<Record<string, string>>;
}

/** The replicas that commit a partition's records, and that a new generation must hear from. */
export interface Quorum {
  readonly replicas: readonly number[];
  /** For each replica, the log directory that its place in `isr`, `eligible` or `suspended` refers to. */
  readonly directories: readonly string[];
  readonly min_isr: number;
}

export interface PartitionMove {
  /** The replicas that it began with, which stay until it ends. */
  readonly original: readonly number[];
  readonly target: readonly number[];
  /** They fetch from the leader, throttled, and are not replicas yet. */
  readonly copying: readonly number[];
  /** They have caught up, and become replicas once all have. */
  readonly copied: readonly number[];
  /** In bytes a second. Without it, the brokers' own rates apply. */
  readonly throttle?: number | undefined;
  /** The target's first replica leads once the move ends. */
  readonly elects?: true | undefined;
}

export interface PartitionState extends Quorum, Stamp {
  readonly controller_epoch: number;
  readonly leader: number | null;
  readonly leader_epoch: number;
  readonly isr: readonly number[];
  /** Out of the ISR but sure to hold every committed record, as the high watermark has stood since they left. */
  readonly eligible: readonly number[];
  /**
   * These would be eligible, but their brokers came back without the log: on another directory, or with the folder
   * missing or damaged. Each becomes eligible again if its log returns.
   */
  readonly suspended?: readonly number[] | undefined;
  /** These are about to join the ISR on another directory, so their old one no longer counts in a new generation. */
  readonly changing_directory?: readonly number[] | undefined;
  /** The one start of the leader that may lead in this epoch. */
  readonly leader_incarnation: string | null;
  /** While the replicas or the minimum change: the quorum to come, or the last one. A new generation needs both. */
  readonly joint?: Quorum | undefined;
  readonly move?: PartitionMove | undefined;
  /** The brokers that a move took it from. They delete their logs once there is no `joint`. */
  readonly retired?: readonly number[] | undefined;
  /** It is new, and commits nothing until half of all brokers know that it exists. */
  readonly unannounced?: true | undefined;
  /** The last epoch whose leader was not sure to hold every committed record. */
  readonly unclean_epoch?: number | undefined;
  /** The brokers whose full disks leave too few replicas for a write. */
  readonly full_disks?: readonly number[] | undefined;
  /** With no leader: a replica's storage fault. */
  readonly fault?: string | undefined;
  readonly topic_id: string;
}

/** The only thing that makes a broker delete a topic's files. */
export interface DeletionRecord extends Stamp {
  readonly name: string;
}

/** The value of a broker's lease: what a controller needs before it can call anyone. */
export interface BrokerLease {
  readonly incarnation: string;
  readonly address: string;
  readonly cluster_id: string | null;
  readonly has_data: boolean;
  readonly promise: StoreGenerationId | null;
  /** How far it has followed the promised generation. */
  readonly revision: number;
}

/** The value of the lease of a service that has standbys. */
export interface ActiveLease {
  readonly address: string;
}
