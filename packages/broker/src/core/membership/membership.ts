import {
  type ActiveLease,
  type AdvertisedListener,
  type BrokerIdentity,
  type BrokerLease,
  type Change,
  COORDINATOR_TOPIC,
  followStore,
  LEASES,
  type Lease,
  type LeaseRequest,
  parseStampedKey,
  type StoreUpdate,
} from '@highwater/metadata';
import { messageOf, StartupError } from '@highwater/protocol';
import {
  type BrokerStatus,
  checkIncarnation,
  type ReplicaTrouble,
  ReportImage,
  WatchBroker,
} from '@highwater/rpc';
import { Notifier, sleep } from '@highwater/runtime';
import { LeaseKeeper } from '@highwater/service';
import type { LogDirectory } from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import type { LocalMetadata } from './local-metadata.ts';

const HANDOVER_TIMEOUT_MS = 3000;
const LAST_EPOCH_TIMEOUT_MS = 1000;
const WAITING_NOTICE_MS = 5000;

const ELECTED_KINDS = ['controller', 'coordinator'] as const;
export type ElectedKind = (typeof ELECTED_KINDS)[number];

interface ActiveService {
  readonly id: string;
  readonly address: string;
}

/**
 * Keeps this broker a member of the cluster, like Kafka's `BrokerLifecycleManager`. It holds the broker's lease,
 * follows the metadata store, and answers the controller's long poll with the broker's status.
 */
export class Membership {
  /**
   * The last known active controller and coordinator. An entry outlives its lease, since a store that forgets a lease
   * has not stopped the holder.
   */
  readonly lastActive: Partial<Record<ElectedKind, ActiveService>> = {};
  readonly activeChanged: Notifier;
  stopping = false;
  isStoreUnreachable = false;
  readonly #context: BrokerContext;
  readonly #directory: LogDirectory;
  readonly #metadata: LocalMetadata;
  readonly #statusChanged: Notifier;
  readonly #leaseAcquired: Notifier;
  readonly #left = new AbortController();
  #leases: ReadonlyMap<string, Lease> = new Map();
  #identity: BrokerIdentity | undefined;
  #keeper: LeaseKeeper | undefined;
  #sequence = 0;
  #holdsLease = false;
  #hasJoined = false;
  #rivalSinceMs: number | undefined;
  #refusal: StartupError | undefined;
  #leaseFacts = '';

  /** The constructor adds routes, so it must run before the transport listens. */
  constructor(
    context: BrokerContext,
    directory: LogDirectory,
    metadata: LocalMetadata,
    troubles: () => ReplicaTrouble[],
  ) {
    this.#context = context;
    this.#directory = directory;
    this.#metadata = metadata;
    this.#statusChanged = new Notifier(context.clock);
    this.#leaseAcquired = new Notifier(context.clock);
    this.activeChanged = new Notifier(context.clock);
    metadata.changed.listen(() => {
      this.#checkNotRemoved();
      this.statusChanged();
    });
    metadata.journal.stallChanged.listen(() => this.statusChanged());
    metadata.directoryEpoch.raised.listen(() => this.statusChanged());
    metadata.directoryEpoch.renewed.listen(() => this.statusChanged());
    context.transport.handle(ReportImage, () => metadata.report());
    context.transport.handle(WatchBroker, async (request, call): Promise<BrokerStatus> => {
      checkIncarnation(request, context.incarnation);
      if (request.afterSequence === this.#sequence)
        await this.#statusChanged.wait(request.waitMs, call.signal);
      const { promise, revision } = metadata;
      const identity = { ...(this.#identity as BrokerIdentity), directory_id: directory.directoryId };
      return {
        sequence: this.#sequence,
        identity,
        promise,
        revision,
        directoryHistory: metadata.directoryEpoch.history,
        stopping: this.stopping,
        stalled: metadata.journal.stall !== undefined || undefined,
        troubles: troubles(),
      };
    });
  }

  /** Whether the controller has registered this incarnation, and has not declared it dead since. */
  get isLive(): boolean {
    const record = this.#metadata.image.brokers.get(this.#context.brokerId);
    return record?.live === true && record.incarnation === this.#context.incarnation;
  }

  /** The holder of the service's lease, as last seen in the store. */
  activeId(kind: ElectedKind): string | undefined {
    return this.#leases.get(LEASES[kind])?.holder;
  }

  /** Wakes the controller's long poll, which then gets the new status. */
  statusChanged(): void {
    this.#sequence++;
    this.#statusChanged.notify();
  }

  /** Resolves once the controller has registered this broker. */
  async join(address: string, listeners: readonly AdvertisedListener[]): Promise<void> {
    const { config, clock, store, logger, brokerId, incarnation } = this.#context;
    this.#identity = {
      id: brokerId,
      incarnation,
      directory_id: this.#directory.directoryId,
      address,
      rack: config['broker.rack'],
      listeners,
      default_replication_factor: config['default.replication.factor'],
      min_insync_replicas: config['min.insync.replicas'],
      unclean_leader_election: config['unclean.leader.election.enable'],
    };
    this.#checkNotRemoved();
    if (this.#refusal) throw this.#refusal;
    const follower = {
      leasePrefixes: ELECTED_KINDS.map((kind) => LEASES[kind]),
      onUpdate: (update: StoreUpdate): Promise<void> => this.#onUpdate(update),
      onOutage: (error: unknown): void => {
        this.isStoreUnreachable = true;
        logger.warn(
          { store: store.description, cause: messageOf(error) },
          'the metadata store cannot be reached; serving on',
        );
      },
    };
    followStore(store, clock, follower, this.#left.signal).catch(this.#context.fail);

    const decided = (): boolean => this.isLive || this.#refusal !== undefined;
    if (!(await this.#statusChanged.until(decided, WAITING_NOTICE_MS))) {
      const cause = this.activeId('controller')
        ? `the controller must be able to reach ${address}`
        : 'no controller is running';
      logger.warn(
        { store: store.description, cause: this.#metadata.journal.stall ?? cause },
        'waiting for a controller to take this broker in',
      );
      while (!decided()) await this.#statusChanged.wait(WAITING_NOTICE_MS);
    }
    if (this.#refusal) throw this.#refusal;
    this.#hasJoined = true;
  }

  /**
   * Asks the controller to move this broker's leaderships, and waits briefly for that, as in Kafka's controlled
   * shutdown.
   */
  async handOver(): Promise<void> {
    // The controller stores this last directory epoch as the broker leaves, which outdates every copy made while the
    // broker ran.
    if (this.#metadata.hasCaughtUp) {
      const raised = new AbortController();
      void this.#metadata.directoryEpoch.raise().then(() => raised.abort());
      await sleep(this.#context.clock, LAST_EPOCH_TIMEOUT_MS, raised.signal);
    }
    this.stopping = true;
    this.statusChanged();
    await this.#statusChanged.until(() => !this.isLive || !this.activeId('controller'), HANDOVER_TIMEOUT_MS);
  }

  async leave(): Promise<void> {
    this.#left.abort();
    await this.#keeper?.release();
  }

  get #holder(): string {
    return `${this.#identity?.directory_id}:${this.#context.incarnation}`;
  }

  /**
   * Begins to acquire the lease, unless the directory is a fork: a copy that has run in another cluster. The controller
   * would mistake a fork's journal for changes that the store has lost.
   */
  #register({ changes }: StoreUpdate): void {
    const { config, store } = this.#context;
    if (this.#metadata.directoryEpoch.compareWithStore(changes) === 'fork') {
      this.#refuse(
        `The log directory ${this.#directory.path} comes from a copy of the cluster in ${store.description}, and has run by itself since. ` +
          "Set log.dirs to this broker's own directory, or to an empty one. To go back to that copy, restore every broker from it and empty the metadata store.",
      );
      return;
    }
    this.#keeper = new LeaseKeeper(this.#context, config['broker.session.timeout.ms'], {
      nextRequest: () => this.#leaseRequest((this.#identity as BrokerIdentity).address),
      onResult: (lease) => this.#onLease(lease),
    });
  }

  #leaseRequest(address: string): LeaseRequest {
    const { config, brokerId, incarnation } = this.#context;
    const value: BrokerLease = {
      incarnation,
      address,
      cluster_id: this.#directory.clusterId,
      has_data: this.#metadata.hasData,
      promise: this.#metadata.promise,
      revision: this.#metadata.leaseRevision,
    };
    const ttlMs = config['broker.session.timeout.ms'];
    return {
      name: LEASES.broker(brokerId),
      holder: this.#holder,
      value: JSON.stringify(value),
      ttlMs,
    };
  }

  #onLease({ holder }: Lease): void {
    const { clock, config, brokerId } = this.#context;
    if (holder === this.#holder) {
      this.#holdsLease = true;
      this.#rivalSinceMs = undefined;
      this.#leaseAcquired.notify();
    } else {
      this.#rivalSinceMs ??= clock.monotonicMs();
      if (clock.monotonicMs() - this.#rivalSinceMs <= config['broker.session.timeout.ms']) return;
      this.#refuse(`Another running broker has broker.id=${brokerId}. Give each broker its own id.`);
      // A broker that has been replaced must stop, or leaders would mistake its fetches for those of its replacement.
      if (this.#hasJoined && !this.isLive) this.#context.fail(this.#refusal);
    }
  }

  async #onUpdate(update: StoreUpdate): Promise<void> {
    this.isStoreUnreachable = false;
    this.#leases = update.leases;
    for (const kind of ELECTED_KINDS) {
      const lease = update.leases.get(LEASES[kind]);
      if (!lease || lease.holder === this.lastActive[kind]?.id) continue;
      this.lastActive[kind] = { id: lease.holder, address: (JSON.parse(lease.value) as ActiveLease).address };
      this.activeChanged.notify();
    }
    if (!this.#keeper && !this.#left.signal.aborted) this.#register(update);
    // A second broker with this id must not get the secret, or it would fetch in the first one's name.
    while (!this.#holdsLease) {
      if (this.#left.signal.aborted) return;
      await this.#leaseAcquired.wait(WAITING_NOTICE_MS, this.#left.signal);
    }
    const metadata = this.#metadata;
    await metadata.applyUpdate(update);

    if (metadata.isForeignStore && update.changes.some(isUserData)) this.#onForeignStore();

    // The controller acts on these fields of the lease, so a change to them does not wait for the next renewal.
    const isBehind = metadata.leaseRevision > update.cursor.revision;
    const leaseFacts = `${update.cursor.instance} ${this.#directory.clusterId} ${metadata.hasData} ${isBehind}`;
    if (leaseFacts !== this.#leaseFacts) this.#keeper?.acquireNow();
    this.#leaseFacts = leaseFacts;
  }

  #onForeignStore(): void {
    const { store, logger } = this.#context;
    const message =
      `The log directory ${this.#directory.path} belongs to cluster ${this.#directory.clusterId}, but ${store.description} ` +
      `holds cluster ${this.#metadata.header.cluster?.id}. Check metadata.url and log.dirs.`;
    if (this.isLive) logger.error({ cause: message }, 'ignoring the metadata store');
    else this.#refuse(message);
  }

  #checkNotRemoved(): void {
    const { brokerId, fail } = this.#context;
    const policy = this.#metadata.image.brokerPolicies.get(brokerId);
    if (
      this.#refusal ||
      policy?.standing !== 'removed' ||
      policy.directory_id !== this.#directory.directoryId
    )
      return;
    this.#refusal = new StartupError(
      `Broker ${brokerId} was removed from the cluster. To add it again, empty its log directory ${this.#directory.path}.`,
    );
    if (this.#hasJoined) fail(this.#refusal);
  }

  #refuse(message: string): void {
    this.#refusal = new StartupError(message);
    if (this.isLive) this.#context.fail(this.#refusal);
    this.#statusChanged.notify();
  }
}

function isUserData([path, value]: Change): boolean {
  const key = parseStampedKey(path);
  if (value === null) return false;
  return key?.kind === 'topic'
    ? key.topic !== COORDINATOR_TOPIC
    : key?.kind === 'user' || key?.kind === 'queue';
}
