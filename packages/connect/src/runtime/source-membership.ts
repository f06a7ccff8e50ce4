import { randomUUID } from 'node:crypto';
import type { PartitionOffset, TopicPartition } from '@highwater/client';
import { hasCode, memberPath } from '@highwater/client/internal';
import { ConnectError } from '../errors.ts';
import type { RawRecord } from '../types.ts';
import { replay } from './replay.ts';
import { decodePosition, encodePosition, type StoredPosition } from './stored-position.ts';
import { asFatal, retrying, type Worker } from './worker.ts';

const POSITION_KEY = 'position';
const STANDBY_WAIT_MS = 1_000;
const LEAVE_TIMEOUT_MS = 3_000;
/** The largest `maxPollIntervalMs`. An idle source has no reason to poll, so heartbeats alone keep it in its group. */
const NO_POLL_DEADLINE_MS = 2 ** 31 - 1;

export interface EncodedBatch {
  readonly records: readonly string[];
  readonly position: unknown;
}

interface RefusedRecord {
  readonly index: number;
  readonly detail: string;
}

export function positionsTopicOf({ group }: Worker): string {
  return `${group}-positions`;
}

/**
 * A worker's membership in its source's group, from joining until it leaves or is fenced. The active worker is the
 * member to which the group assigns the positions topic's one partition, and the others stand by. Each batch is one
 * transaction that carries the member's cursor, so a replaced worker's batches are refused. Kafka Connect gets the same
 * guarantee from a transactional producer (KIP-618).
 */
export class SourceMembership {
  readonly #worker: Worker;
  readonly #partition: TopicPartition;
  readonly #member = `worker-${randomUUID()}`;
  readonly #path: string;
  readonly #ended = new AbortController();
  readonly #end = (): void => this.#ended.abort();
  #cursor: string | undefined;
  /** The stamp of the last stored position. */
  #stamp: string | undefined;
  /** The offset of the last stored position, which is committed only so that the group shows almost no lag. */
  #offsets: PartitionOffset[] | undefined;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(worker: Worker) {
    this.#worker = { ...worker, signal: this.#ended.signal };
    this.#partition = { topic: positionsTopicOf(worker), partition: 0 };
    this.#path = memberPath(worker.group, this.#member);
    worker.signal.addEventListener('abort', this.#end, { signal: this.#ended.signal });
  }

  /** Aborts when the worker stops or loses the source. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  /** Waits for as long as another worker is active, and resolves to the stored position. */
  async becomeActive(): Promise<unknown> {
    const poll = (waitMs: number): Promise<boolean> => retrying(this.#worker, () => this.#poll(waitMs));
    if (!(await poll(0))) {
      this.#worker.log('info', 'Another worker has the source, so this one stands by.');
      while (!(await poll(STANDBY_WAIT_MS)));
    }
    this.#scheduleHeartbeat();
    const stored = await this.#readPosition();
    this.#stamp = stored?.stamp;
    return stored?.position;
  }

  /**
   * Stores the encoded records and the position after them atomically. Throws if this worker is no longer active. If a
   * topic refuses some of the records, `amend` gives the batch to store instead.
   */
  async store(
    first: EncodedBatch,
    amend: (refused: readonly RefusedRecord[]) => Promise<EncodedBatch>,
  ): Promise<void> {
    await this.#renewCursor();
    const stamp = randomUUID();
    // Every try has the same cursor and stamp, since one whose reply was lost may have committed before the refusal.
    let refused = await this.#transact(first, stamp);
    while (refused) refused = await this.#transact(await amend(refused), stamp);
    this.#stamp = stamp;
  }

  async leave(): Promise<void> {
    this.#end();
    clearTimeout(this.#heartbeat);
    // If this request fails, the member's session expires instead.
    await this.#worker.connection
      .send({ method: 'DELETE', path: this.#path, timeoutMs: LEAVE_TIMEOUT_MS })
      .catch(() => {});
  }

  /** Resolves to the records that their topics refuse, if any. Nothing is stored in that case. */
  async #transact(
    { records, position }: EncodedBatch,
    stamp: string,
  ): Promise<readonly RefusedRecord[] | undefined> {
    const { connection, group, sessionTimeoutMs } = this.#worker;
    const value = encodePosition(stamp, position);
    const all = [
      ...records,
      JSON.stringify({ ...this.#partition, key: POSITION_KEY, value, valueFormat: 'text' }),
    ];
    const commit = { group, member: this.#member, cursor: this.#cursor, offsets: this.#offsets };
    const body = `{"records":[${all.join(',')}],"commit":${JSON.stringify(commit)}}`;
    try {
      // A cursor serves only one transaction, so a retry is safe without using up the cluster's idempotency keys.
      const { offsets } = await retrying(this.#worker, () =>
        connection.send<{ offsets: PartitionOffset[] }>({
          method: 'POST',
          path: '/v1/transactions',
          body,
          field: 'offsets',
          timeoutMs: sessionTimeoutMs + connection.timeoutMs,
        }),
      );
      this.#offsets = offsets.slice(-1).map(({ offset }) => ({ ...this.#partition, offset }));
    } catch (error) {
      const refused = (error as { invalidRecords?: readonly RefusedRecord[] }).invalidRecords;
      if (refused?.length && refused.every(({ index }) => index < records.length)) return refused;
      if (!hasCode(error, 'CURSOR_ALREADY_USED')) throw this.#classify("A source's batch was refused", error);
      // The stored stamp shows whether an earlier try of this request was the one that used the cursor.
      await this.#checkStoredStamp(stamp);
    }
    return undefined;
  }

  async #renewCursor(): Promise<void> {
    let tries = 0;
    const isActive = await retrying(this.#worker, () => {
      tries++;
      return this.#poll(0);
    });
    if (!isActive) this.#loseSource();
    // A reply that was lost may have said that another worker was active for a while.
    if (tries > 1) await this.#checkStoredStamp(this.#stamp);
  }

  /** Polls for a new cursor and no records. Resolves to whether this worker is the active one. */
  async #poll(waitMs: number): Promise<boolean> {
    const { connection, sessionTimeoutMs, client } = this.#worker;
    try {
      const reply = await connection.send<{ cursor: string; assignment: TopicPartition[] }>({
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
      throw this.#classify(`Cannot take part in the group ${this.#worker.group}`, error);
    }
  }

  #scheduleHeartbeat(): void {
    const intervalMs = this.#worker.sessionTimeoutMs / 4;
    const beat = async (): Promise<void> => {
      const request = { path: `${this.#path}/heartbeat`, body: { cursor: this.#cursor } };
      await this.#worker.connection
        .send({ method: 'POST', ...request, timeoutMs: intervalMs, signal: this.signal })
        .catch((error) => isFenced(error) && this.#end());
      this.#scheduleHeartbeat();
    };
    if (!this.signal.aborted) this.#heartbeat = setTimeout(beat, intervalMs);
  }

  async #readPosition(): Promise<StoredPosition | undefined> {
    const { topic } = this.#partition;
    let last: RawRecord | undefined;
    for await (const page of replay(this.#worker, topic))
      last = page.findLast(({ partition }) => partition === 0) ?? last;
    if (!last?.value) return undefined;
    const stored = decodePosition(last.value);
    if (stored) return stored;
    throw new ConnectError(`Offset ${last.offset} of ${topic} is not a position that this version can read.`);
  }

  /** Gives up the source unless the last stored position has this stamp. */
  async #checkStoredStamp(stamp: string | undefined): Promise<void> {
    if ((await this.#readPosition())?.stamp !== stamp) this.#loseSource();
  }

  #classify(what: string, error: unknown): unknown {
    return isFenced(error) ? this.#loseSource() : asFatal(what, error);
  }

  #loseSource(): never {
    this.#end();
    throw this.signal.reason;
  }
}

function isFenced(error: unknown): boolean {
  return hasCode(error, 'STALE_CURSOR', 'UNKNOWN_MEMBER_ID', 'FENCED_INSTANCE_ID');
}
