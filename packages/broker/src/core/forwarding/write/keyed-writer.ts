import type { TopicRecord } from '@highwater/metadata';
import { encodeBatch, HighwaterError } from '@highwater/protocol';
import { BindKey, FinishBinding, type KeyBinding } from '@highwater/rpc';
import { FIRST_KEYED_EPOCH } from '@highwater/storage';
import type { KeyIdentity, RecordToWrite, WriteFailure, WriteResult } from '../../api.ts';
import { writeKeyUse } from '../../key-use.ts';
import { deliver, destinationOf, MAX_PRODUCER_EPOCH, type WriteContext } from './deliver.ts';
import {
  indexesByPartition,
  largestGrowthOf,
  type PlannedBatch,
  placeRecords,
  resultOf,
  splitIntoRuns,
} from './placement.ts';

const MAX_SPARE_PRODUCERS = 1000;

type Producer = Pick<KeyBinding, 'producerId' | 'producerEpoch'>;

export interface KeyedWrite {
  readonly topic: TopicRecord;
  readonly records: readonly RecordToWrite[];
  readonly identity: KeyIdentity;
  readonly maxBatchBytes: number;
}

/**
 * Writes with an `Idempotency-Key`. The key's first use stores a key binding with the coordinator: a producer id and
 * the layout of the batches. Every use of the key then makes the same batches, and partitions recognise those they have.
 */
export class KeyedWriter {
  readonly #context: WriteContext;
  /**
   * Once a key binding holds its offsets, its producer can serve another key. Partitions then have few producers
   * to remember.
   */
  readonly #spare: Producer[] = [];

  constructor(context: WriteContext) {
    this.#context = context;
  }

  async write(write: KeyedWrite, mayRepeat = true): Promise<WriteResult> {
    const { topic, records, identity } = write;
    // A repeat may meet another schema or carry another trace, so the batches are planned from the records as they were sent.
    const asSent = records.map((record) => record.asSent ?? record);
    const maxBatchBytes = Math.floor(write.maxBatchBytes / largestGrowthOf(records));
    const own = this.#spare.pop() ?? {
      producerId: Math.floor(this.#context.random.integer() / 2),
      producerEpoch: FIRST_KEYED_EPOCH,
    };
    const reply = await this.#context.coordinator.call(BindKey, {
      use: writeKeyUse(identity, topic),
      binding: { ...own, partitionCount: topic.partition_count, maxBatchBytes },
    });
    if ('code' in reply) {
      this.#release(own);
      throw HighwaterError.from(reply);
    }
    const { digest, binding } = reply;
    const isFirstUse = binding.producerId === own.producerId && binding.producerEpoch === own.producerEpoch;
    if (!isFirstUse) this.#release(own);

    const partitions = placeRecords(records, binding.partitionCount, {
      counter: binding.producerId + binding.producerEpoch,
    });
    const byPartition = Array.from(indexesByPartition(partitions), ([partition, indexes]) =>
      splitIntoRuns(asSent, indexes, binding.maxBatchBytes).map((run) => ({
        partition,
        indexes: run.indexes,
      })),
    );
    const storedOffsets = [...(binding.baseOffsets ?? [])];
    const outcomes = (
      await Promise.all(
        byPartition.map((batches) =>
          this.#deliver(write, binding, batches, storedOffsets.splice(0, batches.length)),
        ),
      )
    ).flat();

    const failures = outcomes.filter((outcome) => typeof outcome !== 'number');
    // A use that overlapped this one has finished, and its producer has moved on.
    if (mayRepeat && failures.some(({ code }) => code === 'INVALID_PRODUCER_EPOCH'))
      return this.write(write, false);
    const baseOffsets = outcomes.map((outcome) => (typeof outcome === 'number' ? outcome : null));
    // The offsets of a partly stored write are kept too, so that its repeat does not rely on partitions
    // remembering the producer.
    if (baseOffsets.some((offset, at) => offset !== (binding.baseOffsets?.[at] ?? null))) {
      this.#context.coordinator.call(FinishBinding, { digest, binding: { ...binding, baseOffsets } }).then(
        () => isFirstUse && failures.length === 0 && this.#release(own),
        // An unfinished key binding still works, and keeps its producer.
        () => {},
      );
    }
    // What this use could not store, an earlier one may have.
    const known = outcomes.map((outcome) =>
      isFirstUse || typeof outcome === 'number' ? outcome : { ...outcome, outcome: 'unknown' as const },
    );
    return resultOf(partitions, byPartition.flat(), known);
  }

  /**
   * Delivers one partition's batches in order, and none after a failure. `storedOffsets` has the base offsets of
   * those that are known to be stored.
   */
  async #deliver(
    { topic, records }: KeyedWrite,
    binding: KeyBinding,
    batches: readonly PlannedBatch[],
    storedOffsets: readonly (number | null)[],
  ): Promise<(number | WriteFailure)[]> {
    const startMs = this.#context.clock.monotonicMs();
    const outcomes: (number | WriteFailure)[] = [];
    for (const [count, { partition, indexes }] of batches.entries()) {
      const baseOffset = storedOffsets[count];
      if (typeof baseOffset === 'number') {
        outcomes.push(baseOffset);
        continue;
      }
      const previous = outcomes.at(-1);
      if (typeof previous === 'object') {
        outcomes.push({ ...previous, outcome: 'rejected' });
        continue;
      }
      const stamp = {
        producerId: binding.producerId + count,
        producerEpoch: binding.producerEpoch,
        baseSequence: 0,
      };
      const batch = encodeBatch(
        indexes.map((index) => records[index] as RecordToWrite),
        stamp,
      );
      outcomes.push(await deliver(this.#context, destinationOf(topic, partition, true), batch, startMs));
    }
    return outcomes;
  }

  #release({ producerId, producerEpoch }: Producer): void {
    if (producerEpoch < MAX_PRODUCER_EPOCH && this.#spare.length < MAX_SPARE_PRODUCERS)
      this.#spare.push({ producerId, producerEpoch: producerEpoch + 1 });
  }
}
