import {
  type BrokerLease,
  brokersOf,
  type ClusterImage,
  EPOCHS_PER_GENERATION,
  type GenerationRecord,
  type PartitionState,
  type Quorum,
  type StorePosition,
} from '@highwater/metadata';
import { holdsForMost } from './broker-quorum.ts';
import { recoveryQuorum } from './quorum.ts';
import { directoryOf } from './replica-view.ts';

/** Whether the store still holds the whole history that its generation and the brokers know of. */
export function isContinuous(
  generation: GenerationRecord,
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
  generation: GenerationRecord | undefined,
  leases: readonly BrokerLease[],
): number {
  return Math.max(generation?.number ?? -1, ...leases.map(({ promise }) => promise?.number ?? -1)) + 1;
}

/**
 * Carries a state of an earlier generation into this one, once enough replicas have promised and
 * their reports are merged. `reported` gives each such broker's directory id.
 *
 * Replicas that are not on their directories may have committed records under a later state that no report shows.
 * So they count only if the caller `acceptsLoss`, and otherwise the partition waits for the directories.
 */
export function recoverPartition(
  state: PartitionState,
  { number: generation, settled }: Pick<GenerationRecord, 'number' | 'settled'>,
  reported: ReadonlyMap<number, string>,
  acceptsLoss = false,
): PartitionState | undefined {
  // Replicas on new disks may have forgotten that it moved away. Half of the brokers know where it was sent.
  const knowsOfMoves = settled && brokersOf(state).every((id) => reported.has(id));
  const hasReported = (quorum: Quorum): boolean => {
    const { replicas, min_isr } = quorum;
    // A broker on a new disk has forgotten what it knew, so its report proves nothing.
    const witnesses = replicas.filter(
      (id) =>
        reported.get(id) === (directoryOf(state, id) ?? directoryOf(quorum, id)) &&
        !state.changing_directory?.includes(id),
    );
    if (witnesses.length >= recoveryQuorum(replicas.length, min_isr)) return true;
    return acceptsLoss && knowsOfMoves && replicas.every((id) => reported.has(id));
  };
  if (!hasReported(state) || (state.joint && !hasReported(state.joint))) return undefined;
  return { ...state, generation, leader_epoch: generation * EPOCHS_PER_GENERATION };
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
  return state.leader_epoch >= (state.generation + 1) * EPOCHS_PER_GENERATION;
}
