import { HighwaterError, type PartitionOffset } from '@highwater/client';
import {
  type Connection,
  type ConsumerSettings,
  hasCode,
  knownCode,
  Membership,
  type PollReply,
} from '@highwater/client/internal';
import type { Batch, Changes } from '../core/batch.ts';
import type { Plan } from '../core/plan.ts';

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
  #wasEmpty = false;

  constructor(plan: Plan, connection: Connection, settings: ConsumerSettings) {
    const ownSettings = { ...settings, limits: { ...settings.limits } };
    super(connection, ownSettings, plan.applicationId, undefined);
    this.#plan = plan;
    this.#connection = connection;
    this.#settings = ownSettings;
  }

  async pollInput(maxRecords: number, signal: AbortSignal): Promise<PollReply> {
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
   * none. Resolves to the new end offset of each changelog partition that the batch changed.
   */
  async commitBatch(batch: Batch, offsets: PartitionOffset[] | undefined): Promise<[Changes, number][]> {
    const records: string[] = [];
    const lastIndexes = batch.changes.map((changes): [Changes, number] => {
      const { topic, partition } = changes;
      for (const [key, value] of changes.entries)
        records.push(JSON.stringify({ topic, partition, key, value, valueFormat: 'text' }));
      return [changes, records.length - 1];
    });
    for (const { topic, record } of batch.outputs) records.push(`{"topic":"${topic}",${record.members}}`);
    const commit = { ...this.position, offsets };
    const stored = await this.#connection.send<{ offsets: PartitionOffset[] }>({
      method: 'POST',
      path: '/v1/transactions',
      body: `{"records":[${records.join(',')}],"commit":${JSON.stringify(commit)}}`,
      field: 'offsets',
    });
    return lastIndexes.map(([changes, index]) => [
      changes,
      (stored.offsets[index] as PartitionOffset).offset + 1,
    ]);
  }

  /** Reports input that is unavailable or was removed unread. A gap in a repartition topic is fatal. */
  #checkLosses({ gaps = [], unavailable = [] }: PollReply): void {
    for (const { code, detail } of unavailable)
      this.#settings.warn(new HighwaterError(knownCode(code), detail));
    for (const gap of gaps) {
      if (this.#plan.subTopologies.get(gap.topic)?.upstream) {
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
