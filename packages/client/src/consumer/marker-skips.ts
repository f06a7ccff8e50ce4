import type { OffsetWithTopicId, PartitionOffset, TopicPartition } from '@highwater/protocol/portable';
import { keyOf } from './source.ts';

/**
 * Knows where transaction markers or aborted records follow a partition's last fetched record. A commit that stopped
 * right after that record would leave the group a lag with nothing to read.
 */
export class MarkerSkips {
  readonly #skips = new Map<string, { readonly afterRecord: OffsetWithTopicId; readonly offset: number }>();

  /** Takes a poll's records and its `skippedTo`. */
  note(records: readonly OffsetWithTopicId[], skippedTo: readonly PartitionOffset[]): void {
    if (skippedTo.length === 0) return;
    const lastRecords = new Map(records.map((record) => [keyOf(record), record]));
    for (const skip of skippedTo) {
      const { topic, topicId, partition, offset } = lastRecords.get(keyOf(skip)) as OffsetWithTopicId;
      const afterRecord = { topic, topicId, partition, offset: offset + 1 };
      this.#skips.set(keyOf(skip), { afterRecord, offset: skip.offset });
    }
  }

  /** After an unclean election has cut the log, the skipped offsets may hold records. */
  forget(partition: TopicPartition): void {
    this.#skips.delete(keyOf(partition));
  }

  /** Moves each offset past the markers and aborted records that are known to start at it. */
  advance(offsets: readonly OffsetWithTopicId[]): OffsetWithTopicId[] {
    return offsets.map((given) => {
      const skip = this.#skips.get(keyOf(given));
      const applies = skip?.afterRecord.offset === given.offset && skip.afterRecord.topicId === given.topicId;
      return applies ? { ...given, offset: skip.offset } : given;
    });
  }
}
