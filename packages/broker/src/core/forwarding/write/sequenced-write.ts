import type { TopicRecord } from '@highwater/metadata';
import { encodeBatch, HighwaterError } from '@highwater/protocol';
import type { RecordToWrite, WriteIdentity, WriteResult } from '../../api.ts';
import { InvalidRecordError } from '../../invalid-record-error.ts';
import { deliver, destinationOf, type WriteContext } from './deliver.ts';
import { indexesByPartition, type PlannedBatch, resultOf } from './placement.ts';

export interface SequencedWrite {
  readonly topic: TopicRecord;
  readonly records: readonly RecordToWrite[];
  readonly identity: Extract<WriteIdentity, { kind: 'sequence' }>;
  readonly awaitCommit: boolean;
  readonly maxBatchBytes: number;
}

interface EncodedWrite {
  /** The partition of each record. */
  readonly partitions: number[];
  readonly batches: readonly (PlannedBatch & { readonly bytes: Buffer })[];
}

/** Writes batches that the client has numbered, so that it can send them again through any broker. */
export function writeSequenced(context: WriteContext, write: SequencedWrite): Promise<WriteResult> {
  // Encoding is a separate function, so that the records' objects are not kept alive while the batches are stored.
  return deliverAll(context, write.topic, write.awaitCommit, encodeAll(write));
}

function encodeAll({ records, identity, maxBatchBytes }: SequencedWrite): EncodedWrite {
  const partitions = records.map(({ partition }, index) => {
    if (partition !== undefined && identity.partitions.has(partition)) return partition;
    throw new InvalidRecordError(
      index,
      'INVALID_RECORD',
      'It must name a partition that Producer-Sequences lists.',
    );
  });
  const batches = Array.from(indexesByPartition(partitions), ([partition, indexes]) => {
    const stamp = {
      producerId: identity.producerId,
      producerEpoch: 0,
      baseSequence: 0,
      ...identity.partitions.get(partition),
    };
    const bytes = encodeBatch(
      indexes.map((index) => records[index] as RecordToWrite),
      stamp,
    );
    if (bytes.length <= maxBatchBytes) return { partition, indexes, bytes };
    throw new HighwaterError(
      'MESSAGE_TOO_LARGE',
      `The records for partition ${partition} make a batch of ${bytes.length} bytes, and the topic's max.message.bytes is ${maxBatchBytes}.`,
    );
  });
  return { partitions, batches };
}

async function deliverAll(
  context: WriteContext,
  topic: TopicRecord,
  awaitCommit: boolean,
  { partitions, batches }: EncodedWrite,
): Promise<WriteResult> {
  const startMs = context.clock.monotonicMs();
  const outcomes = batches.map(({ partition, bytes }) =>
    deliver(context, destinationOf(topic, partition, awaitCommit), bytes, startMs),
  );
  return resultOf(partitions, batches, await Promise.all(outcomes));
}
