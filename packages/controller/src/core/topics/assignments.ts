import type { ClusterImage } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';

/** Checks the replicas that a client chose for new partitions. */
export function checkAssignments(
  image: ClusterImage,
  assignments: readonly (readonly number[])[],
  partitionCount: number,
  replicationFactor: number,
): void {
  if (assignments.length !== partitionCount)
    throw refusal(`It lists ${assignments.length} partitions, and ${partitionCount} would be added.`);
  for (const replicas of assignments) {
    checkReplicas(image, replicas, { name: 'A partition', kept: [] });
    if (replicas.length !== replicationFactor)
      throw refusal(`A partition has ${replicas.length} replicas, and the others have ${replicationFactor}.`);
  }
}

/**
 * Checks one partition's replicas. A broker that is down is allowed. A drained broker is allowed only if it is in
 * `kept`.
 */
export function checkReplicas(
  image: ClusterImage,
  replicas: readonly number[],
  { name, kept }: { readonly name: string; readonly kept: readonly number[] },
): void {
  if (replicas.length === 0) throw refusal(`${name} has no replicas.`);
  const unregistered = replicas.find((id) => !image.brokers.has(id));
  if (unregistered !== undefined) throw refusal(`Broker ${unregistered} is not registered.`);
  if (new Set(replicas).size < replicas.length) throw refusal(`${name} names one broker twice.`);
  const drained = replicas.find((id) => image.brokerModeOf(id) !== 'active' && !kept.includes(id));
  if (drained !== undefined) throw refusal(`Broker ${drained} is drained, and takes no new replicas.`);
}

function refusal(cause: string): HighwaterError {
  return new HighwaterError('INVALID_REPLICA_ASSIGNMENT', `The replica assignment is not valid. ${cause}`);
}
