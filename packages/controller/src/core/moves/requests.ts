import {
  brokersOf,
  type ClusterImage,
  originOf,
  type PartitionMove,
  type PartitionState,
  placementOf,
  type TopicRecord,
} from '@highwater/metadata';
import {
  HighwaterError,
  isInternalTopic,
  type PlannedMove,
  type TopicPartition,
  toFailure,
} from '@highwater/protocol';
import { type AlterMovesRequest, MAX_MOVES_PER_CALL, type MovesDecided } from '@highwater/rpc';
import { isSameList } from '@highwater/runtime';
import { checkRegistered, setBrokerMode } from '../brokers/broker-modes.ts';
import { followMove } from '../queues/state-topics.ts';
import { checkHalfAreUp } from '../recovery/broker-quorum.ts';
import type { StoreTransaction } from '../store-transaction.ts';
import { checkReplicas } from '../topics/assignments.ts';
import { moveSystemTopics } from '../topics/system-topics.ts';
import { checkRoomFor } from '../topics/topic-writes.ts';
import { withTarget } from './advance-move.ts';
import { Layout, type PlanBroker, type PlannedPartition } from './layout.ts';
import { balance, evacuate, resize } from './plan.ts';

type RequestOf<Kind> = Extract<AlterMovesRequest, { kind: Kind }>;

interface Located extends TopicPartition {
  readonly state: PartitionState;
}

interface Wanted extends Located {
  readonly target: readonly number[];
}

/** Records the moves that an operator asks for. Later rounds carry them out, through `advanceReplicas`. */
export function alterMoves(
  image: ClusterImage,
  request: AlterMovesRequest,
  txn: StoreTransaction,
): MovesDecided {
  checkHalfAreUp(image, 'Partitions can be moved');
  const refusals: MovesDecided['refusals'] = [];
  const wanted = decide(image, request, txn, refusals);
  for (const item of wanted) checkRecovered(item, txn);
  const stateTopicsOf = ({ topic_id }: PartitionState): TopicRecord[] =>
    image.stateTopicsFor({ id: topic_id });
  const growth = wanted.reduce(
    (sum, { state, target }) =>
      sum + (target.length - placementOf(state).length) * (1 + stateTopicsOf(state).length),
    0,
  );
  if (growth > 0) checkRoomFor(image, growth);

  const changed = wanted.flatMap((item) => {
    const { state, target } = item;
    const options = optionsFor(state.move, request);
    const isSame =
      isSameList(target, placementOf(state)) && (!state.move || options.throttle === state.move.throttle);
    return isSame ? [] : { ...item, next: withTarget(state, target, options) };
  });
  const taken: Wanted[] = [];
  for (const item of changed) {
    if (!request.dryRun && txn.changes.length >= MAX_MOVES_PER_CALL) break;
    const { topic, partition, next } = item;
    txn.putPartition(topic, partition, next);
    taken.push(item);
    // State partitions start with their data, so that the list of moves is complete once the request is answered. One
    // that is not recovered yet is left to a later round.
    for (const stateTopic of stateTopicsOf(next)) {
      const state = image.partition(stateTopic, partition);
      if (state?.generation === txn.stamp.generation)
        txn.putPartition(stateTopic.name, partition, followMove(state, next));
    }
  }
  if (taken.length > 0)
    txn.log('info', { request: request.kind, partitions: taken.length }, 'moves were changed');
  if (request.dryRun) txn.discard();
  return { moves: taken.map(describe), refusals, hasMore: taken.length < changed.length };
}

/** Returns the target of each partition that the request concerns. A partial reassignment adds to `refusals`. */
function decide(
  image: ClusterImage,
  request: AlterMovesRequest,
  txn: StoreTransaction,
  refusals: MovesDecided['refusals'],
): Wanted[] {
  switch (request.kind) {
    case 'reassign':
      return reassign(image, request, txn, refusals);
    case 'cancel':
      return movesAmong(image, request.partitions).map(cancelled);
    case 'throttle':
      return movesAmong(image, request.partitions).map((item) => ({
        ...item,
        target: placementOf(item.state),
      }));
    case 'resize': {
      const { name } = findTopic(image, request.topic);
      const { replicationFactor } = request;
      if (!Number.isInteger(replicationFactor) || replicationFactor < 1)
        throw new HighwaterError('INVALID_REPLICATION_FACTOR', 'The replication factor must be 1 or more.');
      return plan(image, image.userTopics, brokersFor(image), (layout) =>
        resize(
          layout,
          layout.partitions.filter(({ topic }) => topic === name),
          replicationFactor,
        ),
      );
    }
    case 'balance': {
      const topics = request.topics
        ? [...new Set(request.topics)].map((name) => findTopic(image, name))
        : image.userTopics;
      return plan(image, topics, brokersFor(image, request.brokers), balance);
    }
    case 'drain':
      return drain(image, request.broker, txn);
    case 'undrain':
      return undrain(image, request.broker, txn);
  }
}

function optionsFor(
  move: PartitionMove | undefined,
  { kind, throttle }: AlterMovesRequest,
): Pick<PartitionMove, 'throttle' | 'elects'> {
  const elects = kind === 'balance' || kind === 'drain' || (kind === 'throttle' && move?.elects);
  return {
    throttle: throttle === null ? undefined : (throttle ?? move?.throttle),
    elects: elects || undefined,
  };
}

function describe({ topic, partition, state, target }: Wanted): PlannedMove {
  return { topic, partition, from: [...originOf(state)], to: [...target] };
}

function cancelled(item: Located): Wanted {
  return { ...item, target: originOf(item.state) };
}

function reassign(
  image: ClusterImage,
  request: RequestOf<'reassign'>,
  txn: StoreTransaction,
  refusals: MovesDecided['refusals'],
): Wanted[] {
  const seen = new Set<PartitionState>();
  return request.partitions.flatMap(({ topic, partition, replicas }) => {
    try {
      const item = locate(image, { topic, partition });
      const { state } = item;
      const name = `${topic}-${partition}`;
      if (seen.has(state))
        throw new HighwaterError('INVALID_REQUEST', `The request names ${name} more than once.`);
      seen.add(state);
      checkRecovered(item, txn);
      if (replicas === null) return cancelled(item);
      checkReplicas(image, replicas, { name, kept: brokersOf(state) });
      const { length } = placementOf(state);
      if (request.keepsReplicaCount && replicas.length !== length) {
        throw new HighwaterError(
          'INVALID_REPLICATION_FACTOR',
          `${name} would go from ${length} replicas to ${replicas.length}, and the request allows no such change.`,
        );
      }
      return { ...item, target: replicas };
    } catch (error) {
      if (!(error instanceof HighwaterError) || !request.isPartial) throw error;
      refusals.push({ topic, partition, ...toFailure(error) });
      return [];
    }
  });
}

function drain(image: ClusterImage, broker: number, txn: StoreTransaction): Wanted[] {
  checkRegistered(image, broker);
  if (!image.activeBrokers.some(({ id, live }) => id !== broker && live))
    throw new HighwaterError(
      'POLICY_VIOLATION',
      `Broker ${broker} is the last one that is running and not drained.`,
    );
  if (image.brokerModeOf(broker) === 'active') setBrokerMode(image, broker, 'draining', txn);
  const brokers = brokersFor(image).map(
    (other): PlanBroker => (other.id === broker ? { ...other, role: 'closed' } : other),
  );
  const wanted = plan(image, image.userTopics, brokers, (layout) =>
    evacuate(layout, layout.partitions, (id) => id === broker),
  );
  return [
    ...moveSystemTopics(image, (id) => id === broker || image.brokerModeOf(id) !== 'active'),
    ...wanted,
  ];
}

/** Makes the broker active again, and cancels the moves away from it. Replicas that have already left do not return. */
function undrain(image: ClusterImage, broker: number, txn: StoreTransaction): Wanted[] {
  checkRegistered(image, broker);
  if (image.brokerModeOf(broker) === 'leaving')
    throw new HighwaterError(
      'POLICY_VIOLATION',
      `Broker ${broker} is being removed, which cannot be undone.`,
    );
  if (image.brokerModeOf(broker) === 'active') return [];
  setBrokerMode(image, broker, 'active', txn);
  const mayReturn = (id: number): boolean => id === broker || image.brokerModeOf(id) === 'active';
  return movesAmong(image, undefined)
    .filter(({ state }) => originOf(state).includes(broker) && !placementOf(state).includes(broker))
    .filter(({ state }) => originOf(state).every(mayReturn))
    .map(cancelled);
}

/** Gives each broker its role in a plan. If `chosen` is given, all other brokers must give up their replicas. */
function brokersFor(image: ClusterImage, chosen?: readonly number[]): PlanBroker[] {
  for (const id of chosen ?? []) checkReplicas(image, [id], { name: 'The list of brokers', kept: [] });
  return Array.from(image.brokers.values(), ({ id, rack, live }) => {
    const isClosed = image.brokerModeOf(id) !== 'active' || chosen?.includes(id) === false;
    return { id, rack, role: isClosed ? 'closed' : live ? 'open' : 'down' };
  });
}

/** Runs a planner. It starts from where the moves under way will end, so a repeated request plans nothing more. */
function plan(
  image: ClusterImage,
  topics: readonly TopicRecord[],
  brokers: readonly PlanBroker[],
  work: (layout: Layout) => void,
): Wanted[] {
  const partitions = partitionsOf(image, topics).map((item): Located & PlannedPartition => ({
    ...item,
    replicas: placementOf(item.state),
    inSync: item.state.isr,
  }));
  work(new Layout(brokers, partitions));
  return partitions
    .filter(({ state, replicas }) => !isSameList(replicas, placementOf(state)))
    .map(({ topic, partition, state, replicas }) => ({ topic, partition, state, target: replicas }));
}

/** Lists partitions in an order that is the same on any controller, so that a dry run shows what a real run does. */
function partitionsOf(image: ClusterImage, topics: readonly TopicRecord[]): Located[] {
  return topics
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((topic) =>
      Array.from(image.partitionsOf(topic), ([partition, state]) => ({
        topic: topic.name,
        partition,
        state,
      })).sort((a, b) => a.partition - b.partition),
    );
}

function movesAmong(image: ClusterImage, partitions: readonly TopicPartition[] | undefined): Located[] {
  const found =
    partitions?.map((partition) => locate(image, partition)) ?? partitionsOf(image, image.userTopics);
  return [...new Map(found.map((item) => [item.state, item])).values()].filter(({ state }) => state.move);
}

function findTopic(image: ClusterImage, name: string): TopicRecord {
  if (isInternalTopic(name))
    throw new HighwaterError(
      'INVALID_TOPIC_EXCEPTION',
      `Topic "${name}" is internal, and the controller places it.`,
    );
  const topic = image.topics.get(name);
  if (topic) return topic;
  throw new HighwaterError('UNKNOWN_TOPIC_OR_PARTITION', `Topic "${name.slice(0, 249)}" does not exist.`);
}

function locate(image: ClusterImage, { topic, partition }: TopicPartition): Located {
  const state = image.partition(findTopic(image, topic), partition);
  if (state) return { topic, partition, state };
  throw new HighwaterError('UNKNOWN_TOPIC_OR_PARTITION', `Topic "${topic}" has no partition ${partition}.`);
}

/** Refuses a partition that is not recovered yet. Its state may be stale, and writing it would make it the newest. */
function checkRecovered({ topic, partition, state }: Located, txn: StoreTransaction): void {
  if (state.generation === txn.stamp.generation) return;
  throw new HighwaterError(
    'POLICY_VIOLATION',
    `The metadata store may have lost the state of ${topic}-${partition}, and too few of brokers ${brokersOf(state).join(', ')} have reported theirs. Start them, with empty disks if need be.`,
  );
}
