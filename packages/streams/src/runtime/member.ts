import {
  HighwaterError,
  type PartitionOffset,
  RefusedTransactionError,
  TransactionError,
} from '@highwater/client';
import {
  type Connection,
  type ConsumerSettings,
  checkReadBack,
  hasCode,
  knownCode,
  Membership,
  type PollReply,
  ReadBack,
} from '@highwater/client/internal';
import { getOrInsert } from '@highwater/runtime';
import type { Batch } from '../core/batch.ts';
import type { Changes } from '../core/pending-store.ts';
import type { Plan } from '../core/plan.ts';
import type { Refusals } from '../core/refusals.ts';

/** How soon a change to a typed output's schema is noticed. It is a producer's default `metadataMaxAgeMs`. */
const SCHEMA_MAX_AGE_MS = 30_000;

/** Whether the error shows that the member is out of step with its group, or that its transaction timed out. */
export function needsRejoin(error: unknown): boolean {
  return hasCode(
    error,
    'UNKNOWN_MEMBER_ID',
    'FENCED_INSTANCE_ID',
    'STALE_CURSOR',
    'CURSOR_ALREADY_USED',
    'INVALID_TXN_STATE',
    'INVALID_PRODUCER_EPOCH',
  );
}

/**
 * An instance's membership in its application's consumer group. The caller must `restart` it unless every record of
 * the last poll is committed. The next poll then starts at the committed offsets, with the same partitions. A restart
 * also makes the old cursor stale, so a transaction with an unknown outcome has either committed by then or never will.
 */
export class Member extends Membership {
  readonly #plan: Plan;
  readonly #connection: Connection;
  readonly #settings: ConsumerSettings;
  readonly #maxWaitMs: number;
  readonly #readBacks = new Map<string, ReadBack>();
  #wasEmpty = false;

  constructor(plan: Plan, connection: Connection, settings: ConsumerSettings) {
    const ownSettings = { ...settings, limits: { ...settings.limits } };
    super(connection, ownSettings, plan.applicationId, undefined);
    this.#plan = plan;
    this.#connection = connection;
    this.#settings = ownSettings;
    this.#maxWaitMs = settings.maxWaitMs;
  }

  /** `hasWork` says that the instance has something to do even with no records, so the poll must not wait. */
  async pollInput(maxRecords: number, hasWork: boolean, signal: AbortSignal): Promise<PollReply> {
    this.#settings.maxWaitMs = hasWork ? 0 : this.#maxWaitMs;
    this.#settings.limits.maxRecords = maxRecords;
    // Committing after an empty poll passes only markers and aborted records, which would otherwise show as lag.
    const fields = { topics: [...this.#plan.subTopologies.keys()], autoCommit: this.#wasEmpty };
    const reply = await this.poll(fields, signal);
    this.#wasEmpty = reply.records.length === 0;
    this.#checkLosses(reply);
    return reply;
  }

  /**
   * Commits the batch in one transaction with the given input offsets, or with the whole of the last poll if there are
   * none. Resolves to the new end offset of each changelog partition that the batch changed. If outputs are refused
   * for their schemas, nothing is committed: they are added to `refusals`, and the result is undefined.
   */
  async commitBatch(
    batch: Batch,
    offsets: PartitionOffset[] | undefined,
    refusals: Refusals,
  ): Promise<[Changes, number][] | undefined> {
    if (!(await this.#fitsReaders(batch, refusals))) return undefined;
    const records: string[] = [];
    const lastIndexes = batch.changes.map((changes): [Changes, number] => {
      const { topic, partition } = changes;
      for (const [key, value] of changes.entries)
        records.push(JSON.stringify({ topic, partition, key, value, valueFormat: 'text' }));
      return [changes, records.length - 1];
    });
    for (const [key, value] of batch.sharedTimes)
      records.push(JSON.stringify({ topic: this.#plan.timeTopic, partition: 0, key, value }));
    const firstOutput = records.length;
    for (const { topic, record } of batch.outputs) records.push(`{"topic":"${topic}",${record.members}}`);
    const commit = { ...this.position, offsets };
    let stored: { offsets: PartitionOffset[] };
    try {
      stored = await this.#transact(`{"records":[${records.join(',')}],"commit":${JSON.stringify(commit)}}`);
    } catch (error) {
      if (!(error instanceof RefusedTransactionError)) throw error;
      const refused = error.invalidRecords.flatMap(({ index, detail }) => {
        const output = batch.outputs[index - firstOutput];
        return output ? { output, detail } : [];
      });
      if (refused.length === 0) throw error;
      refusals.add(refused);
      return undefined;
    }
    return lastIndexes.map(([changes, index]) => [
      changes,
      (stored.offsets[index] as PartitionOffset).offset + 1,
    ]);
  }

  /** Whether the readers of the typed topics would take all the outputs. Any others are added to `refusals`. */
  async #fitsReaders({ outputs }: Batch, refusals: Refusals): Promise<boolean> {
    if (!outputs.some(({ record }) => record.typed)) return true;
    const connection = this.#connection;
    const errors = await checkReadBack(
      outputs.map(({ record }) => record.typed),
      (topic) =>
        getOrInsert(this.#readBacks, topic, () => new ReadBack(connection, topic, SCHEMA_MAX_AGE_MS)),
      connection.timeoutMs,
    );
    if (errors.size === 0) return true;
    refusals.add(
      outputs.flatMap((output) => {
        const detail = output.record.typed && errors.get(output.record.typed);
        return detail ? { output, detail } : [];
      }),
    );
    return false;
  }

  /**
   * Sends a transaction, and once more if its outcome is unknown. A cursor serves only one commit, so the repeat is
   * safe, and its answer shows whether the batch's records count in `stats`.
   */
  async #transact(body: string): Promise<{ offsets: PartitionOffset[] }> {
    const request = { method: 'POST', path: '/v1/transactions', body, field: 'offsets' } as const;
    try {
      return await this.#connection.send(request);
    } catch (error) {
      const isUnknown =
        error instanceof TransactionError ? error.outcome === 'unknown' : hasCode(error, 'NETWORK_EXCEPTION');
      if (!isUnknown || this.mustPoll) throw error;
    }
    try {
      return await this.#connection.send(request);
    } catch (error) {
      throw hasCode(error, 'CURSOR_ALREADY_USED') ? new TransactionError(error, 'committed') : error;
    }
  }

  /** Reports input that is unavailable or was removed unread. A gap in a repartition topic is fatal. */
  #checkLosses({ gaps = [], unavailable = [] }: PollReply): void {
    for (const { code, detail } of unavailable)
      this.#settings.warn(new HighwaterError(knownCode(code), detail));
    for (const gap of gaps) {
      if (this.#plan.subTopologies.get(gap.topic)?.upstreams.length) {
        throw new HighwaterError(
          'OFFSET_OUT_OF_RANGE',
          `Offset ${gap.fromOffset} of ${gap.topic}-${gap.partition} was removed before it was read, so the results would lack records. ` +
            `To go on without them, reset the offsets of group "${this.#plan.applicationId}" in that partition to ${gap.toOffset}.`,
        );
      }
      this.#settings.onGap(gap);
    }
  }
}
