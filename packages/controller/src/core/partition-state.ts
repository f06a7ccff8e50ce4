import type { PartitionState } from '@highwater/metadata';
import type { LiveReplica } from './views.ts';

/** The replicas that are sure to hold every committed record: the ISR and the eligible replicas (KIP-966's ELR). */
export function completeReplicas({ isr, eligible }: PartitionState): number[] {
  return [...isr, ...eligible];
}

/** Records the log directory that the replica's broker has now as the one that holds the replica. */
export function withDirectory(state: PartitionState, { status }: LiveReplica): PartitionState {
  const index = state.replicas.indexOf(status.identity.id);
  return { ...state, directories: state.directories.with(index, status.identity.directory_id) };
}

/**
 * Sets the ISR, and the lists that depend on it. Nothing is committed while the ISR is below the minimum, so replicas
 * that leave it then stay eligible, and suspended replicas stay suspended. Both lists are cleared once the ISR meets
 * the minimum, because records can then be committed without those replicas.
 */
export function withIsr(state: PartitionState, isr: readonly number[]): PartitionState {
  const isOut = (id: number): boolean => !isr.includes(id) && state.replicas.includes(id);
  const isBelowMinimum = isr.length < state.min_isr;
  return {
    ...state,
    isr,
    eligible: isBelowMinimum ? [...state.eligible, ...state.isr].filter(isOut) : [],
    suspended: isBelowMinimum ? unlessEmpty(state.suspended?.filter(isOut)) : undefined,
    changing_directory: unlessEmpty(state.changing_directory?.filter(isOut)),
  };
}

/** An optional list is left out of the stored state while it is empty. */
export function unlessEmpty(brokers: readonly number[] | undefined): readonly number[] | undefined {
  return brokers?.length ? brokers : undefined;
}
