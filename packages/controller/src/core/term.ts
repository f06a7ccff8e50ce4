import type { ControllerConfig } from '@highwater/config';
import type { ClusterImage, Stamp, StoreGenerationRecord } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import {
  type AlterIsrRequest,
  type ElectionOutcome,
  type ElectLeadersRequest,
  partitionKey,
} from '@highwater/rpc';
import { Notifier, SerialQueue } from '@highwater/runtime';
import type { Environment } from '@highwater/service';
import { Agenda } from './agenda.ts';
import { BrokerMonitor, replicaViews } from './broker-monitor.ts';
import { expectsMoreBrokers, tendCoordinatorTopic } from './coordinator-topic.ts';
import { alterIsr, awaitsWitnesses } from './decisions/alter-isr.ts';
import { holdsForHalf } from './decisions/broker-quorum.ts';
import { findMissingHalf, hasRunOutOfEpochs } from './decisions/generation.ts';
import { hasHeard } from './decisions/replica-view.ts';
import { DirectoryEpochs } from './directory-epochs.ts';
import type { Draft } from './draft.ts';
import { holdElections } from './elections.ts';
import { establish } from './establish.ts';
import { ImageReports } from './image-reports.ts';
import { tendStandings } from './moves/standing.ts';
import { reconcileBrokers, reconcilePartitions } from './reconcile.ts';
import type { StoreMirror } from './store-mirror.ts';

const PROPAGATION_TIMEOUT_MS = 2000;

/** One spell as the active controller. It decides one thing at a time, each as one transaction. */
export class Term {
  readonly monitor: BrokerMonitor;
  readonly agenda = new Agenda();
  readonly #environment: Environment;
  readonly #config: ControllerConfig;
  readonly #mirror: StoreMirror;
  readonly #controllerId: string;
  readonly #decisions = new SerialQueue();
  readonly #brokersChanged: Notifier;
  readonly #directoryEpochs: DirectoryEpochs;
  #reports: ImageReports | undefined;
  #exhaustedGenerationId: string | undefined;
  #nextRebalanceMs: number;
  #brokersDueMs: number | undefined;
  #reconcileQueued = false;
  #awaitedData = false;
  #ended = false;

  constructor(environment: Environment, config: ControllerConfig, mirror: StoreMirror, controllerId: string) {
    this.#environment = environment;
    this.#config = config;
    this.#mirror = mirror;
    this.#controllerId = controllerId;
    this.#brokersChanged = new Notifier(environment.clock);
    this.#directoryEpochs = new DirectoryEpochs(environment.clock);
    this.#nextRebalanceMs = this.#afterRebalanceInterval();
    this.monitor = new BrokerMonitor(environment, config['broker.session.timeout.ms'], () => {
      this.#brokersChanged.notify();
      this.reconcileSoon();
    });
  }

  end(): void {
    this.#ended = true;
    this.monitor.stop();
    this.#brokersChanged.notify();
  }

  /** Compares the metadata with what is known of the brokers, and mends the difference. */
  reconcileSoon(): void {
    if (this.#reconcileQueued) return;
    this.#reconcileQueued = true;
    this.#decisions
      .run(() => {
        this.#reconcileQueued = false;
        const draft = this.#ended ? undefined : this.#establish();
        if (draft?.changes.length === 0) this.#reconcile(draft);
        return draft && this.#mirror.commit(draft);
      })
      .catch((error: unknown) => {
        // A failed commit needs no handling: the store's next update brings another round.
        if (!(error instanceof HighwaterError)) this.#environment.fail(error);
      });
  }

  /** Resolves once the live brokers know of the change, so that any of them answers for it. */
  async changeTopic(name: string, decide: (image: ClusterImage, draft: Draft) => void): Promise<Stamp> {
    const stamp = await this.#decideOnceSettled(decide);
    const { image } = this.#mirror;
    const topic = image.topics.get(name);
    const isNew = topic && image.partition(topic, topic.partition_count - 1)?.unannounced;
    await this.#untilKnownToAll(stamp);
    if (!isNew) return stamp;
    // The brokers' answers have queued the round that announces it, and this comes after that.
    const announced = await this.#decide(() => {});
    await this.#untilKnownToAll(announced);
    return announced;
  }

  /** Resolves once half of all brokers have the change on disk, so that no loss of the store undoes it. */
  async changeForGood(decide: (image: ClusterImage, draft: Draft) => void): Promise<Stamp> {
    const stamp = await this.#decideOnceSettled(decide);
    await this.#untilKnownToAll(stamp);
    const { image } = this.#mirror;
    const views = this.monitor.views(image, this.#mirror.header.generation);
    if (holdsForHalf(image, (id) => hasHeard(views.get(id) ?? { liveness: 'dead' }, stamp))) return stamp;
    throw new HighwaterError('REQUEST_TIMED_OUT', 'Fewer than half of the brokers have saved the change.');
  }

  async electLeaders(request: ElectLeadersRequest): Promise<{ stamp: Stamp; outcomes: ElectionOutcome[] }> {
    let outcomes: ElectionOutcome[] = [];
    const stamp = await this.#decide((draft) => {
      const { image } = this.#mirror;
      const generation = this.#generation;
      const reported = this.#reports?.generationId === generation.id ? this.#reports.merged : new Map();
      const brokers = this.monitor.views(image);
      const held = holdElections({ image, brokers, generation, reported }, request, draft);
      if (!held) {
        this.#exhaustedGenerationId = this.#generation.id;
        this.reconcileSoon();
        throw new HighwaterError('NOT_CONTROLLER', 'The controller is starting a new generation.');
      }
      outcomes = held;
    });
    await this.#untilKnownToAll(stamp);
    return { stamp, outcomes };
  }

  async alterIsr({ proposals }: AlterIsrRequest): Promise<void> {
    await this.#decide((draft) => {
      const { image } = this.#mirror;
      const brokers = this.monitor.views(image, this.#generation);
      for (const proposal of proposals) {
        const topic = image.topics.get(proposal.topic);
        const state = topic && image.partition(topic, proposal.partition);
        if (state?.generation !== draft.stamp.generation) continue;
        const views = replicaViews(brokers, partitionKey(state.topic_id, proposal.partition));
        if (awaitsWitnesses(state, proposal, views, image)) continue;
        const next = alterIsr(state, proposal, views);
        if (next && hasRunOutOfEpochs(next)) this.#exhaustedGenerationId = this.#generation.id;
        else if (next) draft.putPartition(proposal.topic, proposal.partition, next);
      }
    });
  }

  /** Only once `establish` has nothing to write. */
  get #generation(): StoreGenerationRecord {
    return this.#mirror.header.generation as StoreGenerationRecord;
  }

  async #untilKnownToAll({ version }: Stamp): Promise<void> {
    const isKnownToAll = (): boolean =>
      [...this.monitor.views(this.#mirror.image).values()].every(
        (view) => view.liveness !== 'alive' || view.status.revision >= version,
      );
    await this.#brokersChanged.until(isKnownToAll, PROPAGATION_TIMEOUT_MS);
  }

  #establish(): Draft | undefined {
    const generationId = this.#mirror.header.generation?.id;
    const exhausted = generationId !== undefined && generationId === this.#exhaustedGenerationId;
    const draft = establish(this.#mirror, this.#controllerId, this.#environment.random, exhausted);
    const awaitsData = !draft && this.#mirror.brokerLeases.size > 0;
    if (awaitsData && !this.#awaitedData) {
      const advice = 'To begin a new cluster instead, restart the controllers.';
      this.#environment.logger.warn(
        { advice },
        'the metadata store was wiped; waiting for a broker that has data',
      );
    }
    this.#awaitedData = awaitsData;
    return draft;
  }

  #decideOnceSettled(decide: (image: ClusterImage, draft: Draft) => void): Promise<Stamp> {
    return this.#decide((draft) => {
      if (!this.#generation.settled) {
        throw new HighwaterError(
          'NOT_CONTROLLER',
          'The controller is restoring the metadata, and needs more brokers to report.',
        );
      }
      const missing = findMissingHalf(this.#mirror.image, draft.stamp.generation);
      if (missing) {
        throw new HighwaterError(
          'NOT_ENOUGH_REPLICAS',
          `Nothing can be changed yet: the metadata store may have lost changes that only the log directory of broker ${missing.join(' or ')} knows of. ` +
            'Start those brokers on their own log.dirs, or give them up with highwater leader-election.',
        );
      }
      decide(this.#mirror.image, draft);
    });
  }

  #decide(decide: (draft: Draft) => void): Promise<Stamp> {
    return this.#decisions.run(async () => {
      const draft = this.#ended ? undefined : this.#establish();
      if (draft?.changes.length !== 0)
        throw new HighwaterError('NOT_CONTROLLER', 'This controller is not active yet.');
      decide(draft);
      await this.#mirror.commit(draft);
      return draft.changes.length > 0 ? draft.stamp : { ...draft.stamp, version: draft.position.revision };
    });
  }

  #reconcile(draft: Draft): void {
    const { image } = this.#mirror;
    const generation = this.#generation;
    const brokers = this.monitor.views(image, generation);
    if (this.#reports?.generationId !== generation.id) {
      this.#reports = new ImageReports(this.#environment, generation.id, () => this.reconcileSoon());
    }
    if (generation.number > 0) {
      this.#reports.request(brokers);
      this.#reports.merge(image, draft);
      if (draft.changes.length > 0) return;
      this.#reports.settle(image, generation, this.monitor.inGrace, draft);
    }

    const restorePreferred =
      this.#config['auto.leader.rebalance.enable'] &&
      this.#environment.clock.monotonicMs() >= this.#nextRebalanceMs;
    if (restorePreferred) this.#nextRebalanceMs = this.#afterRebalanceInterval();
    const uncleanByDefault = this.#config['unclean.leader.election.enable'];
    const situation = {
      image,
      brokers,
      reported: this.#reports.merged,
      recentlyStarted: this.#reports.recentlyStarted(this.#config['broker.session.timeout.ms']),
      settled: generation.settled,
      uncleanByDefault,
      restorePreferred,
    };
    reconcileBrokers(situation, draft);
    if (!reconcilePartitions(situation, this.agenda, draft)) this.#exhaustedGenerationId = generation.id;
    if (draft.changes.length === 0 && generation.settled) tendStandings(image, brokers, draft);
    if (draft.changes.length === 0 && generation.settled && !this.#awaitsBrokers())
      tendCoordinatorTopic(image, this.#environment.random, draft);
    this.#directoryEpochs.record(image, this.monitor.lastStatuses(), draft);
  }

  /** For one lease period at most. */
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
