import { HighwaterError } from '@highwater/protocol';
import type { AppendOutcome, AppendRequest, AppendTarget } from '@highwater/rpc';
import type { Clock } from '@highwater/runtime';
import type { ReplicaManager } from '../replica-manager.ts';
import { appendToLeader } from './append.ts';

const MAX_REMEMBERED_CALLS = 10_000;

export function appendForwarded(
  replicas: ReplicaManager,
  { key, leaderEpoch, awaitCommit, expectedOffset, transactionNumber }: AppendTarget,
  batch: Buffer,
  waitMs: number,
  wallMs: number,
): Promise<AppendOutcome> {
  // The fields are named, since spreading an object into a larger one is many times slower.
  const options = { leaderEpoch, awaitCommit, expectedOffset, transactionNumber, waitMs, wallMs };
  return appendToLeader(replicas.get(key), batch, options);
}

/** Stores the batches that other services pass on. A proxy may deliver a call twice, and a refusal must stand. */
export class ForwardedAppends {
  readonly #replicas: ReplicaManager;
  readonly #clock: Clock;
  /** The calls that are in progress or had a batch refused, oldest first. */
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
