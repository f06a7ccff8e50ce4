import {
  type CodecName,
  decodeRecords,
  encodeBatch,
  expandRecords,
  loadCodec,
  type ProducerStamp,
  splitBatches,
  withRecords,
} from '@highwater/protocol';
import { Fetch, ListOffsets, Produce, type RequestInput } from '@highwater/protocol/kafka';
import type { WireClient } from './kafka-wire.ts';

await loadCodec('zstd');

interface BatchOptions {
  readonly codec?: CodecName;
  readonly producer?: ProducerStamp;
  readonly timesMs?: readonly number[];
}

export function batchOf(values: readonly string[], { codec = 'none', producer, timesMs }: BatchOptions = {}) {
  const records = values.map((value, index) => ({
    key: null,
    value: Buffer.from(value),
    headers: [],
    timestampMs: timesMs?.[index] ?? Date.now(),
  }));
  const batch = encodeBatch(records, producer);
  return withRecords(batch, expandRecords(batch), records.length, codec);
}

export function valuesOf(batches: Buffer | null): string[] {
  return [...splitBatches(batches as Buffer)].flatMap(decodeRecords).map(({ value }) => String(value));
}

export function produceRequest(name: string, records: Buffer | null, acks = -1, index = 0) {
  return { acks, timeoutMs: 30_000, topicData: [{ name, partitionData: [{ index, records }] }] };
}

export async function produce(
  client: WireClient,
  topic: string,
  batch: Buffer | null,
  { acks = -1, partition = 0, version = 11 } = {},
) {
  const reply = await client.call(Produce, version, produceRequest(topic, batch, acks, partition));
  return reply.responses[0].partitionResponses[0];
}

/** `offsets` has one for each partition from 0. */
export function fetchRequest(
  topic: string,
  offsets: readonly number[],
  { partitionMaxBytes = 1 << 20, currentLeaderEpoch = -1, ...rest }: Record<string, number> = {},
): RequestInput<typeof Fetch> {
  const partitions = offsets.map((fetchOffset, partition) => ({
    partition,
    fetchOffset,
    partitionMaxBytes,
    currentLeaderEpoch,
  }));
  return { maxWaitMs: 0, minBytes: 1, ...rest, topics: [{ topic, partitions }] };
}

export async function fetchFrom(client: WireClient, ...request: Parameters<typeof fetchRequest>) {
  return (await client.call(Fetch, 12, fetchRequest(...request))).responses[0].partitions;
}

export async function offsetAt(client: WireClient, name: string, timestamp: number, version = 9) {
  const topics = [{ name, partitions: [{ partitionIndex: 0, timestamp }] }];
  return (await client.call(ListOffsets, version, { replicaId: -1, topics })).topics[0].partitions[0];
}
