import { brokersOf, type ClusterImage, type PartitionState } from '@highwater/metadata';
import type { LocalMetadata } from '../membership/local-metadata.ts';

/** The brokers that a partition waits for, and why. */
export interface Outage {
  readonly waitingFor: number[];
  readonly reason: string;
}

const GIVE_UP = 'If it is gone for good, highwater leader-election can go on without it.';

/** Explains why a partition has no leader. */
export function describeOffline(image: ClusterImage, state: PartitionState): Outage {
  const { fault, suspended = [] } = state;
  const complete = [...state.isr, ...state.eligible];
  const down = complete.filter((id) => !image.isLive(id));
  const outage = (waitingFor: number[], wait: string): Outage => ({
    waitingFor,
    reason: fault === undefined ? wait : `${fault} ${wait}`,
  });
  if (complete.length > 0) {
    // With a fault, the complete replicas that are running are not enough.
    const awaited = fault !== undefined && down.length > 0 ? down : complete;
    return outage(
      awaited,
      `It waits for broker ${awaited.join(' or ')}, as no other is sure to hold every record.`,
    );
  }
  if (fault !== undefined) {
    const awaited = suspended.toSorted((a, b) => a - b);
    return awaited.length > 0
      ? outage(awaited, `It waits for broker ${awaited.join(' or ')} to come back with its log. ${GIVE_UP}`)
      : outage([], 'It waits for an unclean election with highwater leader-election.');
  }
  const absent = state.replicas.filter((id) => !image.isLive(id));
  if (absent.length === 0) return outage([], 'Its replicas are comparing logs.');
  return outage(
    absent,
    `No replica is sure to hold every record, so it waits for broker ${absent.join(' and ')} to compare logs.`,
  );
}

/** Explains a partition that needs a new leader or ISR, which a new store generation cannot give it until more replicas report. */
export function describeUnrestored(
  { image, promise, header }: LocalMetadata,
  state: PartitionState,
): Outage | undefined {
  if (state.generation === promise?.number || header.generation?.id !== promise?.id) return undefined;
  const isPresent = (id: number): boolean => image.isLive(id) && !image.isOnNewDisk(state, id);
  const hasLiveLeader = image.brokers.get(state.leader ?? -1)?.incarnation === state.leader_incarnation;
  const elsewhere = state.replicas.filter(
    (id) => image.isOnNewDisk(state, id) || state.changing_directory?.includes(id),
  );
  const awaitsRefill = state.isr.length < state.min_isr && elsewhere.length >= state.min_isr;
  if (hasLiveLeader && state.isr.every(isPresent) && !awaitsRefill) return undefined;

  const down = (ids: Iterable<number>): number[] => [...new Set(ids)].filter((id) => !image.isLive(id));
  let waitingFor = down([...state.replicas, ...(state.joint?.replicas ?? [])]);
  // A replica on a new disk cannot say whether the partition has moved.
  if (waitingFor.length === 0 && elsewhere.length > 0)
    waitingFor = down(header.generation?.settled ? brokersOf(state) : image.brokers.keys());
  const cause = 'The metadata store may have lost changes, so it waits for broker';
  if (waitingFor.length > 0)
    return { waitingFor, reason: `${cause} ${waitingFor.join(' or ')}, which may know of them.` };
  // The replicas on their own directories are enough to restore the partition.
  if (elsewhere.length < Math.min(state.min_isr, state.replicas.length / 2)) return undefined;
  const directories = elsewhere.map(
    (id) => `${state.directories[state.replicas.indexOf(id)]} of broker ${id}`,
  );
  return {
    waitingFor: elsewhere,
    reason: `${cause} ${elsewhere.join(' or ')} to come back on its own log directory, which may know of them (${directories.join(', ')}). ${GIVE_UP}`,
  };
}
