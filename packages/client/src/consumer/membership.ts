import {
  type AssignedPartition,
  HighwaterError,
  type OffsetGap,
  type PartitionOffset,
  type RefusedOffset,
  type UnavailablePartition,
} from '@highwater/protocol/portable';
import { platform } from '#platform';
import type { Connection } from '../connection.ts';
import { memberPath } from '../paths.ts';
import { randomId } from '../random.ts';
import { hasCode, retryFor, retryWithin } from '../retry.ts';
import { ACCEPT_BATCHES, decodeReply } from './batch-reply.ts';
import type { ConsumerSettings } from './settings.ts';
import type { GroupCommit } from './types.ts';
import type { WireRecord } from './wire-record.ts';

const MAX_HEARTBEAT_INTERVAL_MS = 3_000;
/** A join that is cut short may still take effect, and leave a member that nobody can end. */
const JOIN_GRACE_MS = 2_000;
const LEAVE_LIMIT_MS = 2_000;

export interface PollReply {
  records: WireRecord[];
  cursor: string;
  assignment: AssignedPartition[];
  rebalancing: boolean;
  commitPending?: boolean;
  skippedTo?: PartitionOffset[];
  gaps?: OffsetGap[];
  unavailable?: UnavailablePartition[];
}

/** A member's requests to its group, and the heartbeats that keep it there. */
export class Membership {
  readonly #connection: Connection;
  readonly #settings: ConsumerSettings;
  readonly #ref: { group: string; member: string };
  readonly #path: string;
  readonly #isNameShared: boolean;
  readonly #left = new AbortController();
  #cursor: string | undefined;
  #polledMs = 0;
  #poll: AbortController | undefined;
  #isWanted = false;
  #mustRejoin = false;
  #heartbeat: ReturnType<typeof setTimeout> | undefined;

  constructor(connection: Connection, settings: ConsumerSettings, group: string, member: string | undefined) {
    this.#connection = connection;
    this.#settings = settings;
    this.#ref = { group, member: member ?? `consumer-${randomId()}` };
    this.#path = memberPath(group, this.#ref.member);
    this.#isNameShared = member !== undefined;
  }

  get hasJoined(): boolean {
    return this.#cursor !== undefined;
  }

  get position(): GroupCommit | undefined {
    return this.#cursor === undefined || this.#mustRejoin
      ? undefined
      : { ...this.#ref, cursor: this.#cursor };
  }

  /** The group is rebalancing, or has dropped this member or soon would. */
  get mustPoll(): boolean {
    return (
      this.#isWanted || performance.now() - this.#polledMs > this.#settings.membership.maxPollIntervalMs / 2
    );
  }

  /** Whether the error means that the member is out, and may join again. */
  isExpiry(error: unknown): boolean {
    // Nobody else has a random name, so only a delayed join of its own can have fenced it.
    return (
      hasCode(error, 'UNKNOWN_MEMBER_ID') || (!this.#isNameShared && hasCode(error, 'FENCED_INSTANCE_ID'))
    );
  }

  /** The next poll joins afresh. */
  forget(): void {
    this.#mustRejoin = false;
    this.#cursor = undefined;
  }

  /** The next poll joins afresh, and the cursor serves only for leaving until then. */
  restart(): void {
    this.#mustRejoin = true;
  }

  async poll(fields: object, signal: AbortSignal): Promise<PollReply> {
    signal.throwIfAborted();
    if (this.#mustRejoin) await this.#giveUpCursor(signal);
    const reply = await this.#send(fields, this.#cursor === undefined ? 0 : this.#settings.maxWaitMs, signal);
    this.advance(reply, performance.now());
    this.#isWanted = false;
    if (!this.#heartbeat) this.#scheduleHeartbeat();
    return reply;
  }

  /** Reads past the cursor while its records are in hand. The member stays where it is until `advance`. */
  readAhead(fields: object, signal: AbortSignal): Promise<PollReply> {
    return this.#send({ ...fields, readAhead: true }, 0, signal);
  }

  advance({ cursor }: PollReply, polledMs: number): void {
    this.#cursor = cursor;
    this.#polledMs = polledMs;
  }

  async commit(
    offsets: readonly PartitionOffset[],
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<RefusedOffset[]> {
    if (this.#cursor === undefined) {
      throw new HighwaterError(
        'UNKNOWN_MEMBER_ID',
        'The consumer is not in its group now, so it cannot commit.',
      );
    }
    try {
      const { refused } = await this.#connection.send<{ refused: RefusedOffset[] }>({
        method: 'POST',
        path: `${this.#path}/commit`,
        body: { cursor: this.#cursor, offsets },
        field: 'refused',
        timeoutMs: Math.min(timeoutMs, this.#settings.membership.sessionTimeoutMs),
        signal,
      });
      return refused;
    } catch (error) {
      this.#noteRefusal(error);
      throw error;
    }
  }

  /** Gives up soon, since the group drops a silent member anyway. */
  async leave(): Promise<void> {
    this.#left.abort();
    clearTimeout(this.#heartbeat);
    if (this.#cursor === undefined) return;
    // The cursor spares whoever has taken the name over. It can be too long for a URL, so it goes only if need be.
    const query = this.#isNameShared ? `?commit=false&cursor=${encodeURIComponent(this.#cursor)}` : '';
    this.#cursor = undefined;
    await retryWithin(LEAVE_LIMIT_MS, (signal) =>
      this.#connection.send({ method: 'DELETE', path: this.#path + query, signal }),
    ).catch((error) => {
      if (!hasCode(error, 'UNKNOWN_MEMBER_ID', 'FENCED_INSTANCE_ID')) this.#settings.warn(error);
    });
  }

  async #send(fields: object, waitMs: number, signal: AbortSignal): Promise<PollReply> {
    const { from, limits, membership } = this.#settings;
    const cursor = this.#cursor;
    const poll = new AbortController();
    const abort = (): void => {
      if (cursor === undefined) platform.setBackgroundTimeout(() => poll.abort(signal.reason), JOIN_GRACE_MS);
      else poll.abort(signal.reason);
    };
    signal.addEventListener('abort', abort);
    this.#poll = poll;
    try {
      const body = await this.#connection.send<Buffer | PollReply>({
        method: 'POST',
        path: `${this.#path}/poll`,
        body: { ...limits, ...membership, from, ...fields, cursor, waitMs, valueFormat: 'text' },
        headers: ACCEPT_BATCHES,
        field: 'cursor',
        timeoutMs: this.#connection.timeoutMs + waitMs,
        signal: poll.signal,
      });
      return decodeReply(body);
    } finally {
      if (this.#poll === poll) this.#poll = undefined;
      signal.removeEventListener('abort', abort);
    }
  }

  /** Rejects if another consumer has taken the name, which joining again would take back from it. */
  async #giveUpCursor(signal: AbortSignal): Promise<void> {
    if (this.#isNameShared && this.#cursor !== undefined) {
      await this.#connection
        .send({ method: 'POST', path: `${this.#path}/heartbeat`, body: { cursor: this.#cursor }, signal })
        .catch((error) => {
          if (!this.isExpiry(error)) throw error;
        });
    }
    this.forget();
  }

  #scheduleHeartbeat(): void {
    const intervalMs = Math.min(MAX_HEARTBEAT_INTERVAL_MS, this.#settings.membership.sessionTimeoutMs / 4);
    if (!this.#left.signal.aborted)
      this.#heartbeat = platform.setBackgroundTimeout(() => this.#beat(intervalMs), intervalMs);
  }

  async #beat(timeoutMs: number): Promise<void> {
    const { signal } = this.#left;
    const send = async (): Promise<void> => {
      const [cursor, poll] = [this.#cursor, this.#poll];
      if (cursor === undefined) return;
      try {
        const request = {
          method: 'POST',
          path: `${this.#path}/heartbeat`,
          body: { cursor },
          timeoutMs,
          signal,
        } as const;
        const { rebalancing } = await this.#connection.send<{ rebalancing: boolean }>({
          ...request,
          field: 'rebalancing',
        });
        if (cursor === this.#cursor) this.#isWanted ||= rebalancing;
      } catch (error) {
        // A poll that waits on the same silent broker would take far longer to notice.
        if (hasCode(error, 'NETWORK_EXCEPTION')) poll?.abort(error);
        if (cursor === this.#cursor) this.#noteRefusal(error);
        throw error;
      }
    };
    // The next poll meets whatever went wrong, and reports it.
    await retryFor(this.#settings.membership.sessionTimeoutMs, send).catch(() => {});
    this.#scheduleHeartbeat();
  }

  #noteRefusal(error: unknown): void {
    if (hasCode(error, 'UNKNOWN_MEMBER_ID', 'FENCED_INSTANCE_ID')) this.#isWanted = true;
  }
}
