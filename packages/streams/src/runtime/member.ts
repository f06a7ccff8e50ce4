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

/** The member is out of step with its group, or its transaction was aborted for taking too long. */
export function callsForRejoin(error: unknown): boolean {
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

/** An instance's place in its group. It polls with a cursor only if every record before that is committed. */
export class Member {
  readonly #plan: Plan;
  readonly #connection: Connection;
  readonly #settings: ConsumerSettings;
  readonly #membership: Membership;
  #wasEmpty = false;

  constructor(plan: Plan, connection: Connection, settings: ConsumerSettings) {
    this.#plan = plan;
    this.#connection = connection;
    this.#settings = { ...settings, limits: { ...settings.limits } };
    this.#membership = new Membership(connection, this.#settings, plan.applicationId, undefined);
  }

  get mustPoll(): boolean {
    return this.#membership.mustPoll;
  }

  async poll(maxRecords: number, signal: AbortSignal): Promise<PollReply> {
    this.#settings.limits.maxRecords = maxRecords;
    // An empty poll can pass only markers and aborted records, which would otherwise show as lag for ever.
    const fields = { topics: [...this.#plan.stages.keys()], autoCommit: this.#wasEmpty };
    const reply = await this.#membership.poll(fields, signal);
    this.#wasEmpty = reply.records.length === 0;
    this.#checkLosses(reply);
    return reply;
  }

  /**
   * The next poll starts at the committed offsets, and keeps the member's partitions. It also makes the old
   * cursor stale, so a transaction whose outcome is unknown has either committed by then, or never will.
   */
  rewind(): void {
    this.#membership.restart();
  }

  /** Commits the whole of the last poll, or the given offsets. Resolves to where each changelog now ends. */
  async commit(batch: Batch, offsets: PartitionOffset[] | undefined): Promise<[Changes, number][]> {
    const records: string[] = [];
    const lastIndexes = batch.changes.map((changes): [Changes, number] => {
      const { topic, partition } = changes;
      for (const [key, value] of changes.entries)
        records.push(JSON.stringify({ topic, partition, key, value, valueFormat: 'text' }));
      return [changes, records.length - 1];
    });
    for (const { topic, record } of batch.outputs) records.push(`{"topic":"${topic}",${record.members}}`);
    const commit = { ...this.#membership.position, offsets };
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

  leave(): Promise<void> {
    return this.#membership.leave();
  }

  #checkLosses({ gaps = [], unavailable = [] }: PollReply): void {
    for (const { code, detail } of unavailable)
      this.#settings.warn(new HighwaterError(knownCode(code), detail));
    for (const gap of gaps) {
      if (this.#plan.stages.get(gap.topic)?.upstream) {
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
