import { HighwaterError } from '@highwater/protocol';

/** Checks the replicas that a client chose for new partitions. A registered broker that is down will do. */
export function checkAssignments(
  brokers: ReadonlyMap<number, unknown>,
  assignments: readonly (readonly number[])[],
  partitionCount: number,
  replicationFactor: number,
): void {
  if (assignments.length !== partitionCount)
    throw refusal(`It lists ${assignments.length} partitions, and ${partitionCount} would be added.`);
  for (const replicas of assignments) {
    if (replicas.length === 0) throw refusal('A partition has no replicas.');
    const stranger = replicas.find((id) => !brokers.has(id));
    if (stranger !== undefined) throw refusal(`Broker ${stranger} is not registered.`);
    if (new Set(replicas).size < replicas.length) throw refusal('A partition names one broker twice.');
    if (replicas.length !== replicationFactor)
      throw refusal(`A partition has ${replicas.length} replicas, and the others have ${replicationFactor}.`);
  }
}

function refusal(cause: string): HighwaterError {
  return new HighwaterError('INVALID_REPLICA_ASSIGNMENT', `The replica assignment is not valid. ${cause}`);
}
