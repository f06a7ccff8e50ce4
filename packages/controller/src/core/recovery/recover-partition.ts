import {
  brokersOf,
  type ClusterImage,
  EPOCHS_PER_STORE_GENERATION,
  type PartitionState,
  type Quorum,
} from '@highwater/metadata';
import { completeReplicas } from '../partition-state.ts';
import { type ClusterView, directoryOf, type ReplicaViews } from '../views.ts';
import { holdsForMost } from './broker-quorum.ts';
import { recoveryQuorum } from './partition-quorum.ts';

/**
 * Carries a state from an earlier store generation into the current one. Returns undefined until enough replicas have
 * reported for the state to be the last under which anything was committed.
 *
 * A replica that is not on its log directory may have committed records under a later state that no report shows.
 * Such replicas count only where that can be ruled out, or if the caller `acceptsLoss`, which marks the result as
 * unclean. See docs/internals/metadata-recovery.md.
 */
export function recoverPartition(
  state: PartitionState,
  views: ReplicaViews,
  { storeGeneration, reported, recentlyStarted }: ClusterView,
  acceptsLoss = false,
): PartitionState | undefined {
  // Replicas on new disks may have forgotten that the partition moved away. Half of the brokers saved the move's
  // target, so a settled store generation knows it, and the target's brokers must report too.
  const knowsOfMoves = storeGeneration.settled && brokersOf(state).every((id) => reported.has(id));
  const leader = state.leader === null ? undefined : views(state.leader);
  const leaderKeptRunning =
    leader?.liveness === 'alive' && leader.status.identity.incarnation === state.leader_incarnation;
  const electable = [...completeReplicas(state), ...(state.suspended ?? [])];

  const judge = (quorum: Quorum): 'safe' | 'unsafe' | 'too early' => {
    const { replicas, min_isr } = quorum;
    // A broker on a new disk has forgotten what it knew, so its report proves nothing.
    const absent = replicas.filter(
      (id) =>
        reported.get(id) !== (directoryOf(state, id) ?? directoryOf(quorum, id)) ||
        state.changing_directory?.includes(id),
    );
    const haveAllReported = replicas.every((id) => reported.has(id));
    if (!haveAllReported && replicas.every((id) => absent.includes(id) || recentlyStarted?.has(id)))
      return 'too early';
    if (replicas.length - absent.length >= recoveryQuorum(replicas.length, min_isr)) return 'safe';
    if (!knowsOfMoves || !haveAllReported) return 'too early';
    // The leader never stopped, so it knows every state under which it led. The absent replicas could have committed
    // without it only if they met the minimum among themselves, and one of them could be elected.
    const couldGoOn = absent.length >= min_isr && absent.some((id) => electable.includes(id));
    return leaderKeptRunning && !couldGoOn ? 'safe' : 'unsafe';
  };
  const verdicts = [judge(state), ...(state.joint ? [judge(state.joint)] : [])];
  if (verdicts.includes('too early')) return undefined;
  const generation = storeGeneration.number;
  const next = { ...state, generation, leader_epoch: generation * EPOCHS_PER_STORE_GENERATION };
  if (!verdicts.includes('unsafe')) return next;
  return acceptsLoss ? { ...next, unclean_epoch: next.leader_epoch } : undefined;
}

/**
 * Returns the brokers that are away from a log directory that an unrecovered partition names, if they are at least
 * half of all brokers. Those directories may then hold topics that no report shows, so nothing may be changed.
 */
export function findMissingHalf(image: ClusterImage, storeGeneration: number): number[] | undefined {
  if (storeGeneration === 0) return undefined;
  const missing = new Set<number>();
  for (const topic of image.topics.values()) {
    for (const [, state] of image.partitionsOf(topic)) {
      if (state.generation === storeGeneration) continue;
      for (const id of state.replicas) if (image.isOnNewDisk(state, id)) missing.add(id);
    }
  }
  return missing.size > 0 && !holdsForMost(image, (id) => !missing.has(id))
    ? [...missing].sort((a, b) => a - b)
    : undefined;
}

/** Whether the leader epoch has passed the range that belongs to the state's store generation. */
export function hasRunOutOfEpochs(state: PartitionState): boolean {
  return state.leader_epoch >= (state.generation + 1) * EPOCHS_PER_STORE_GENERATION;
}
