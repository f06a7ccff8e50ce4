import type { OffsetWithTopicId, TopicPartition } from '@highwater/protocol/portable';
import { misuse } from '../checks.ts';
import { keyOf } from './source.ts';

/** A run is a stretch of one partition's records that were streamed with no seek or rewind between them. */
interface Run {
  streamedOffset: number;
  ackedOffset: number;
}

/**
 * Tracks the records that `Consumer.stream()` has given out, and decides which of their acks may still be committed.
 */
export class Acknowledgements {
  readonly #streamed = new WeakMap<object, { readonly place: OffsetWithTopicId; readonly run: Run }>();
  readonly #runs = new Map<string, Run>();

  noteStreamed(record: object, { topic, topicId, partition, offset }: OffsetWithTopicId): void {
    const place = { topic, topicId, partition, offset };
    let run = this.#runs.get(keyOf(place));
    if (!run || offset <= run.streamedOffset) {
      run = { streamedOffset: offset, ackedOffset: -1 };
      this.#runs.set(keyOf(place), run);
    }
    run.streamedOffset = offset;
    this.#streamed.set(record, { place, run });
  }

  /** Returns the record's position, unless a later record has been acknowledged or the record's run has ended. */
  ack(record: object): OffsetWithTopicId | undefined {
    const { place, run } = this.#streamed.get(record) ?? {};
    if (!place || !run) throw misuse("ack takes the very record that this consumer's stream() gave.");
    if (this.#runs.get(keyOf(place)) !== run || place.offset <= run.ackedOffset) return undefined;
    run.ackedOffset = place.offset;
    return place;
  }

  /** Ends the partition's run. Reading goes on elsewhere, so acks of the records that are still out must be ignored. */
  endRun(partition: TopicPartition): void {
    this.#runs.delete(keyOf(partition));
  }

  keepOnly(assignment: readonly TopicPartition[]): void {
    const kept = new Set(assignment.map(keyOf));
    for (const key of this.#runs.keys()) if (!kept.has(key)) this.#runs.delete(key);
  }
}
