import type { ClusterImage, PartitionState } from '@highwater/metadata';
import type { ElectionType, Failure } from '@highwater/protocol';
import {
  type ElectionOutcome,
  type ElectionTarget,
  type ElectLeadersRequest,
  partitionKey,
} from '@highwater/service';
import { type BrokerViews, replicaViews } from './broker-monitor.ts';
import { hasRunOutOfEpochs } from './decisions/generation.ts';
import { type Decided, decideElection } from './decisions/requested-election.ts';
import type { Draft } from './draft.ts';

const REFUSALS = {
  preferred: 'PREFERRED_LEADER_NOT_AVAILABLE',
  unclean: 'ELIGIBLE_LEADERS_NOT_AVAILABLE',
} as const;

/** An outcome for each target, or undefined if one has used up this generation's leader epochs. */
export function holdElections(
  image: ClusterImage,
  brokers: BrokerViews,
  { type, targets, dryRun }: ElectLeadersRequest,
  draft: Draft,
): ElectionOutcome[] | undefined {
  const outcomes: ElectionOutcome[] = [];
  for (const target of targets) {
    const { name, id, partition } = target;
    const topic = image.topics.get(name);
    const state = topic?.id === id ? image.partition(topic, partition) : undefined;
    if (!state) {
      outcomes.push({ code: 'UNKNOWN_TOPIC_OR_PARTITION', message: 'It does not exist.' });
      continue;
    }
    const decided =
      state.generation === draft.stamp.generation
        ? decideAsExpected(state, brokers, type, target)
        : notRestored(state, type);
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

function decideAsExpected(
  state: PartitionState,
  brokers: BrokerViews,
  type: ElectionType,
  target: ElectionTarget,
): Decided | Failure {
  const decided = decideElection(
    state,
    replicaViews(brokers, partitionKey(target.id, target.partition)),
    type,
  );
  if ('code' in decided || decided.next === state) return decided;
  const { leader } = decided.next;
  if ((target.leader ?? leader) !== leader)
    return { code: REFUSALS[type], message: `Broker ${leader} would lead, not broker ${target.leader}.` };
  // A delayed request must not give up records in a later outage.
  if (decided.loss && target.leaderEpoch !== state.leader_epoch)
    return { code: REFUSALS[type], message: 'Its leader changed while the request was on its way.' };
  return decided;
}

function notRestored({ replicas }: PartitionState, type: ElectionType): Failure {
  return {
    code: REFUSALS[type],
    message: `The metadata store lost its state, and too few of brokers ${replicas.join(', ')} have reported theirs. Start them, with empty disks if need be.`,
  };
}
