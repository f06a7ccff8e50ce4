import type { ControllerConfig } from '@highwater/config';
import { followStore, LEASES, type StoreUpdate } from '@highwater/metadata';
import { type Acl, HighwaterError, messageOf } from '@highwater/protocol';
import {
  AlterAccess,
  AlterIsr,
  AlterMoves,
  AlterTopic,
  CreateTopic,
  DeleteTopic,
  ElectLeaders,
  type MovesDecided,
  RemoveBroker,
  SetCopyRates,
} from '@highwater/rpc';
import { answerChecks, Election, type Environment, type RunningService } from '@highwater/service';
import { alterAccess } from './access.ts';
import { alterMoves } from './moves/requests.ts';
import { removeBroker, setCopyRates } from './moves/standing.ts';
import { StoreMirror } from './store-mirror.ts';
import { Term } from './term.ts';
import { alterTopic, createTopic, deleteTopic } from './topics.ts';

/** Follows the store as a standby, and runs a term whenever it holds the lease. */
export class Controller implements RunningService {
  readonly #config: ControllerConfig;
  readonly #environment: Environment;
  readonly #mirror: StoreMirror;
  readonly #election: Election;
  readonly #stopped = new AbortController();
  #term: Term | undefined;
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
    this.#endTerm();
    await this.#election.withdraw();
    await this.#environment.transport.close();
    await this.#environment.store.close();
  }

  #handleRequests(): void {
    const { transport } = this.#environment;
    answerChecks(transport, this.#election.id, () => this.#whyNotServing());
    transport.handle(CreateTopic, async (request) => ({
      stamp: await this.#activeTerm().changeTopic(request.name, (image, draft) =>
        createTopic(image, request, draft),
      ),
    }));
    transport.handle(AlterTopic, async (request) => ({
      stamp: await this.#activeTerm().changeTopic(request.name, (image, draft) =>
        alterTopic(image, request, draft),
      ),
    }));
    transport.handle(DeleteTopic, async (request) => {
      if (!this.#config['delete.topic.enable']) {
        throw new HighwaterError('TOPIC_DELETION_DISABLED', 'The controller has delete.topic.enable=false.');
      }
      return {
        stamp: await this.#activeTerm().changeTopic(request.name, (image, draft) =>
          deleteTopic(image, request, draft),
        ),
      };
    });
    transport.handle(AlterAccess, async (request) => {
      let deleted: Acl[][] = [];
      const stamp = await this.#activeTerm().changeForGood((image, draft) => {
        deleted = alterAccess(image, request, draft);
      });
      return { stamp, deleted };
    });
    transport.handle(AlterMoves, async (request) => {
      let decided: MovesDecided = { moves: [], refusals: [], hasMore: false };
      const stamp = await this.#activeTerm().changeForGood((image, draft) => {
        decided = alterMoves(image, request, draft);
      });
      return { stamp, ...decided };
    });
    transport.handle(RemoveBroker, async ({ broker }) => ({
      stamp: await this.#activeTerm().changeForGood((image, draft) => removeBroker(image, broker, draft)),
    }));
    transport.handle(SetCopyRates, async (request) => ({
      stamp: await this.#activeTerm().changeForGood((image, draft) => setCopyRates(image, request, draft)),
    }));
    transport.handle(ElectLeaders, (request) => this.#activeTerm().electLeaders(request));
    transport.handle(AlterIsr, async (request) => {
      await this.#activeTerm().alterIsr(request);
      return {};
    });
  }

  #whyNotServing(): string | undefined {
    const { fault } = this.#environment.store;
    if (fault) return fault;
    if (this.#lastUpdateMs === Number.NEGATIVE_INFINITY) return 'It cannot reach the metadata store.';
    return this.#term ? undefined : 'It does not hold the lease.';
  }

  #activeTerm(): Term {
    if (this.#term) return this.#term;
    throw new HighwaterError(
      'NOT_CONTROLLER',
      this.#environment.store.fault ?? 'This controller is a standby.',
    );
  }

  #onUpdate(update: StoreUpdate): void {
    const nowMs = this.#environment.clock.monotonicMs();
    const wasCutOff =
      update.snapshot || nowMs - this.#lastUpdateMs > this.#config['broker.session.timeout.ms'] / 2;
    // Nobody can renew a lease in a store that refuses writes either.
    if (wasCutOff || this.#environment.store.fault) this.#storeReturnedMs = nowMs;
    this.#lastUpdateMs = nowMs;
    this.#mirror.apply(update);
    this.#environment.transport.credential.secret =
      this.#mirror.header.secret ?? this.#environment.transport.credential.secret;
    this.#election.observe(update.leases);
    if (!this.#election.won) {
      this.#endTerm();
      return;
    }
    this.#term ??= new Term(this.#environment, this.#config, this.#mirror, this.#election.id);
    this.#term.monitor.noteStoreReturned(this.#storeReturnedMs);
    this.#term.monitor.observe(this.#mirror.image, this.#mirror.memberLeases);
    this.#term.agenda.observe(update);
    this.#term.reconcileSoon();
  }

  #endTerm(): void {
    this.#term?.end();
    this.#term = undefined;
  }
}
