import type { ControllerConfig } from '@highwater/config';
import type {
  ClusterImage,
  Stamp,
  StoreGenerationRecord,
  StoreUpdate,
  TopicRecord,
} from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import {
  type AlterIsrRequest,
  type ChangeReply,
  type ElectLeadersReply,
  type ElectLeadersRequest,
  partitionKey,
  type TopicRef,
} from '@highwater/rpc';
import { Notifier, SerialQueue } from '@highwater/runtime';
import type { Environment } from '@highwater/service';
import { reconcileBrokerModes } from './brokers/broker-modes.ts';
import { BrokerMonitor } from './brokers/broker-monitor.ts';
import { DirectoryEpochs } from './brokers/directory-epochs.ts';
import { DirtyTopics } from './dirty-topics.ts';
import { alterIsr, mustWaitForOtherReplicas } from './elections/alter-isr.ts';
import { holdElections } from './elections/requests.ts';
import { reconcileBrokers, reconcilePartitions } from './reconcile.ts';
import { activate } from './recovery/activate.ts';
import { isSavedByHalf } from './recovery/broker-quorum.ts';
import { ImageReports } from './recovery/image-reports.ts';
import { findMissingHalf, hasRunOutOfEpochs } from './recovery/recover-partition.ts';
import type { StoreMirror } from './store-mirror.ts';
import type { StoreTransaction } from './store-transaction.ts';
import { expectsMoreBrokers, reconcileSystemTopics } from './topics/system-topics.ts';
import { type RoundInput, replicaViews } from './views.ts';

/** How long a reply waits for the live brokers to save a change. */
const PROPAGATION_TIMEOUT_MS = 2000;

/** Adds a request's changes to `txn`, or throws to refuse the request. Such a function does no I/O. */
type Decide<Request, Result> = (image: ClusterImage, request: Request, txn: StoreTransaction) => Result;

/**
 * Does the controller's work for as long as this process holds the controller's lease. Kafka's counterpart is
 * `QuorumController`. Decisions run one at a time, and each is one conditional transaction on the metadata store.
 */
export class ActiveController {
  readonly #monitor: BrokerMonitor;
  readonly #dirtyTopics = new DirtyTopics();
  readonly #environment: Environment;
  readonly #config: ControllerConfig;
  readonly #mirror: StoreMirror;
  readonly #controllerId: string;
  readonly #decisions = new SerialQueue();
  readonly #brokersChanged: Notifier;
  readonly #directoryEpochs: DirectoryEpochs;
  #reports: ImageReports | undefined;
  /** The store generation in which a partition used up its leader epochs. The next round starts another. */
  #exhaustedGenerationId: string | undefined;
  #nextRebalanceMs: number;
  /** When the controller stops waiting for more brokers, and creates the coordinator's topic on those that it has. */
  #brokersDueMs: number | undefined;
  #reconcileQueued = false;
  #warnedOfWipe = false;
  #stopped = false;

  constructor(environment: Environment, config: ControllerConfig, mirror: StoreMirror, controllerId: string) {
    this.#environment = environment;
    this.#config = config;
    this.#mirror = mirror;
    this.#controllerId = controllerId;
    this.#brokersChanged = new Notifier(environment.clock);
    this.#directoryEpochs = new DirectoryEpochs(environment.clock);
    this.#nextRebalanceMs = this.#afterRebalanceInterval();
    this.#monitor = new BrokerMonitor(environment, config['broker.session.timeout.ms'], () => {
      this.#brokersChanged.notify();
      this.#reconcileSoon();
    });
  }

  /** Takes in an update that the mirror has already applied. */
  observe(update: StoreUpdate, storeReturnedMs: number): void {
    this.#monitor.noteStoreReturned(storeReturnedMs);
    this.#monitor.observe(this.#mirror.image, this.#mirror.memberLeases);
    this.#dirtyTopics.observe(update);
    this.#reconcileSoon();
  }

  stop(): void {
    this.#stopped = true;
    this.#monitor.stop();
    this.#brokersChanged.notify();
  }

  /** Queues a round, which compares the metadata with what the brokers report and writes the difference. */
  #reconcileSoon(): void {
    if (this.#reconcileQueued) return;
    this.#reconcileQueued = true;
    this.#decisions
      .run(() => {
        this.#reconcileQueued = false;
        const txn = this.#begin();
        if (txn?.changes.length === 0) this.#reconcile(txn);
        return txn && this.#mirror.commit(txn);
      })
      .catch((error: unknown) => {
        // A failed commit needs no handling: the store's next update brings another round.
        if (!(error instanceof HighwaterError)) this.#environment.fail(error);
      });
  }

  /** Resolves once the live brokers have saved the change, so that a client can use it through any of them. */
  changeTopic<Request extends TopicRef>(
    decide: Decide<Request, void>,
    request: Request,
  ): Promise<ChangeReply> {
    return this.#change(decide, request, ({ topics }) => [topics.get(request.name) ?? []].flat());
  }

  /** Resolves as `changeTopic` does. */
  changeQueue<Request extends { readonly name: string }>(
    decide: Decide<Request, void>,
    request: Request,
  ): Promise<ChangeReply> {
    return this.#change(decide, request, (image) => {
      const queue = image.queues.get(request.name);
      return queue ? image.stateTopicsOf(queue) : [];
    });
  }

  async #change<Request>(
    decide: Decide<Request, void>,
    request: Request,
    topicsIn: (image: ClusterImage) => TopicRecord[],
  ): Promise<ChangeReply> {
    const changed = await this.#decideIfSettled(decide, request);
    const { image } = this.#mirror;
    const isNew = topicsIn(image).some(
      (topic) => image.partition(topic, topic.partition_count - 1)?.unannounced,
    );
    await this.#untilKnownToAll(changed.stamp);
    if (!isNew) return changed;
    // The brokers' answers have queued the round that clears `unannounced`. An empty decision runs after that round.
    const announced = await this.#decide(() => {});
    await this.#untilKnownToAll(announced.stamp);
    return announced;
  }

  /** Resolves once half of all brokers have the change on disk, so that no loss of the store can undo it. */
  async changeDurably<Request, Result>(
    decide: Decide<Request, Result>,
    request: Request,
  ): Promise<ChangeReply & Result> {
    const reply = await this.#decideIfSettled(decide, request);
    await this.#untilKnownToAll(reply.stamp);
    const { image, header } = this.#mirror;
    if (isSavedByHalf(image, this.#monitor.views(image, header.generation), reply.stamp)) return reply;
    throw new HighwaterError('REQUEST_TIMED_OUT', 'Fewer than half of the brokers have saved the change.');
  }

  /** Only a settled store can tell that a topic does not exist. */
  hasTopic(name: string): Promise<ChangeReply & { readonly exists: boolean }> {
    return this.#decideIfSettled((image) => ({ exists: image.topics.has(name) }), name);
  }

  async electLeaders(request: ElectLeadersRequest): Promise<ElectLeadersReply> {
    const reply = await this.#decide((txn) => {
      const { image } = this.#mirror;
      const storeGeneration = this.#storeGeneration;
      const reported =
        this.#reports?.storeGenerationId === storeGeneration.id ? this.#reports.merged : new Map();
      const brokers = this.#monitor.views(image);
      const outcomes = holdElections({ image, brokers, storeGeneration, reported }, request, txn);
      if (outcomes) return { outcomes };
      this.#exhaustedGenerationId = storeGeneration.id;
      this.#reconcileSoon();
      throw new HighwaterError('NOT_CONTROLLER', 'The controller is starting a new generation.');
    });
    await this.#untilKnownToAll(reply.stamp);
    return reply;
  }

  async alterIsr({ proposals }: AlterIsrRequest): Promise<object> {
    await this.#decide((txn) => {
      const { image } = this.#mirror;
      const brokers = this.#monitor.views(image, this.#storeGeneration);
      for (const proposal of proposals) {
        const topic = image.topics.get(proposal.topic);
        const state = topic && image.partition(topic, proposal.partition);
        if (state?.generation !== txn.stamp.generation) continue;
        const views = replicaViews(brokers, partitionKey(state.topic_id, proposal.partition));
        if (mustWaitForOtherReplicas(state, proposal, views, image)) continue;
        const next = alterIsr(state, proposal, views);
        if (next && hasRunOutOfEpochs(next)) this.#exhaustedGenerationId = this.#storeGeneration.id;
        else if (next) txn.putPartition(proposal.topic, proposal.partition, next);
      }
    });
    return {};
  }

  /** May be read only inside a decision, where `activate` has made sure that there is a store generation. */
  get #storeGeneration(): StoreGenerationRecord {
    return this.#mirror.header.generation as StoreGenerationRecord;
  }

  async #untilKnownToAll({ version }: Stamp): Promise<void> {
    const isKnownToAll = (): boolean =>
      [...this.#monitor.views(this.#mirror.image).values()].every(
        (view) => view.liveness !== 'alive' || view.status.revision >= version,
      );
    await this.#brokersChanged.until(isKnownToAll, PROPAGATION_TIMEOUT_MS);
  }

  /**
   * Starts a transaction. If it already holds changes, the controller must commit those before it decides anything.
   * The result is undefined if the controller has stopped, or if there is no cluster yet.
   */
  #begin(): StoreTransaction | undefined {
    if (this.#stopped) return undefined;
    const currentId = this.#mirror.header.generation?.id;
    const exhausted = currentId !== undefined && currentId === this.#exhaustedGenerationId;
    const txn = activate(this.#mirror, this.#controllerId, this.#environment.random, exhausted);
    const awaitsData = !txn && this.#mirror.brokerLeases.size > 0;
    if (awaitsData && !this.#warnedOfWipe) {
      const advice = 'To begin a new cluster instead, restart the controllers.';
      this.#environment.logger.warn(
        { advice },
        'the metadata store was wiped; waiting for a broker that has data',
      );
    }
    this.#warnedOfWipe = awaitsData;
    return txn;
  }

  /** Refuses the request while the store may lack topics, brokers or users that it had before. */
  #decideIfSettled<Request, Result>(
    decide: Decide<Request, Result>,
    request: Request,
  ): Promise<ChangeReply & Result> {
    return this.#decide((txn) => {
      if (!this.#storeGeneration.settled) {
        throw new HighwaterError(
          'NOT_CONTROLLER',
          'The controller is restoring the metadata, and needs more brokers to report.',
        );
      }
      const missing = findMissingHalf(this.#mirror.image, txn.stamp.generation);
      if (missing) {
        throw new HighwaterError(
          'NOT_ENOUGH_REPLICAS',
          `Nothing can be changed yet: the metadata store may have lost changes that only the log directory of broker ${missing.join(' or ')} knows of. ` +
            'Start those brokers on their own log.dirs, or give them up with highwater leader-election.',
        );
      }
      return decide(this.#mirror.image, request, txn);
    });
  }

  /** Runs one decision and commits it. A broker that has reached the reply's stamp has seen the result. */
  #decide<Result>(decide: (txn: StoreTransaction) => Result): Promise<ChangeReply & Result> {
    return this.#decisions.run(async () => {
      const txn = this.#begin();
      if (txn?.changes.length !== 0)
        throw new HighwaterError('NOT_CONTROLLER', 'This controller is not active yet.');
      const result = decide(txn);
      await this.#mirror.commit(txn);
      const version = txn.changes.length > 0 ? txn.stamp.version : txn.position.revision;
      return { stamp: { ...txn.stamp, version }, ...result };
    });
  }

  #reconcile(txn: StoreTransaction): void {
    const { image } = this.#mirror;
    const storeGeneration = this.#storeGeneration;
    const brokers = this.#monitor.views(image, storeGeneration);
    if (this.#reports?.storeGenerationId !== storeGeneration.id) {
      this.#reports = new ImageReports(this.#environment, storeGeneration.id, () => this.#reconcileSoon());
    }
    // Store generation 0 is a new cluster's, and has nothing to recover.
    if (storeGeneration.number > 0) {
      this.#reports.request(brokers);
      this.#reports.merge(image, txn);
      // Restored records must be in the store, and read back, before any decision rests on them.
      if (txn.changes.length > 0) return;
      this.#reports.settle(image, storeGeneration, this.#monitor.inGracePeriod, txn);
    }

    const restorePreferred =
      this.#config['auto.leader.rebalance.enable'] &&
      this.#environment.clock.monotonicMs() >= this.#nextRebalanceMs;
    if (restorePreferred) this.#nextRebalanceMs = this.#afterRebalanceInterval();
    const round: RoundInput = {
      image,
      brokers,
      reported: this.#reports.merged,
      recentlyStarted: this.#reports.recentlyStarted(this.#config['broker.session.timeout.ms']),
      storeGeneration,
      uncleanByDefault: this.#config['unclean.leader.election.enable'],
      restorePreferred,
    };
    reconcileBrokers(round, txn);
    if (!reconcilePartitions(round, this.#dirtyTopics, txn)) this.#exhaustedGenerationId = storeGeneration.id;
    if (txn.changes.length === 0 && storeGeneration.settled) reconcileBrokerModes(round, txn);
    if (txn.changes.length === 0 && storeGeneration.settled && !this.#awaitsBrokers())
      reconcileSystemTopics(image, this.#environment.random, txn);
    this.#directoryEpochs.record(image, this.#monitor.lastStatuses(), txn);
  }

  /** Whether to put off creating the coordinator's topic. The controller waits for one lease period at most. */
  #awaitsBrokers(): boolean {
    if (!expectsMoreBrokers(this.#mirror.image)) return false;
    const nowMs = this.#environment.clock.monotonicMs();
    this.#brokersDueMs ??= nowMs + this.#config['broker.session.timeout.ms'];
    return nowMs < this.#brokersDueMs;
  }

  #afterRebalanceInterval(): number {
    return (
      this.#environment.clock.monotonicMs() + this.#config['leader.imbalance.check.interval.seconds'] * 1000
    );
  }
}
