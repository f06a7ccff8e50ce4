import type { PartitionState } from '@highwater/metadata';
import type { ElectionType, Failure, PossibleLoss } from '@highwater/protocol';
import {
  type ElectionOutcome,
  type ElectionTarget,
  type ElectLeadersRequest,
  partitionKey,
} from '@highwater/rpc';
import { completeReplicas } from '../partition-state.ts';
import { hasRunOutOfEpochs, recoverPartition } from '../recovery/recover-partition.ts';
import type { StoreTransaction } from '../store-transaction.ts';
import { type ClusterView, isOnItsDirectory, isUsable, type ReplicaViews, replicaViews } from '../views.ts';
import { reviewCompleteReplicas } from './complete-replicas.ts';
import { electLeader, highestFirst, withUncleanLeader } from './elect-leader.ts';

const REFUSALS = {
  preferred: 'PREFERRED_LEADER_NOT_AVAILABLE',
  unclean: 'ELIGIBLE_LEADERS_NOT_AVAILABLE',
} as const;

interface Decided {
  /** The unchanged state object if no election is needed. */
  readonly next: PartitionState;
  readonly loss?: PossibleLoss;
}

/**
 * Holds the elections that an operator asks for, as Kafka's ElectLeaders does (KIP-460). Returns an outcome for each
 * target, or undefined if a partition has used up the store generation's leader epochs.
 */
export function holdElections(
  cluster: ClusterView,
  { type, targets, dryRun }: ElectLeadersRequest,
  txn: StoreTransaction,
): ElectionOutcome[] | undefined {
  const outcomes: ElectionOutcome[] = [];
  for (const target of targets) {
    const { name, id, partition } = target;
    const topic = cluster.image.topics.get(name);
    const state = topic?.id === id ? cluster.image.partition(topic, partition) : undefined;
    if (!state) {
      outcomes.push({ code: 'UNKNOWN_TOPIC_OR_PARTITION', message: 'It does not exist.' });
      continue;
    }
    const decided = decideElection(cluster, state, type, target);
    if ('code' in decided) {
      outcomes.push(decided);
      continue;
    }
    const { next, loss } = decided;
    if (hasRunOutOfEpochs(next)) return undefined;
    outcomes.push({ needed: next !== state, leader: next.leader as number, ...(loss && { loss }) });
    if (dryRun || next === state) continue;
    txn.putPartition(name, partition, next);
    const fields = { topic: name, partition, leader: next.leader, leaderEpoch: next.leader_epoch, ...loss };
    if (loss) txn.log('warn', fields, 'an operator forced an unclean election; records may be lost');
    else txn.log('info', fields, 'elected a leader on request');
  }
  return outcomes;
}

function decideElection(
  cluster: ClusterView,
  state: PartitionState,
  type: ElectionType,
  target: ElectionTarget,
): Decided | Failure {
  const refuse = (message: string): Failure => ({ code: REFUSALS[type], message });
  const views = replicaViews(cluster.brokers, partitionKey(target.id, target.partition));
  const isRecovered = state.generation === cluster.storeGeneration.number;
  let decided: Decided | Failure | undefined;
  if (isRecovered)
    decided = type === 'preferred' ? electPreferred(state, views) : electAnySurvivor(state, views);
  else if (type === 'unclean') decided = electUnrecovered(cluster, state, views, target);
  if (!decided) {
    return refuse(
      `The metadata store lost its state, and too few of brokers ${state.replicas.join(', ')} have reported theirs. Start them, with empty disks if need be.`,
    );
  }
  if ('code' in decided || decided.next === state) return decided;

  // A delayed request must not give up records in a later outage than the one that the operator saw.
  if (isRecovered && decided.loss && target.leaderEpoch !== state.leader_epoch)
    return refuse('Its leader changed while the request was on its way.');
  const { leader } = decided.next;
  if ((target.leader ?? leader) === leader) return decided;
  return refuse(`Broker ${leader} would lead, not broker ${target.leader}.`);
}

function electPreferred(state: PartitionState, views: ReplicaViews): Decided | Failure {
  const preferred = state.replicas[0] as number;
  if (state.leader === preferred) return { next: state };
  const next = electLeader(state, views, { unclean: false, restorePreferred: true });
  if (next.leader === preferred && next.unclean_epoch === state.unclean_epoch) return { next };
  const cause = views(preferred).liveness === 'alive' ? 'is not in sync' : 'is down';
  return {
    code: 'PREFERRED_LEADER_NOT_AVAILABLE',
    message: `Its first replica, on broker ${preferred}, ${cause}.`,
  };
}

/**
 * Holds an unclean election. `LEADER_NOT_AVAILABLE` means that it is too early to tell, and the caller can ask again.
 */
function electAnySurvivor(state: PartitionState, views: ReplicaViews): Decided | Failure {
  if (state.leader !== null) return { next: state };
  if (state.replicas.map(views).every((view) => view.liveness !== 'unknown' && !isUsable(view))) {
    return {
      code: 'ELIGIBLE_LEADERS_NOT_AVAILABLE',
      message: `No replica is running with a usable log. Start broker ${state.replicas.join(' or ')}.`,
    };
  }
  const next = electLeader(state, views, { unclean: true, restorePreferred: false });
  if (next.leader === null)
    return { code: 'LEADER_NOT_AVAILABLE', message: 'Its replicas have not all said where their logs end.' };
  const chosen = views(next.leader);
  const logEnd = isUsable(chosen) ? chosen.trouble?.logEnd : undefined;
  if (next.unclean_epoch === state.unclean_epoch || !logEnd) return { next };
  const awaited = [...completeReplicas(state), ...(state.suspended ?? [])];
  const abandoned = absentAmong(awaited.length > 0 ? awaited : state.replicas, state, views);
  return { next, loss: { abandoned, fromOffset: logEnd.endOffset } };
}

/**
 * Holds an unclean election for a partition whose recovery waits for log directories that are gone. Returns undefined
 * if the partition needs no such election, or if too few replicas have reported.
 *
 * `stored` is the latest state that is known. A replica that is complete under it may have missed later records, but
 * is still the best choice.
 */
function electUnrecovered(
  cluster: ClusterView,
  stored: PartitionState,
  views: ReplicaViews,
  { unrestored }: ElectionTarget,
): Decided | Failure | undefined {
  // A partition that can be recovered without loss is about to be, and needs no election.
  if (recoverPartition(stored, views, cluster)) return undefined;
  const state = recoverPartition(stored, views, cluster, true);
  if (!state || unrestored?.generationId !== cluster.storeGeneration.id) return undefined;

  const complete = completeReplicas(reviewCompleteReplicas(state, views));
  const ranked = unrestored.logEnds
    .filter(({ broker }) => state.replicas.includes(broker))
    .sort(highestFirst);
  const best = ranked.find(({ broker }) => complete.includes(broker)) ?? ranked[0];
  const leader = best && views(best.broker);
  if (!leader || !isUsable(leader))
    return { code: 'ELIGIBLE_LEADERS_NOT_AVAILABLE', message: 'No replica is running with a usable log.' };
  const loss = { abandoned: absentAmong(state.replicas, state, views), fromOffset: best.endOffset };
  return { next: withUncleanLeader(state, leader), loss };
}

/** Those of `brokers` that are down, have a storage fault, or run on another log directory. */
function absentAmong(brokers: readonly number[], state: PartitionState, views: ReplicaViews): number[] {
  const isPresent = (id: number): boolean => {
    const view = views(id);
    return isUsable(view) && isOnItsDirectory(state, view);
  };
  return brokers.filter((id) => !isPresent(id)).sort((a, b) => a - b);
}
