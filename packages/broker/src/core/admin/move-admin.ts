import { brokersOf } from '@highwater/metadata';
import {
  type BalanceRequest,
  type DrainDescription,
  HighwaterError,
  type MoveDescription,
  type MoveOptions,
  type PlannedMove,
  type Reassignment,
  type TopicPartition,
} from '@highwater/protocol';
import {
  AlterMoves,
  type AlterMovesRequest,
  type MoveOrder,
  type MovesDecided,
  RemoveBroker,
  SetCopyRates,
  type SetCopyRatesRequest,
} from '@highwater/rpc';
import type { MovesApi } from '../api.ts';
import type { BrokerContext } from '../context.ts';
import type { Router } from '../forwarding/router.ts';
import type { ActiveLink } from '../membership/active-link.ts';
import { describeMoves } from './move-describer.ts';
import type { TopicDescriber } from './topic-describer.ts';

export interface MoveAdminParts {
  readonly router: Router;
  readonly controller: ActiveLink;
  readonly describer: TopicDescriber;
  /** Holds back what this broker answers from its own metadata until that is current. */
  onceJoined<Result>(work: () => Promise<Result>): Promise<Result>;
}

/** Asks the controller for moves, and tells how far they are. */
export class MoveAdmin implements MovesApi {
  readonly #context: BrokerContext;
  readonly #parts: MoveAdminParts;

  constructor(context: BrokerContext, parts: MoveAdminParts) {
    this.#context = context;
    this.#parts = parts;
  }

  list(): Promise<MoveDescription[]> {
    const { router, describer, onceJoined } = this.#parts;
    return onceJoined(() => describeMoves(router, describer));
  }

  reassign(partitions: readonly Reassignment[], options: MoveOptions = {}): Promise<PlannedMove[]> {
    return this.#order({ kind: 'reassign', partitions }, options);
  }

  setReplicationFactor(
    topic: string,
    replicationFactor: number,
    options: MoveOptions = {},
  ): Promise<PlannedMove[]> {
    return this.#order({ kind: 'resize', topic, replicationFactor }, options);
  }

  balance({ topics, brokers, ...options }: BalanceRequest = {}): Promise<PlannedMove[]> {
    return this.#order({ kind: 'balance', topics, brokers }, options);
  }

  cancel(partitions?: readonly TopicPartition[]): Promise<PlannedMove[]> {
    return this.#order({ kind: 'cancel', partitions }, {});
  }

  throttle(throttleBytesPerSecond: number, partitions?: readonly TopicPartition[]): Promise<PlannedMove[]> {
    return this.#order({ kind: 'throttle', partitions }, { throttleBytesPerSecond });
  }

  drain(broker: number, options: MoveOptions = {}): Promise<PlannedMove[]> {
    return this.#order({ kind: 'drain', broker }, options);
  }

  undoDrain(broker: number): Promise<PlannedMove[]> {
    return this.#order({ kind: 'undrain', broker }, {});
  }

  describeDrain(broker: number): Promise<DrainDescription> {
    const { image } = this.#parts.router.metadata;
    return this.#parts.onceJoined(async () => {
      if (!image.brokers.has(broker))
        throw new HighwaterError('BROKER_ID_NOT_REGISTERED', `Broker ${broker} is not registered.`);
      let replicaCount = 0;
      for (const topic of image.topics.values())
        for (const [, state] of image.partitionsOf(topic))
          replicaCount += Number(brokersOf(state).includes(broker));
      return { draining: image.brokerModeOf(broker) !== 'active', replicaCount };
    });
  }

  async removeBroker(broker: number): Promise<void> {
    const { metadata } = this.#parts.router;
    const { stamp } = await this.#parts.controller.call(RemoveBroker, { broker });
    await this.#untilHeard(
      () => metadata.hasReached(stamp) && metadata.image.brokerModeOf(broker) !== 'leaving',
    );
  }

  async setCopyRates(request: SetCopyRatesRequest): Promise<void> {
    const { stamp } = await this.#parts.controller.call(SetCopyRates, request);
    await this.#untilHeard(() => this.#parts.router.metadata.hasReached(stamp));
  }

  /** Resolves once this broker lists the moves. */
  async alter(request: AlterMovesRequest): Promise<Omit<MovesDecided, 'hasMore'>> {
    const { router, controller } = this.#parts;
    let moves: PlannedMove[] = [];
    for (;;) {
      const reply = await controller.call(AlterMoves, request);
      await this.#untilHeard(() => router.metadata.hasReached(reply.stamp));
      moves = moves.concat(reply.moves);
      if (!reply.hasMore) return { moves, refusals: reply.refusals };
    }
  }

  async #order(order: MoveOrder, { throttleBytesPerSecond, dryRun }: MoveOptions): Promise<PlannedMove[]> {
    return (await this.alter({ ...order, throttle: throttleBytesPerSecond, dryRun })).moves;
  }

  async #untilHeard(condition: () => boolean): Promise<void> {
    if (
      await this.#parts.router.metadata.changed.until(condition, this.#context.config['request.timeout.ms'])
    )
      return;
    throw new HighwaterError(
      'REQUEST_TIMED_OUT',
      'The change was made, but this broker has yet to see it take effect.',
    );
  }
}
