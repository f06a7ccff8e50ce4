import type { ClusterImage, PartitionState, StoreGenerationRecord } from '@highwater/metadata';
import type { ElectionType, Failure } from '@highwater/protocol';
import {
  type ElectionOutcome,
  type ElectionTarget,
  type ElectLeadersRequest,
  partitionKey,
} from '@highwater/rpc';
import { type BrokerViews, replicaViews } from './broker-monitor.ts';
import { hasRunOutOfEpochs, recoverPartition } from './decisions/generation.ts';
import type { ReplicaViews } from './decisions/replica-view.ts';
import { type Decided, decideElection, electUnrestored } from './decisions/requested-election.ts';
import type { Draft } from './draft.ts';

const REFUSALS = {
  preferred: 'PREFERRED_LEADER_NOT_AVAILABLE',
  unclean: 'ELIGIBLE_LEADERS_NOT_AVAILABLE',
} as const;

export interface Electorate {
  readonly image: ClusterImage;
  readonly brokers: BrokerViews;
  readonly generation: StoreGenerationRecord;
  /** The directory ids of the brokers that have promised to this generation and reported. */
  readonly reported: ReadonlyMap<number, string>;
}

/** An outcome for each target, or undefined if one has used up this generation's leader epochs. */
export function holdElections(
  electorate: Electorate,
  { type, targets, dryRun }: ElectLeadersRequest,
  draft: Draft,
): ElectionOutcome[] | undefined {
  const { image, brokers } = electorate;
  const outcomes: ElectionOutcome[] = [];
  for (const target of targets) {
    const { name, id, partition } = target;
    const topic = image.topics.get(name);
    const state = topic?.id === id ? image.partition(topic, partition) : undefined;
    if (!state) {
      outcomes.push({ code: 'UNKNOWN_TOPIC_OR_PARTITION', message: 'It does not exist.' });
      continue;
    }
    const views = replicaViews(brokers, partitionKey(id, partition));
    const decided = checkExpected(
      state.generation === draft.stamp.generation
        ? decideInEpoch(state, views, type, target)
        : decideUnrestored(state, views, type, target, electorate),
      state,
      type,
      target,
    );
    if ('code' in decided) {
      outcomes.push(decided);
      continue;
    }
    const { next, loss } = decided;
    if (hasRunOutOfEpochs(next)) return undefined;
    outcomes.push({ needed: next !== state, leader: next.leader as number, ...(loss && { loss }) });
    if (dryRun || next === state) continue;
    draft.putPartition(name, partition, next);
    const fields = { topic: name, partition, leader: next.leader, leaderEpoch: next.leader_epoch, ...loss };
    if (loss) draft.note('warn', fields, 'an operator forced an unclean election; records may be lost');
    else draft.note('info', fields, 'elected a leader on request');
  }
  return outcomes;
}

function checkExpected(
  decided: Decided | Failure,
  state: PartitionState,
  type: ElectionType,
  target: ElectionTarget,
): Decided | Failure {
  if ('code' in decided || decided.next === state) return decided;
  const { leader } = decided.next;
  if ((target.leader ?? leader) === leader) return decided;
  return { code: REFUSALS[type], message: `Broker ${leader} would lead, not broker ${target.leader}.` };
}

function decideInEpoch(
  state: PartitionState,
  views: ReplicaViews,
  type: ElectionType,
  target: ElectionTarget,
): Decided | Failure {
  const decided = decideElection(state, views, type);
  // A delayed request must not give up records in a later outage.
  if (!('code' in decided) && decided.loss && target.leaderEpoch !== state.leader_epoch)
    return { code: REFUSALS[type], message: 'Its leader changed while the request was on its way.' };
  return decided;
}

function decideUnrestored(
  state: PartitionState,
  views: ReplicaViews,
  type: ElectionType,
  { unrestored }: ElectionTarget,
  { generation, reported }: Electorate,
): Decided | Failure {
  // A partition that can be restored without loss is about to be.
  const isStuck = type === 'unclean' && !recoverPartition(state, { generation, reported, views });
  const carried = isStuck && recoverPartition(state, { generation, reported, views }, true);
  if (carried && unrestored?.generationId === generation.id)
    return electUnrestored(carried, views, unrestored.logEnds);
  return {
    code: REFUSALS[type],
    message: `The metadata store lost its state, and too few of brokers ${state.replicas.join(', ')} have reported theirs. Start them, with empty disks if need be.`,
  };
}
