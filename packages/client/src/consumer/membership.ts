import {
  type CommitReply,
  type HeartbeatReply,
  HighwaterError,
  type PollReply as JsonPollReply,
  type PartitionOffset,
  type RefusedOffset,
} from '@highwater/protocol/portable';
import { platform } from '#platform';
import type { Connection, Request } from '../connection.ts';
import { memberPath } from '../paths.ts';
import { randomId } from '../random.ts';
import { hasCode, retryFor, retryWithin } from '../retry.ts';
import { ACCEPT_BATCHES, decodeReply } from './batch-reply.ts';
import type { ConsumerSettings } from './settings.ts';
import type { GroupCommit } from './types.ts';
import type { WireRecord } from './wire-record.ts';

const MAX_HEARTBEAT_INTERVAL_MS = 3_000;
/**
 * An aborted join gets this long to finish. If cut short it may still take effect, and leave a member that nobody can
 * end.
 */
const JOIN_GRACE_MS = 2_000;
const LEAVE_LIMIT_MS = 2_000;

export type PollReply = Omit<JsonPollReply, 'records'> & { records: WireRecord[] };

/**
 * Sends a member's requests to its group, and the heartbeats that keep it there. The cursor from the last poll is the
 * member's proof of membership and its position.
 */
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
  #isPollNeeded = false;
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

  /** Whether the member must poll now: the group is rebalancing, has dropped this member, or soon would. */
  get mustPoll(): boolean {
    return (
      this.#isPollNeeded ||
      performance.now() - this.#polledMs > this.#settings.membership.maxPollIntervalMs / 2
    );
  }

  /** Whether the error means that the member is out, and may join again. */
  isExpiry(error: unknown): boolean {
    // Nobody else has this member's random name, so only a delayed join of its own can have fenced it.
    return (
      hasCode(error, 'UNKNOWN_MEMBER_ID') || (!this.#isNameShared && hasCode(error, 'FENCED_INSTANCE_ID'))
    );
  }

  /** Drops the cursor, so that the next poll joins afresh. */
  forget(): void {
    this.#mustRejoin = false;
    this.#cursor = undefined;
  }

  /** Makes the next poll join afresh. Until then the cursor is kept, and serves only for leaving. */
  restart(): void {
    this.#mustRejoin = true;
  }

  async poll(fields: object, signal: AbortSignal): Promise<PollReply> {
    signal.throwIfAborted();
    if (this.#mustRejoin) await this.#giveUpCursor(signal);
    const reply = await this.#send(fields, this.#cursor === undefined ? 0 : this.#settings.maxWaitMs, signal);
    this.advance(reply, performance.now());
    this.#isPollNeeded = false;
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
      const { refused } = await this.#post<CommitReply>('commit', {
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

  /** Leaves the group. The attempt gives up soon, since the group drops a silent member anyway. */
  async leave(): Promise<void> {
    this.#left.abort();
    clearTimeout(this.#heartbeat);
    if (this.#cursor === undefined) return;
    // With the cursor, the request cannot remove another consumer that has taken over the name. A cursor can be too
    // long for a URL, so it is sent only if the user chose the name.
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
      const body = await this.#post<Buffer | PollReply>('poll', {
        body: { ...limits, ...membership, from, ...fields, cursor, waitMs },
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

  /**
   * Drops the cursor, unless another consumer has taken the name. Then this rejects, since joining would fence that
   * consumer.
   */
  async #giveUpCursor(signal: AbortSignal): Promise<void> {
    if (this.#isNameShared && this.#cursor !== undefined) {
      await this.#sendHeartbeat(this.#cursor, signal).catch((error) => {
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
        const { rebalancing } = await this.#sendHeartbeat(cursor, signal, timeoutMs);
        if (cursor === this.#cursor) this.#isPollNeeded ||= rebalancing;
      } catch (error) {
        // A poll that waits on the same silent broker would take far longer to notice.
        if (hasCode(error, 'NETWORK_EXCEPTION')) poll?.abort(error);
        if (cursor === this.#cursor) this.#noteRefusal(error);
        throw error;
      }
    };
    // A failure is ignored here, because the next poll meets the same failure and reports it.
    await retryFor(this.#settings.membership.sessionTimeoutMs, send).catch(() => {});
    this.#scheduleHeartbeat();
  }

  #sendHeartbeat(cursor: string, signal: AbortSignal, timeoutMs?: number): Promise<HeartbeatReply> {
    return this.#post('heartbeat', { body: { cursor }, field: 'rebalancing', timeoutMs, signal });
  }

  #post<Reply>(action: string, request: Omit<Request, 'method' | 'path'>): Promise<Reply> {
    return this.#connection.send({ method: 'POST', path: `${this.#path}/${action}`, ...request });
  }

  #noteRefusal(error: unknown): void {
    if (hasCode(error, 'UNKNOWN_MEMBER_ID', 'FENCED_INSTANCE_ID')) this.#isPollNeeded = true;
  }
}
