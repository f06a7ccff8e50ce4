import { HighwaterError } from '@highwater/protocol';
import { Append, type AppendOutcome, type AppendTarget, TransportError } from '@highwater/service';
import type { BrokerContext } from '../../context.ts';
import { appendToLeader } from '../../leader/append.ts';
import type { ReplicaManager } from '../../replication/replica-manager.ts';
import type { Router } from '../router.ts';

/** Short, since the partitions in one call wait for the slowest. A batch that needs longer is sent again. */
const COMMIT_WAIT_MS = 1000;
const REPLY_TIMEOUT_MS = 5000;
const MAX_CALL_BYTES = 4 * 1024 * 1024;

interface Parcel {
  readonly targets: AppendTarget[];
  readonly batches: Buffer[];
  readonly settlers: ((outcome: AppendOutcome) => void)[];
  sizeBytes: number;
}

/** Takes batches to their leaders. Those for one leader in one turn share a call. */
export class AppendForwarder {
  readonly #context: BrokerContext;
  readonly #router: Router;
  readonly #replicas: ReplicaManager;
  readonly #open = new Map<number, Parcel>();
  #callCount = 0;

  constructor(context: BrokerContext, router: Router, replicas: ReplicaManager) {
    this.#context = context;
    this.#router = router;
    this.#replicas = replicas;
  }

  /** A batch sent `alone` may be slow, and so must not hold up others. */
  send(leader: number, target: AppendTarget, batch: Buffer, alone: boolean): Promise<AppendOutcome> {
    if (leader === this.#context.brokerId) {
      const options = {
        ...target,
        wallMs: this.#context.clock.wallMs(),
        waitMs: COMMIT_WAIT_MS,
      };
      return appendToLeader(this.#replicas.get(target.key), batch, options);
    }
    const isShared = !alone && target.awaitCommit;
    const parcel = (isShared && this.#open.get(leader)) || this.#startParcel(leader, isShared);
    parcel.targets.push(target);
    parcel.batches.push(batch);
    parcel.sizeBytes += batch.length;
    if (parcel.sizeBytes >= MAX_CALL_BYTES) this.#close(leader, parcel);
    return new Promise((resolve) => parcel.settlers.push(resolve));
  }

  #startParcel(leader: number, isShared: boolean): Parcel {
    const parcel: Parcel = { targets: [], batches: [], settlers: [], sizeBytes: 0 };
    if (isShared) this.#open.set(leader, parcel);
    this.#context.clock.defer(() => {
      this.#close(leader, parcel);
      void this.#post(leader, parcel);
    });
    return parcel;
  }

  #close(leader: number, parcel: Parcel): void {
    if (this.#open.get(leader) === parcel) this.#open.delete(leader);
  }

  async #post(leader: number, { targets, batches, settlers }: Parcel): Promise<void> {
    const callId = `${this.#context.incarnation}.${++this.#callCount}`;
    const request = { targets, batches, waitMs: COMMIT_WAIT_MS, callId };
    try {
      const { outcomes } = await this.#router.call(leader, Append, request, {
        timeoutMs: COMMIT_WAIT_MS + REPLY_TIMEOUT_MS,
      });
      for (const [index, settle] of settlers.entries()) settle(outcomes[index] as AppendOutcome);
    } catch (error) {
      const wasRefused = error instanceof TransportError && error.fault === 'refused';
      const cause = error instanceof HighwaterError ? error.message : String(error);
      const message = `Broker ${leader}, the leader, did not answer: ${cause}`;
      for (const settle of settlers) settle({ code: 'NETWORK_EXCEPTION', message, maybeStored: !wasRefused });
    }
  }
}
