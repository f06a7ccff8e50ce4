import { type PartitionState, type TopicRecord, wantedMinIsr } from '@highwater/metadata';
import { partitionKey } from '@highwater/rpc';
import type { DirtyTopics } from './dirty-topics.ts';
import { allowsUncleanElection, electLeader } from './elections/elect-leader.ts';
import { advanceReplicas } from './moves/advance-move.ts';
import { copySlots } from './moves/copy-slots.ts';
import { findRepair, followMove } from './queues/state-topics.ts';
import { areHalfUp, isSavedByHalf } from './recovery/broker-quorum.ts';
import { findMissingHalf, hasRunOutOfEpochs, recoverPartition } from './recovery/recover-partition.ts';
import type { StoreTransaction } from './store-transaction.ts';
import { type ClusterView, type RoundInput, replicaViews } from './views.ts';

/** Brings the brokers' registrations up to date with which brokers are alive, and in which incarnation. */
export function reconcileBrokers({ image, brokers }: ClusterView, txn: StoreTransaction): void {
  for (const [id, view] of brokers) {
    if (view.liveness !== 'alive' || image.brokerModeOf(id) === 'removed') continue;
    const record = image.brokers.get(id);
    const { identity } = view.status;
    if (
      record?.live &&
      record.incarnation === identity.incarnation &&
      record.directory_id === identity.directory_id &&
      record.generation === txn.stamp.generation
    )
      continue;
    txn.putBroker({ ...identity, live: true });
    txn.log('info', { broker: id }, 'broker is live');
  }
  for (const [id, record] of image.brokers) {
    if (!record.live || brokers.has(id)) continue;
    txn.putBroker({ ...record, live: false });
    txn.log('info', { broker: id }, 'broker is down');
  }
}

/**
 * Adds the next state of each dirty topic's partitions to `txn`. Returns false if a partition has used up the store
 * generation's leader epochs, in which case the controller must start a new store generation.
 */
export function reconcilePartitions(
  round: RoundInput,
  dirtyTopics: DirtyTopics,
  txn: StoreTransaction,
): boolean {
  const { image, brokers } = round;
  const topics = [...dirtyTopics.take(round)];
  const takeSlot = copySlots(image, topics);
  for (const topic of topics) {
    if (topic.state_of && repairStateTopic(round, topic, dirtyTopics, txn)) continue;
    const source = image.sourceOf(topic);
    const policy = {
      minIsrOf: (replicas: readonly number[]): number => wantedMinIsr(image, topic.config, replicas),
      takeCopySlot: (brokerId: number): boolean => takeSlot(topic, brokerId),
    };
    for (const [partition, state] of image.partitionsOf(topic)) {
      const unclean = allowsUncleanElection(image, topic, state.replicas, round.uncleanByDefault);
      const views = replicaViews(brokers, partitionKey(topic.id, partition));
      const data = source && image.partition(source, partition);
      const mayFollow = round.storeGeneration.settled && data?.generation === txn.stamp.generation;
      // A partition takes one of these steps in a round, because each must be written before brokers can confirm it.
      // A new partition is announced once half of the brokers have saved it, and its name can then never be given out
      // twice.
      let adjusted: PartitionState | undefined = state;
      if (state.generation !== txn.stamp.generation)
        adjusted = recoverPartition(state, views, round, unclean);
      else if (!state.unannounced) {
        if (mayFollow) adjusted = followMove(state, data);
        if (adjusted === state) adjusted = advanceReplicas(state, views, policy);
      } else if (isSavedByHalf(image, brokers, state)) adjusted = { ...state, unannounced: undefined };
      if (!adjusted) continue;
      const hasArrived = state.move !== undefined && !adjusted.move;
      const restorePreferred = round.restorePreferred || (hasArrived && state.move?.elects === true);
      // A state partition is best led by the broker that leads its data, which then needs no call to write it.
      const preference = data
        ? { restorePreferred: data.leader !== null, preferred: data.leader ?? undefined }
        : { restorePreferred };
      const next = electLeader(adjusted, views, { unclean, ...preference });
      // The topic stays dirty if the transaction may yet fail, or if the partition waits for brokers to save its
      // state or for a copy slot.
      if (next !== state || state.unannounced || state.joint || state.move) dirtyTopics.add(topic.name);
      if (next === state) continue;
      if (hasRunOutOfEpochs(next)) {
        dirtyTopics.addAll();
        return false;
      }
      txn.putPartition(topic.name, partition, next);
      if (hasArrived)
        txn.log('info', { topic: topic.name, partition, replicas: next.replicas }, 'partition moved');
      logElection(txn, { topic: topic.name, partition }, state, next);
    }
  }
  return true;
}

/** Returns true if it wrote the state topic, whose partitions must then wait for the next round. */
function repairStateTopic(
  { image, storeGeneration }: RoundInput,
  stateTopic: TopicRecord,
  dirtyTopics: DirtyTopics,
  txn: StoreTransaction,
): boolean {
  const repair = findRepair(image, stateTopic);
  if (!repair) return false;
  dirtyTopics.add(stateTopic.name);
  // Like any change of a topic, a repair waits until the store is sure to know every partition that has records.
  const isKnown = storeGeneration.settled && !findMissingHalf(image, storeGeneration.number);
  if (!isKnown || !areHalfUp(image)) return false;
  repair(txn);
  return true;
}

function logElection(
  txn: StoreTransaction,
  fields: object,
  before: PartitionState,
  after: PartitionState,
): void {
  if (after.unclean_epoch !== before.unclean_epoch) {
    const election = { ...fields, leader: after.leader, leaderEpoch: after.leader_epoch };
    txn.log('warn', election, 'elected a replica that was not known to be in sync; records may be lost');
  } else if (after.fault !== undefined && after.fault !== before.fault) {
    txn.log('warn', { ...fields, fault: after.fault }, 'partition is offline');
  }
}
