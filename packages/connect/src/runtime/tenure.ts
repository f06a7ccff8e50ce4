import { randomUUID } from 'node:crypto';
import type { PartitionOffset, TopicPartition } from '@highwater/client';
import { type Connection, hasCode, memberPath } from '@highwater/client/internal';
import { ConnectError } from '../errors.ts';
import type { RawRecord } from '../types.ts';
import { replay } from './replay.ts';
import { decodePosition, encodePosition, type StoredPosition } from './stored-position.ts';
import { asStop, persist, type Worker } from './worker.ts';

const POSITION_KEY = 'position';
const STANDBY_WAIT_MS = 1_000;
const LEAVE_TIMEOUT_MS = 3_000;
/** Heartbeats alone keep a source's place, since one that is idle has no reason to poll. */
const NO_POLL_DEADLINE_MS = 2 ** 31 - 1;

export function positionsTopicOf({ group }: Worker): string {
  return `${group}-positions`;
}

/**
 * One spell of owning a source. The owner is the member to which the group gives the positions topic's partition,
 * and its cursor fences each transaction.
 */
export class Tenure {
  readonly #worker: Worker;
  readonly #connection: Connection;
  readonly #partition: TopicPartition;
  readonly #member = `worker-${randomUUID()}`;
  readonly #path: string;
  readonly #ended = new AbortController();
  readonly #end = (): void => this.#ended.abort();
  #cursor: string | undefined;
  #stamp: string | undefined;
  /** Committed only so that the group shows next to no lag. */
  #offsets: PartitionOffset[] | undefined;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(worker: Worker, connection: Connection) {
    this.#worker = { ...worker, signal: this.#ended.signal };
    this.#connection = connection;
    this.#partition = { topic: positionsTopicOf(worker), partition: 0 };
    this.#path = memberPath(worker.group, this.#member);
    worker.signal.addEventListener('abort', this.#end, { signal: this.#ended.signal });
  }

  /** Aborts when the worker stops or loses the source. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  /** Waits for as long as another worker owns the source, and resolves to the stored position. */
  async begin(): Promise<unknown> {
    const poll = (waitMs: number): Promise<boolean> => persist(this.#worker, () => this.#poll(waitMs));
    if (!(await poll(0))) {
      this.#worker.log('info', 'Another worker has the source, so this one stands by.');
      while (!(await poll(STANDBY_WAIT_MS)));
    }
    this.#scheduleHeartbeat();
    const stored = await this.#readPosition();
    this.#stamp = stored?.stamp;
    return stored?.position;
  }

  /** Stores records, each as its JSON, with the position after them. Throws if the source is no longer this worker's. */
  async store(records: readonly string[], position: unknown): Promise<void> {
    await this.#renewCursor();
    const stamp = randomUUID();
    const value = encodePosition(stamp, position);
    const all = [
      ...records,
      JSON.stringify({ ...this.#partition, key: POSITION_KEY, value, valueFormat: 'text' }),
    ];
    const commit = {
      group: this.#worker.group,
      member: this.#member,
      cursor: this.#cursor,
      offsets: this.#offsets,
    };
    const body = `{"records":[${all.join(',')}],"commit":${JSON.stringify(commit)}}`;
    try {
      // A cursor serves one transaction, so a repeat is safe without using up the cluster's idempotency keys.
      const { offsets } = await persist(this.#worker, () =>
        this.#connection.send<{ offsets: PartitionOffset[] }>({
          method: 'POST',
          path: '/v1/transactions',
          body,
          field: 'offsets',
          timeoutMs: this.#worker.sessionTimeoutMs + this.#connection.timeoutMs,
        }),
      );
      this.#offsets = offsets.slice(-1).map(({ offset }) => ({ ...this.#partition, offset }));
    } catch (error) {
      if (!hasCode(error, 'CURSOR_ALREADY_USED')) throw this.#refusal("A source's batch was refused", error);
      await this.#expectStamp(stamp);
    }
    this.#stamp = stamp;
  }

  async end(): Promise<void> {
    this.#end();
    clearTimeout(this.#heartbeat);
    // If this fails, the member expires.
    await this.#connection
      .send({ method: 'DELETE', path: this.#path, timeoutMs: LEAVE_TIMEOUT_MS })
      .catch(() => {});
  }

  async #renewCursor(): Promise<void> {
    let tries = 0;
    const isOwner = await persist(this.#worker, () => {
      tries++;
      return this.#poll(0);
    });
    if (!isOwner) this.#lose();
    // The reply that was lost may have said that the partition went to another worker for a while.
    if (tries > 1) await this.#expectStamp(this.#stamp);
  }

  async #poll(waitMs: number): Promise<boolean> {
    const { sessionTimeoutMs, client } = this.#worker;
    try {
      const reply = await this.#connection.send<{ cursor: string; assignment: TopicPartition[] }>({
        method: 'POST',
        path: `${this.#path}/poll`,
        body: {
          topics: [this.#partition.topic],
          paused: [this.#partition],
          cursor: this.#cursor,
          autoCommit: false,
          maxPollIntervalMs: NO_POLL_DEADLINE_MS,
          clientId: client.clientId,
          sessionTimeoutMs,
          waitMs,
        },
        field: 'cursor',
        timeoutMs: sessionTimeoutMs + waitMs,
        signal: this.signal,
      });
      this.#cursor = reply.cursor;
      return reply.assignment.some(({ partition }) => partition === 0);
    } catch (error) {
      throw this.#refusal(`Cannot take part in the group ${this.#worker.group}`, error);
    }
  }

  #scheduleHeartbeat(): void {
    const intervalMs = this.#worker.sessionTimeoutMs / 4;
    const beat = async (): Promise<void> => {
      const request = { path: `${this.#path}/heartbeat`, body: { cursor: this.#cursor } };
      await this.#connection
        .send({ method: 'POST', ...request, timeoutMs: intervalMs, signal: this.signal })
        .catch((error) => isFenced(error) && this.#end());
      this.#scheduleHeartbeat();
    };
    if (!this.signal.aborted) this.#heartbeat = setTimeout(beat, intervalMs);
  }

  async #readPosition(): Promise<StoredPosition | undefined> {
    const { topic } = this.#partition;
    let last: RawRecord | undefined;
    for await (const page of replay(this.#worker, this.#connection, topic))
      last = page.findLast(({ partition }) => partition === 0) ?? last;
    if (!last?.value) return undefined;
    const stored = decodePosition(last.value);
    if (stored) return stored;
    throw new ConnectError(`Offset ${last.offset} of ${topic} is not a position that this version can read.`);
  }

  async #expectStamp(stamp: string | undefined): Promise<void> {
    if ((await this.#readPosition())?.stamp !== stamp) this.#lose();
  }

  #refusal(what: string, error: unknown): unknown {
    return isFenced(error) ? this.#lose() : asStop(what, error);
  }

  #lose(): never {
    this.#end();
    throw this.signal.reason;
  }
}

function isFenced(error: unknown): boolean {
  return hasCode(error, 'STALE_CURSOR', 'UNKNOWN_MEMBER_ID', 'FENCED_INSTANCE_ID');
}
