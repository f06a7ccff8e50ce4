import type { ControllerConfig } from '@highwater/config';
import { followStore, LEASES, type StoreUpdate } from '@highwater/metadata';
import { HighwaterError, messageOf, SCHEMA_REGISTRY_TOPIC } from '@highwater/protocol';
import {
  AlterAccess,
  AlterIsr,
  AlterMoves,
  AlterQueue,
  AlterTopic,
  CreateSchemaRegistry,
  CreateTopic,
  DeleteQueue,
  DeleteTopic,
  ElectLeaders,
  FindSchemaRegistry,
  RemoveBroker,
  SetCopyRates,
} from '@highwater/rpc';
import { answerChecks, Election, type Environment, type RunningService } from '@highwater/service';
import { alterAccess } from './access.ts';
import { ActiveController } from './active-controller.ts';
import { removeBroker, setCopyRates } from './brokers/broker-modes.ts';
import { alterMoves } from './moves/requests.ts';
import { alterQueue, deleteQueue } from './queues/requests.ts';
import { StoreMirror } from './store-mirror.ts';
import { alterTopic, createTopic, deleteTopic } from './topics/requests.ts';
import { ensureSchemaRegistryTopic } from './topics/system-topics.ts';

/**
 * The controller service. It follows the metadata store and competes for the controller's lease. While it holds the
 * lease, it passes requests to an `ActiveController`. The rest of the time it is a standby.
 */
export class Controller implements RunningService {
  readonly #config: ControllerConfig;
  readonly #environment: Environment;
  readonly #mirror: StoreMirror;
  readonly #election: Election;
  readonly #stopped = new AbortController();
  #active: ActiveController | undefined;
  #lastUpdateMs = Number.NEGATIVE_INFINITY;
  #storeReturnedMs = 0;

  constructor(config: ControllerConfig, environment: Environment) {
    this.#config = config;
    this.#environment = environment;
    this.#mirror = new StoreMirror(environment);
    this.#election = new Election(environment, LEASES.controller, config['broker.session.timeout.ms']);
  }

  async start(): Promise<void> {
    const { transport, store, clock, logger, fail } = this.#environment;
    this.#handleRequests();
    this.#election.stand(await transport.listen());
    const follower = {
      leasePrefixes: [LEASES.controller, LEASES.brokerPrefix],
      onUpdate: (update: StoreUpdate): void => this.#onUpdate(update),
      onOutage: (error: unknown): void => {
        this.#lastUpdateMs = Number.NEGATIVE_INFINITY;
        logger.warn(
          { store: store.description, cause: messageOf(error) },
          'the metadata store cannot be reached',
        );
      },
    };
    followStore(store, clock, follower, this.#stopped.signal).catch(fail);
    logger.info({ controllerId: this.#election.id }, 'controller started');
  }

  async stop(): Promise<void> {
    this.#stopped.abort();
    this.#resign();
    await this.#election.withdraw();
    await this.#environment.transport.close();
    await this.#environment.store.close();
  }

  #handleRequests(): void {
    const { transport, clock, random } = this.#environment;
    answerChecks(transport, this.#election.id, () => this.#whyNotServing());
    const active = (): ActiveController => this.#requireActive();
    transport.handle(CreateTopic, async (request) => active().changeTopic(createTopic, request));
    transport.handle(AlterTopic, async (request) => active().changeTopic(alterTopic, request));
    transport.handle(DeleteTopic, async (request) => {
      if (!this.#config['delete.topic.enable']) {
        throw new HighwaterError('TOPIC_DELETION_DISABLED', 'The controller has delete.topic.enable=false.');
      }
      return active().changeTopic(deleteTopic, request);
    });
    transport.handle(AlterQueue, async (request) =>
      active().changeQueue(alterQueue, { ...request, nowMs: clock.wallMs(), newTopicId: () => random.id() }),
    );
    transport.handle(DeleteQueue, async (request) => active().changeQueue(deleteQueue, request));
    transport.handle(CreateSchemaRegistry, async () =>
      active().changeTopic(ensureSchemaRegistryTopic, { name: SCHEMA_REGISTRY_TOPIC, id: random.id() }),
    );
    transport.handle(FindSchemaRegistry, async () => {
      // This answer writes nothing, so the store cannot refuse it on behalf of a newer controller.
      if (this.#isCutOff)
        throw new HighwaterError('NOT_CONTROLLER', 'This controller cannot reach the metadata store.');
      return active().hasTopic(SCHEMA_REGISTRY_TOPIC);
    });
    transport.handle(AlterAccess, async (request) => active().changeDurably(alterAccess, request));
    transport.handle(AlterMoves, async (request) => active().changeDurably(alterMoves, request));
    transport.handle(RemoveBroker, async (request) => active().changeDurably(removeBroker, request));
    transport.handle(SetCopyRates, async (request) => active().changeDurably(setCopyRates, request));
    transport.handle(ElectLeaders, async (request) => active().electLeaders(request));
    transport.handle(AlterIsr, async (request) => active().alterIsr(request));
  }

  #whyNotServing(): string | undefined {
    const { fault } = this.#environment.store;
    if (fault) return fault;
    if (this.#lastUpdateMs === Number.NEGATIVE_INFINITY) return 'It cannot reach the metadata store.';
    return this.#active ? undefined : 'It does not hold the lease.';
  }

  get #isCutOff(): boolean {
    const silentMs = this.#environment.clock.monotonicMs() - this.#lastUpdateMs;
    return silentMs > this.#config['broker.session.timeout.ms'] / 2;
  }

  #requireActive(): ActiveController {
    if (this.#active) return this.#active;
    throw new HighwaterError(
      'NOT_CONTROLLER',
      this.#environment.store.fault ?? 'This controller is a standby.',
    );
  }

  #onUpdate(update: StoreUpdate): void {
    const nowMs = this.#environment.clock.monotonicMs();
    const wasCutOff = update.snapshot || this.#isCutOff;
    // A store that refuses writes counts as away too, because nobody can renew a lease in it.
    if (wasCutOff || this.#environment.store.fault) this.#storeReturnedMs = nowMs;
    this.#lastUpdateMs = nowMs;
    this.#mirror.apply(update);
    const { credential } = this.#environment.transport;
    credential.secret = this.#mirror.header.secret ?? credential.secret;
    this.#election.observe(update.leases);
    if (!this.#election.won) {
      this.#resign();
      return;
    }
    this.#active ??= new ActiveController(this.#environment, this.#config, this.#mirror, this.#election.id);
    this.#active.observe(update, this.#storeReturnedMs);
  }

  #resign(): void {
    this.#active?.stop();
    this.#active = undefined;
  }
}
