import type { CoordinatorConfig } from '@highwater/config';
import { followStore, LEASES, type StoreUpdate, type TopicRecord } from '@highwater/metadata';
import { HighwaterError, messageOf } from '@highwater/protocol';
import { isShareGroupQueue } from '@highwater/rpc';
import { answerChecks, Election, type Environment, type RunningService } from '@highwater/service';
import { ActiveCoordinator } from './active-coordinator.ts';
import { Committer } from './log/committer.ts';
import { Replay } from './log/replay.ts';
import { StatePartition } from './log/state-partition.ts';
import { groupMetrics } from './monitoring/group-metrics.ts';
import { addHttpGroupRoutes } from './routes/http-groups.ts';
import { addKeyRoutes } from './routes/idempotency-keys.ts';
import { addKafkaGroupRoutes } from './routes/kafka-groups.ts';
import { createRouter } from './routes/router.ts';
import { addTransactionRoutes } from './routes/transactions.ts';

const TAIL_WAIT_MS = 2000;
/**
 * A standby pauses this many times between reads, so that each read covers several appends. A takeover pays a
 * few milliseconds for it.
 */
const TAIL_PAUSES = 5;

/**
 * The coordinator service, which does the work of Kafka's group and transaction coordinators. It follows the
 * `__coordinator` partition as a standby, and becomes active whenever it holds the lease.
 */
export class Coordinator implements RunningService {
  readonly #config: CoordinatorConfig;
  readonly #environment: Environment;
  readonly #partition: StatePartition;
  readonly #election: Election;
  readonly #stopped = new AbortController();
  #committer: Committer | undefined;
  #active: ActiveCoordinator | undefined;
  #isLoading = false;
  /** This is false after stepping down, until the store says again that the lease is this coordinator's. */
  #mayTakeOver = false;
  #wasStalled = false;

  constructor(config: CoordinatorConfig, environment: Environment) {
    this.#config = config;
    this.#environment = environment;
    this.#partition = new StatePartition(environment);
    this.#election = new Election(environment, LEASES.coordinator, config['broker.session.timeout.ms']);
  }

  async start(): Promise<void> {
    const { transport, store, clock, logger, metrics, fail } = this.#environment;
    metrics?.add(() => (this.#active ? groupMetrics(this.#active.groups, this.#partition.image) : []));
    metrics?.add(() => this.#active?.keys.metrics() ?? []);
    answerChecks(transport, this.#election.id, () =>
      this.#active
        ? this.#committer?.whyStalled
        : 'It has yet to replay its partition and commit its takeover.',
    );
    // A day's idempotency keys take seconds to replay, and a rolling restart must not stop the active
    // coordinator meanwhile.
    const storeHealth = metrics?.health;
    metrics?.setHealth({
      whyNotReady: () =>
        storeHealth?.whyNotReady() ?? (this.#isLoading ? 'The coordinator is reading its log.' : undefined),
    });
    const router = createRouter(transport, () => {
      if (this.#active) return this.#active;
      throw new HighwaterError('COORDINATOR_NOT_AVAILABLE', 'The coordinator is not active yet.');
    });
    addHttpGroupRoutes(router);
    addKafkaGroupRoutes(router, this.#environment);
    addTransactionRoutes(router);
    addKeyRoutes(router);
    this.#election.stand(await transport.listen());
    const follower = {
      leasePrefixes: [LEASES.coordinator],
      onUpdate: (update: StoreUpdate): void => this.#onUpdate(update),
      onOutage: (error: unknown): void =>
        logger.warn(
          { store: store.description, cause: messageOf(error) },
          'the metadata store cannot be reached',
        ),
    };
    followStore(store, clock, follower, this.#stopped.signal).catch(fail);
    this.#run().catch(fail);
    logger.info({ coordinatorId: this.#election.id }, 'coordinator started');
  }

  async stop(): Promise<void> {
    if (this.#active) await this.#committer?.drain();
    this.#stopped.abort();
    this.#committer?.end();
    this.#partition.interrupt();
    await this.#election.withdraw();
    await this.#environment.transport.close();
    await this.#environment.store.close();
  }

  #onUpdate(update: StoreUpdate): void {
    this.#partition.absorb(update);
    this.#election.observe(update.leases);
    const { won } = this.#election;
    if (won && !this.#mayTakeOver) this.#partition.interrupt();
    this.#mayTakeOver = won;
    // Step down only if another coordinator holds the lease. A lease that has merely run out is acquired again.
    if (!won && update.leases.has(LEASES.coordinator)) this.#committer?.end();
    this.#logStall();
  }

  #logStall(): void {
    const { logger } = this.#environment;
    const cause = this.#active && this.#committer?.whyStalled;
    if (cause && !this.#wasStalled) logger.warn({ cause }, 'the coordinator cannot commit');
    if (!cause && this.#wasStalled && this.#active) logger.info({}, 'the coordinator commits again');
    this.#wasStalled = cause !== undefined;
  }

  async #run(): Promise<void> {
    const partition = this.#partition;
    let replay: Replay | undefined;
    while (!this.#stopped.signal.aborted) {
      const { key } = partition;
      if (key === undefined) {
        await partition.pause();
        continue;
      }
      if (replay?.key !== key) replay = new Replay(key, partition);
      const progress = await replay.advance(partition, this.#mayTakeOver ? 0 : TAIL_WAIT_MS);
      this.#isLoading = replay.isLoading;
      if (progress === 'lost') replay = undefined;
      else if (progress === 'caught-up' && !this.#stopped.signal.aborted) {
        if (this.#mayTakeOver && !(await this.#takeOver(replay))) replay = undefined;
        for (let count = 0; count < TAIL_PAUSES && !this.#mayTakeOver; count++) await partition.pause();
      }
    }
  }

  /** Resolves when this coordinator is a standby again, to whether the replay still matches the log. */
  async #takeOver(replay: Replay): Promise<boolean> {
    const { logger } = this.#environment;
    const coordinatorId = this.#election.id;
    const committer = new Committer(this.#environment, this.#partition, replay, coordinatorId);
    this.#committer = committer;
    const tookOver = await committer.barrier().then(
      () => true,
      () => false,
    );
    if (tookOver) {
      const topicNamed = (name: string): TopicRecord | undefined => this.#partition.image.topics.get(name);
      const context = {
        ...this.#environment,
        config: this.#config,
        state: replay.state,
        log: committer,
        topicNamed,
        isShareGroupQueue: (name: string): boolean => isShareGroupQueue(name, this.#partition.image),
      };
      this.#active = new ActiveCoordinator(context, this.#partition);
      logger.info({ coordinatorId, groups: replay.state.groups.size }, 'coordinator is active');
      await committer.ended;
      this.#active.close();
      this.#active = undefined;
      // If its append was refused, this coordinator still has the lease, and takes over again after a new replay.
      this.#mayTakeOver &&= committer.wasRefused;
      logger.info({ coordinatorId }, 'coordinator stepped down');
    } else {
      // The previous coordinator's last append may still be on its way to being committed.
      committer.end();
      await this.#partition.pause();
    }
    return !committer.wrote;
  }
}
