import type { CoordinatorConfig } from '@highwater/config';
import { followStore, LEASES, type StoreUpdate } from '@highwater/metadata';
import { HighwaterError, messageOf } from '@highwater/protocol';
import { answerChecks, Election, type Environment, gauge, type RunningService } from '@highwater/service';
import { handleKafkaRoutes } from './kafka/routes.ts';
import { Committer } from './log/committer.ts';
import { Replay } from './log/replay.ts';
import { StatePartition } from './log/state-partition.ts';
import { groupMetrics } from './monitoring/group-metrics.ts';
import { handleRoutes } from './routes.ts';
import { Term } from './term.ts';
import { handleTransactionRoutes } from './transactions/routes.ts';

const TAIL_WAIT_MS = 2000;
/** A standby reads in larger steps than the active one writes, which costs a takeover a few milliseconds. */
const TAIL_PAUSES = 5;

/** Tails the coordinator's partition as a standby, and takes over whenever it holds the lease. */
export class Coordinator implements RunningService {
  readonly #config: CoordinatorConfig;
  readonly #environment: Environment;
  readonly #partition: StatePartition;
  readonly #election: Election;
  readonly #stopped = new AbortController();
  #committer: Committer | undefined;
  #term: Term | undefined;
  #isLoading = false;
  /** False after stepping down, until the store says again that the lease is this coordinator's. */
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
    const activeTerm = (): Term => {
      if (this.#term) return this.#term;
      throw new HighwaterError('COORDINATOR_NOT_AVAILABLE', 'The coordinator is not active yet.');
    };
    metrics?.add(() =>
      this.#term ? groupMetrics(this.#environment, this.#term, this.#partition.image) : [],
    );
    metrics?.add(() => {
      const count = this.#term?.ledger.state.keys.count;
      if (count === undefined) return [];
      return [
        gauge('highwater_idempotency_keys', 'Idempotency keys that are remembered.', count),
        gauge(
          'highwater_idempotency_keys_max',
          'Beyond this many, new keys are refused.',
          this.#config['idempotency.max.keys'],
        ),
      ];
    });
    answerChecks(transport, this.#election.id, () =>
      this.#term
        ? this.#committer?.whyStalled
        : 'It has yet to replay its partition and commit its takeover.',
    );
    // A day's idempotency keys take seconds to replay, and a rolling restart must not stop the active one meanwhile.
    const storeHealth = metrics?.health;
    metrics?.setHealth({
      whyNotReady: () =>
        storeHealth?.whyNotReady() ?? (this.#isLoading ? 'The coordinator is reading its log.' : undefined),
    });
    handleRoutes(transport, activeTerm);
    handleTransactionRoutes(transport, activeTerm);
    handleKafkaRoutes(this.#environment, activeTerm);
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
    if (this.#term) await this.#committer?.drain();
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
    // A lease that has merely run out is claimed again; the log decides who is active.
    if (!won && update.leases.has(LEASES.coordinator)) this.#committer?.end();
    this.#logStall();
  }

  #logStall(): void {
    const { logger } = this.#environment;
    const cause = this.#term && this.#committer?.whyStalled;
    if (cause && !this.#wasStalled) logger.warn({ cause }, 'the coordinator cannot commit');
    if (!cause && this.#wasStalled && this.#term) logger.info({}, 'the coordinator commits again');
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
      this.#term = new Term(this.#environment, this.#config, this.#partition, replay.state, committer);
      logger.info({ coordinatorId, groups: replay.state.groups.size }, 'coordinator is active');
      await committer.ended;
      this.#term.close();
      this.#term = undefined;
      // After a refusal it still has the lease, and starts afresh from the log.
      this.#mayTakeOver &&= committer.wasRefused;
      logger.info({ coordinatorId }, 'coordinator stepped down');
    } else {
      // Its predecessor's last append may still be on its way to being committed.
      committer.end();
      await this.#partition.pause();
    }
    return !committer.wrote;
  }
}
