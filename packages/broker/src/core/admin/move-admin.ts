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
import type { Router } from '../forwarding/router.ts';
import type { ActiveLink } from '../membership/active-link.ts';
import { describeMoves } from './move-describer.ts';
import type { TopicDescriber } from './topic-describer.ts';

const NOT_SEEN_YET = 'The change was made, but this broker has yet to see it take effect.';

interface MoveAdminParts {
  readonly router: Router;
  readonly controller: ActiveLink;
  readonly describer: TopicDescriber;
  /** Delays the work until this broker has joined its cluster, and so has current metadata. */
  onceJoined<Result>(work: () => Promise<Result>): Promise<Result>;
}

/** Asks the controller for moves (Kafka's partition reassignments), and reports their progress. */
export class MoveAdmin implements MovesApi {
  readonly #parts: MoveAdminParts;

  constructor(parts: MoveAdminParts) {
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
    const until = (): boolean => metadata.image.brokerModeOf(broker) !== 'leaving';
    await metadata.awaitChange(stamp, { until, timeoutMessage: NOT_SEEN_YET });
  }

  async setCopyRates(request: SetCopyRatesRequest): Promise<void> {
    const { stamp } = await this.#parts.controller.call(SetCopyRates, request);
    await this.#parts.router.metadata.awaitChange(stamp, { timeoutMessage: NOT_SEEN_YET });
  }

  /** Resolves once this broker lists the moves. */
  async alter(request: AlterMovesRequest): Promise<Omit<MovesDecided, 'hasMore'>> {
    const { router, controller } = this.#parts;
    let moves: PlannedMove[] = [];
    for (;;) {
      const reply = await controller.call(AlterMoves, request);
      await router.metadata.awaitChange(reply.stamp, { timeoutMessage: NOT_SEEN_YET });
      moves = moves.concat(reply.moves);
      if (!reply.hasMore) return { moves, refusals: reply.refusals };
    }
  }

  async #order(order: MoveOrder, { throttleBytesPerSecond, dryRun }: MoveOptions): Promise<PlannedMove[]> {
    return (await this.alter({ ...order, throttle: throttleBytesPerSecond, dryRun })).moves;
  }
}
