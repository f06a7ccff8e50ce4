import { type ClusterImage, type PartitionState, wantedMinIsr } from '@highwater/metadata';
import { partitionKey } from '@highwater/rpc';
import type { Agenda } from './agenda.ts';
import { type BrokerViews, replicaViews } from './broker-monitor.ts';
import { electLeader } from './decisions/elect-leader.ts';
import { hasRunOutOfEpochs, recoverPartition } from './decisions/generation.ts';
import { advanceReplicas } from './decisions/move.ts';
import { allowsUncleanElection, announce } from './decisions/topic-policy.ts';
import type { Draft } from './draft.ts';
import { CopyTurns } from './moves/copy-turns.ts';

export interface Situation {
  readonly image: ClusterImage;
  readonly brokers: BrokerViews;
  /** The directory ids of the brokers that have promised to this generation and reported. */
  readonly reported: ReadonlyMap<number, string>;
  /** Those of them whose word alone restores no partition yet. */
  readonly recentlyStarted: ReadonlySet<number>;
  /** Most brokers have reported. */
  readonly settled: boolean;
  readonly uncleanByDefault: boolean;
  readonly restorePreferred: boolean;
}

export function reconcileBrokers({ image, brokers }: Situation, draft: Draft): void {
  for (const [id, view] of brokers) {
    if (view.liveness !== 'alive' || image.brokerModeOf(id) === 'removed') continue;
    const record = image.brokers.get(id);
    const { identity } = view.status;
    if (
      record?.live &&
      record.incarnation === identity.incarnation &&
      record.directory_id === identity.directory_id &&
      record.generation === draft.stamp.generation
    )
      continue;
    draft.putBroker({ ...identity, live: true });
    draft.note('info', { broker: id }, 'broker is live');
  }
  for (const [id, record] of image.brokers) {
    if (!record.live || brokers.has(id)) continue;
    draft.putBroker({ ...record, live: false });
    draft.note('info', { broker: id }, 'broker is down');
  }
}

/** Drafts the next state of each partition on the agenda. False if one has used up this generation's leader epochs. */
export function reconcilePartitions(situation: Situation, agenda: Agenda, draft: Draft): boolean {
  const { image, brokers, reported, recentlyStarted, settled } = situation;
  const { generation } = draft.stamp;
  const topics = [...agenda.take(situation)];
  const turns = new CopyTurns(image, topics);
  for (const topic of topics) {
    const policy = {
      minIsrOf: (replicas: readonly number[]): number => wantedMinIsr(image, topic.config, replicas),
      takeTurn: (brokerId: number): boolean => turns.take(topic, brokerId),
    };
    for (const [partition, state] of image.partitionsOf(topic)) {
      const unclean = allowsUncleanElection(image, topic, state.replicas, situation.uncleanByDefault);
      const views = replicaViews(brokers, partitionKey(topic.id, partition));
      const current =
        state.generation === generation
          ? state
          : recoverPartition(
              state,
              { generation: { number: generation, settled }, reported, recentlyStarted, views },
              unclean,
            );
      if (!current) continue;
      let adjusted = current;
      // Who has heard of a recovered state can be told only once it is written.
      if (current === state)
        adjusted = state.unannounced ? announce(state, image, views) : advanceReplicas(state, views, policy);
      const hasArrived = state.move !== undefined && !adjusted.move;
      const restorePreferred = situation.restorePreferred || (hasArrived && state.move?.elects === true);
      const next = electLeader(adjusted, views, { unclean, restorePreferred });
      // The draft may fail to commit, and the others wait for brokers to read on, or for a turn to copy.
      if (next !== state || state.unannounced || state.joint || state.move) agenda.add(topic.name);
      if (next === state) continue;
      if (hasRunOutOfEpochs(next)) {
        agenda.addAll();
        return false;
      }
      draft.putPartition(topic.name, partition, next);
      if (hasArrived)
        draft.note('info', { topic: topic.name, partition, replicas: next.replicas }, 'partition moved');
      noteElection(draft, { topic: topic.name, partition }, state, next);
    }
  }
  return true;
}

function noteElection(draft: Draft, fields: object, before: PartitionState, after: PartitionState): void {
  if (after.unclean_epoch !== before.unclean_epoch) {
    const election = { ...fields, leader: after.leader, leaderEpoch: after.leader_epoch };
    draft.note('warn', election, 'elected a replica that was not known to be in sync; records may be lost');
  } else if (after.fault !== undefined && after.fault !== before.fault) {
    draft.note('warn', { ...fields, fault: after.fault }, 'partition is offline');
  }
}
