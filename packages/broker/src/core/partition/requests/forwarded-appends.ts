import { HighwaterError, isBatchIntact } from '@highwater/protocol';
import type { AppendOutcome, AppendRequest, AppendTarget } from '@highwater/rpc';
import type { Clock } from '@highwater/runtime';
import type { ReplicaManager } from '../replica-manager.ts';
import { MAY_BE_REPLACED, mayRefuseSequence, refuse, storeBatch } from './append.ts';
import { isDecided, isPaced, whyNotCommitted } from './delayed-produce.ts';

const MAX_REMEMBERED_CALLS = 10_000;

/**
 * Stores a batch that the HTTP front or the coordinator has made, and waits as its acks ask. A batch that is in sequence
 * is in the log before the first `await`, so batches are stored in the order of the calls.
 */
export async function appendForwarded(
  replicas: ReplicaManager,
  { key, leaderEpoch, awaitCommit, expectedOffset, transactionNumber }: AppendTarget,
  batch: Buffer,
  waitMs: number,
  wallMs: number,
): Promise<AppendOutcome> {
  // The fields are named, since spreading an object into a larger one is many times slower.
  const options = { awaitCommit, expectedOffset, transactionNumber, wallMs };
  const replica = replicas.get(key);
  const leadership = replica?.leadership;
  if (replica && !replica.storage.log) replica.onFirstWrite();
  if (!replica || leadership?.state.leader_epoch !== leaderEpoch)
    return refuse('NOT_LEADER_OR_FOLLOWER', 'The partition is changing leaders.');
  if (!isBatchIntact(batch)) return refuse('CORRUPT_MESSAGE', 'The record batch fails its checksum.');
  let appended = storeBatch(replica, leadership, batch, options);
  if ('code' in appended && appended.code === 'OUT_OF_ORDER_SEQUENCE_NUMBER') {
    if (!(await mayRefuseSequence(leadership, awaitCommit)) || leadership.ended) return MAY_BE_REPLACED;
    // The missing batch, and a copy of this one, may have come meanwhile.
    appended = storeBatch(replica, leadership, batch, options);
  }
  if ('code' in appended) return appended;
  const { baseOffset } = appended;
  if (!awaitCommit) {
    if (!isPaced(leadership, appended))
      await leadership.changed.until(() => isPaced(leadership, appended), waitMs);
    return { baseOffset };
  }
  await leadership.changed.until(() => isDecided(leadership, appended), waitMs);
  return whyNotCommitted(leadership, appended) ?? { baseOffset };
}

/**
 * Answers the `Append` calls of other services. A proxy may deliver a call twice, so the copy of a call in which a
 * batch was refused must store nothing.
 */
export class ForwardedAppends {
  readonly #replicas: ReplicaManager;
  readonly #clock: Clock;
  /** The ids of the calls that are in progress or had a batch refused, oldest first. */
  readonly #callIds = new Set<string>();

  constructor(replicas: ReplicaManager, clock: Clock) {
    this.#replicas = replicas;
    this.#clock = clock;
  }

  async handle({ targets, batches, waitMs, callId }: AppendRequest): Promise<{ outcomes: AppendOutcome[] }> {
    if (callId !== undefined) this.#begin(callId);
    const wallMs = this.#clock.wallMs();
    const outcomes = await Promise.all(
      targets.map((target, index) =>
        appendForwarded(this.#replicas, target, batches[index] as Buffer, waitMs, wallMs),
      ),
    );
    if (callId !== undefined && outcomes.every((outcome) => 'baseOffset' in outcome || outcome.maybeStored))
      this.#callIds.delete(callId);
    return { outcomes };
  }

  #begin(callId: string): void {
    if (this.#callIds.has(callId)) throw new HighwaterError('NETWORK_EXCEPTION', 'The call arrived twice.');
    this.#callIds.add(callId);
    if (this.#callIds.size > MAX_REMEMBERED_CALLS)
      this.#callIds.delete(this.#callIds.values().next().value as string);
  }
}
