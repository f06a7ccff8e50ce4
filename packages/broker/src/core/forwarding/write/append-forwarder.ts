import type { PartitionState } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import { Append, type AppendOutcome, type AppendTarget, TransportError } from '@highwater/rpc';
import type { Timer } from '@highwater/runtime';
import type { PartitionId } from '@highwater/storage';
import { appendForwarded } from '../../partition/requests/forwarded-appends.ts';
import type { ClusterContext } from '../context.ts';
import { ELECTING } from '../router.ts';

/**
 * The wait is short, since all partitions in one call wait for the slowest. A batch that needs longer is sent
 * again.
 */
const COMMIT_WAIT_MS = 1000;
const REPLY_TIMEOUT_MS = 5000;
/** The longest that batches are held back while every tick of the event loop brings another write. */
const MAX_GATHER_MS = 5;
/** A call with this many batches is wide: its cost is mostly that of their number. */
const WIDE_CALL_BATCHES = 16;
/** The longest that a wide call holds back the senders' next batches. */
const MAX_HOLD_MS = 50;
const MAX_CALL_BYTES = 4 * 1024 * 1024;

const LEADER_CHANGED: AppendOutcome = { ...ELECTING, maybeStored: true };

/** The partition that a batch goes to, and what its leader is asked to do with it. */
export interface Destination {
  readonly id: PartitionId;
  readonly target: Pick<AppendTarget, 'key' | 'awaitCommit' | 'transactionNumber' | 'expectedOffset'>;
}

/** One attempt to store a batch. Only the first call of `settle` counts. */
interface Attempt {
  readonly id: PartitionId;
  readonly target: AppendTarget;
  readonly batch: Buffer;
  readonly settle: (outcome: AppendOutcome) => void;
  readonly reject: (error: unknown) => void;
}

/** The batches that go to one leader together, in one call. */
interface LeaderCall {
  readonly leader: number;
  readonly attempts: Attempt[];
  sizeBytes: number;
}

/**
 * Takes batches to their leaders, with one call for each leader. Every replica pays for each batch, however small,
 * so the calls leave only once a tick of the event loop has brought no new write. An idle broker waits for no timer.
 * While wide calls are in flight, the partitions' senders wait for all of them. The senders would otherwise fall
 * out of step, and send thin batches.
 */
export class AppendForwarder {
  readonly #context: ClusterContext;
  /** The calls that more batches may still join, by leader. */
  readonly #open = new Map<number, LeaderCall>();
  readonly #unanswered = new Set<LeaderCall>();
  /** The wide calls in flight that hold senders back, each with the timer that ends its hold. */
  readonly #holds = new Map<LeaderCall, Timer>();
  readonly #heldSenders: (() => void)[] = [];
  #unsent: LeaderCall[] = [];
  #senders: (() => void)[] = [];
  #isDue = false;
  #hasNewWrite = false;
  #callCount = 0;

  constructor(context: ClusterContext) {
    this.#context = context;
    context.metadata.listen(() => this.#giveUpOnOldLeaders());
  }

  /** Holds the next calls back for a tick, in case more writes follow this one. */
  noteWrite(): void {
    this.#hasNewWrite = true;
  }

  /** Calls `sender` just before the next calls leave, so that its batch can hold the latest writes. */
  beforeSending({ target }: Destination, sender: () => void): void {
    if (target.awaitCommit && this.#holds.size > 0) this.#heldSenders.push(sender);
    else {
      this.#senders.push(sender);
      this.#flushSoon();
    }
  }

  /** `state` must have a leader. A batch sent `alone` may be slow, and so must not hold up others. */
  send(
    { id, target: { key, awaitCommit, transactionNumber, expectedOffset } }: Destination,
    state: PartitionState,
    batch: Buffer,
    alone: boolean,
  ): Promise<AppendOutcome> {
    const leader = state.leader as number;
    const target = { key, leaderEpoch: state.leader_epoch, awaitCommit, transactionNumber, expectedOffset };
    const isShared = !alone && awaitCommit;
    const call = (isShared && this.#open.get(leader)) || this.#startCall(leader, isShared);
    call.sizeBytes += batch.length;
    if (isShared && call.sizeBytes >= MAX_CALL_BYTES) this.#open.delete(leader);
    return new Promise((settle, reject) => call.attempts.push({ id, target, batch, settle, reject }));
  }

  #startCall(leader: number, isShared: boolean): LeaderCall {
    const call: LeaderCall = { leader, attempts: [], sizeBytes: 0 };
    if (isShared) this.#open.set(leader, call);
    this.#unsent.push(call);
    this.#unanswered.add(call);
    this.#flushSoon();
    return call;
  }

  #flushSoon(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    const { clock } = this.#context;
    const deadlineMs = clock.monotonicMs() + MAX_GATHER_MS;
    const flushIfQuiet = (): void => {
      const isQuiet = !this.#hasNewWrite;
      this.#hasNewWrite = false;
      if (isQuiet || clock.monotonicMs() >= deadlineMs) this.#flush();
      else clock.defer(flushIfQuiet);
    };
    clock.defer(flushIfQuiet);
  }

  #flush(): void {
    const senders = this.#senders;
    this.#senders = [];
    for (const sender of senders) sender();
    const calls = this.#unsent;
    this.#unsent = [];
    this.#open.clear();
    this.#isDue = false;
    if (this.#senders.length > 0) this.#flushSoon();

    const { brokerId, clock } = this.#context;
    for (const call of calls) {
      if (call.attempts.length >= WIDE_CALL_BATCHES)
        this.#holds.set(
          call,
          clock.after(MAX_HOLD_MS, () => this.#endHold(call)),
        );
    }
    // The calls leave first, so that the other leaders store their batches while this one stores its own.
    for (const call of calls) if (call.leader !== brokerId) void this.#post(call);
    for (const call of calls) if (call.leader === brokerId) this.#appendHere(call);
  }

  #appendHere(call: LeaderCall): void {
    const wallMs = this.#context.clock.wallMs();
    let unanswered = call.attempts.length;
    const countOut = (): void => {
      if (--unanswered === 0) this.#noteAnswered(call);
    };
    for (const { target, batch, settle, reject } of call.attempts)
      appendForwarded(this.#context.replicas, target, batch, COMMIT_WAIT_MS, wallMs)
        .then(settle, reject)
        .then(countOut);
  }

  async #post(call: LeaderCall): Promise<void> {
    const { leader, attempts } = call;
    const request = {
      targets: attempts.map(({ target }) => target),
      batches: attempts.map(({ batch }) => batch),
      waitMs: COMMIT_WAIT_MS,
      callId: `${this.#context.incarnation}.${++this.#callCount}`,
    };
    try {
      const { outcomes } = await this.#context.router.call(leader, Append, request, {
        timeoutMs: COMMIT_WAIT_MS + REPLY_TIMEOUT_MS,
      });
      for (const [index, { settle }] of attempts.entries()) settle(outcomes[index] as AppendOutcome);
    } catch (error) {
      const wasRefused = error instanceof TransportError && error.fault === 'refused';
      const cause = error instanceof HighwaterError ? error.message : String(error);
      const message = `Broker ${leader}, the leader, did not answer: ${cause}`;
      for (const { settle } of attempts)
        settle({ code: 'NETWORK_EXCEPTION', message, maybeStored: !wasRefused });
    }
    this.#noteAnswered(call);
  }

  #noteAnswered(call: LeaderCall): void {
    this.#unanswered.delete(call);
    this.#endHold(call);
  }

  #endHold(call: LeaderCall): void {
    this.#holds.get(call)?.cancel();
    if (!this.#holds.delete(call) || this.#holds.size > 0 || this.#heldSenders.length === 0) return;
    this.#senders = this.#senders.concat(this.#heldSenders.splice(0));
    this.#flushSoon();
  }

  /**
   * Fails the attempts whose leader has changed, since a leader that was replaced because it froze would never
   * answer.
   */
  #giveUpOnOldLeaders(): void {
    for (const { attempts } of this.#unanswered) {
      for (const { id, target, settle } of attempts)
        if (this.#context.router.stateOf(id)?.leader_epoch !== target.leaderEpoch) settle(LEADER_CHANGED);
    }
  }
}
