import { brokersOf } from '@highwater/metadata';
import { HighwaterError, type MoveOptions, type PlannedMove } from '@highwater/protocol';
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
import type { OnceJoined } from '../forwarding/context.ts';
import type { HealthContext } from '../monitoring/cluster-health.ts';
import { describeMoves } from './move-describer.ts';

const NOT_SEEN_YET = 'The change was made, but this broker has yet to see it take effect.';

/** The Kafka front also orders moves in the controller's own terms, and sets a broker's copy rates. */
export interface MoveAdmin extends MovesApi {
  /** Resolves once this broker lists the moves. */
  alter(request: AlterMovesRequest): Promise<Omit<MovesDecided, 'hasMore'>>;
  setCopyRates(request: SetCopyRatesRequest): Promise<void>;
}

/** Asks the controller for moves (Kafka's partition reassignments), and reports their progress. */
export function createMoveAdmin(context: HealthContext, onceJoined: OnceJoined): MoveAdmin {
  const { controller, metadata } = context;
  const { image } = metadata;

  const alter: MoveAdmin['alter'] = async (request) => {
    let moves: PlannedMove[] = [];
    for (;;) {
      const reply = await controller.call(AlterMoves, request);
      await metadata.awaitChange(reply.stamp, { timeoutMessage: NOT_SEEN_YET });
      moves = moves.concat(reply.moves);
      if (!reply.hasMore) return { moves, refusals: reply.refusals };
    }
  };
  const order = async (what: MoveOrder, options: MoveOptions = {}): Promise<PlannedMove[]> =>
    (await alter({ ...what, throttle: options.throttleBytesPerSecond, dryRun: options.dryRun })).moves;

  return {
    alter,
    list: onceJoined(() => describeMoves(context)),
    reassign: (partitions, options) => order({ kind: 'reassign', partitions }, options),
    setReplicationFactor: (topic, replicationFactor, options) =>
      order({ kind: 'resize', topic, replicationFactor }, options),
    balance: ({ topics, brokers, ...options } = {}) => order({ kind: 'balance', topics, brokers }, options),
    cancel: (partitions) => order({ kind: 'cancel', partitions }),
    throttle: (throttleBytesPerSecond, partitions) =>
      order({ kind: 'throttle', partitions }, { throttleBytesPerSecond }),
    drain: (broker, options) => order({ kind: 'drain', broker }, options),
    undoDrain: (broker) => order({ kind: 'undrain', broker }),

    describeDrain: onceJoined(async (broker) => {
      if (!image.brokers.has(broker))
        throw new HighwaterError('BROKER_ID_NOT_REGISTERED', `Broker ${broker} is not registered.`);
      let replicaCount = 0;
      for (const topic of image.topics.values())
        for (const [, state] of image.partitionsOf(topic))
          replicaCount += Number(brokersOf(state).includes(broker));
      return { draining: image.brokerModeOf(broker) !== 'active', replicaCount };
    }),

    async removeBroker(broker) {
      const { stamp } = await controller.call(RemoveBroker, { broker });
      const until = (): boolean => image.brokerModeOf(broker) !== 'leaving';
      await metadata.awaitChange(stamp, { until, timeoutMessage: NOT_SEEN_YET });
    },

    async setCopyRates(request) {
      const { stamp } = await controller.call(SetCopyRates, request);
      await metadata.awaitChange(stamp, { timeoutMessage: NOT_SEEN_YET });
    },
  };
}
