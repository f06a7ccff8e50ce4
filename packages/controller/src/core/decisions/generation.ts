import {
  type BrokerLease,
  brokersOf,
  type ClusterImage,
  EPOCHS_PER_STORE_GENERATION,
  type PartitionState,
  type Quorum,
  type StoreGenerationRecord,
  type StorePosition,
} from '@highwater/metadata';
import { holdsForMost } from './broker-quorum.ts';
import { recoveryQuorum } from './quorum.ts';
import { directoryOf, type ReplicaViews } from './replica-view.ts';

/** Whether the store still holds the whole history that its generation and the brokers know of. */
export function isContinuous(
  generation: StoreGenerationRecord,
  position: StorePosition,
  leases: readonly BrokerLease[],
): boolean {
  if (generation.instance !== position.instance) return false;
  return leases.every(({ promise, revision }) => {
    if (promise === null || promise.number < generation.number) return true;
    return promise.id === generation.id && revision <= position.revision;
  });
}

export function nextGenerationNumber(
  generation: StoreGenerationRecord | undefined,
  leases: readonly BrokerLease[],
): number {
  return Math.max(generation?.number ?? -1, ...leases.map(({ promise }) => promise?.number ?? -1)) + 1;
}

export interface Recovery {
  readonly generation: Pick<StoreGenerationRecord, 'number' | 'settled'>;
  /** The directory ids of the brokers that have promised to this generation, and whose reports are merged. */
  readonly reported: ReadonlyMap<number, string>;
  /** Those of them whose word alone is not enough yet, as the other replicas may be about to report. */
  readonly recentlyStarted?: ReadonlySet<number>;
  readonly views: ReplicaViews;
}

/**
 * Carries a state of an earlier generation into this one, once enough replicas have reported.
 *
 * Replicas that are not on their directories may have committed records under a later state that no report shows.
 * They count only where that can be ruled out, or if the caller `acceptsLoss`, which marks the result as unclean.
 */
export function recoverPartition(
  state: PartitionState,
  { generation: { number: generation, settled }, reported, recentlyStarted, views }: Recovery,
  acceptsLoss = false,
): PartitionState | undefined {
  // Replicas on new disks may have forgotten that it moved away. Half of the brokers know where it was sent.
  const knowsOfMoves = settled && brokersOf(state).every((id) => reported.has(id));
  const leader = state.leader === null ? undefined : views(state.leader);
  const leaderRanOn =
    leader?.liveness === 'alive' && leader.status.identity.incarnation === state.leader_incarnation;
  const claims = [...state.isr, ...state.eligible, ...(state.suspended ?? [])];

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
    // To go on without a leader that never stopped, they needed the minimum among them, and one that could be elected.
    const couldGoOn = absent.length >= min_isr && absent.some((id) => claims.includes(id));
    return leaderRanOn && !couldGoOn ? 'safe' : 'unsafe';
  };
  const verdicts = [judge(state), ...(state.joint ? [judge(state.joint)] : [])];
  if (verdicts.includes('too early')) return undefined;
  const next = { ...state, generation, leader_epoch: generation * EPOCHS_PER_STORE_GENERATION };
  if (!verdicts.includes('unsafe')) return next;
  return acceptsLoss ? { ...next, unclean_epoch: next.leader_epoch } : undefined;
}

/**
 * The brokers that are not on the directory that an unrestored partition names for them, if they are at least half.
 * Those directories may then hold topics that nothing else knows of.
 */
export function findMissingHalf(image: ClusterImage, generation: number): number[] | undefined {
  if (generation === 0) return undefined;
  const missing = new Set<number>();
  for (const topic of image.topics.values()) {
    for (const [, state] of image.partitionsOf(topic)) {
      if (state.generation === generation) continue;
      for (const id of state.replicas) if (image.isOnNewDisk(state, id)) missing.add(id);
    }
  }
  return missing.size > 0 && !holdsForMost(image, (id) => !missing.has(id))
    ? [...missing].sort((a, b) => a - b)
    : undefined;
}

export function hasRunOutOfEpochs(state: PartitionState): boolean {
  return state.leader_epoch >= (state.generation + 1) * EPOCHS_PER_STORE_GENERATION;
}
