import type { Isolation } from '@highwater/protocol';
import { KAFKA_ERRORS, type KafkaErrorName, ListOffsets, type RequestOf } from '@highwater/protocol/kafka';
import { getOrInsert } from '@highwater/runtime';
import { type FoundOffset, findOffset, NO_OFFSET, type OffsetQuery } from '../../core/kafka-api.ts';
import { defineHandler, type RequestContext } from '../handler.ts';
import { isolationOf } from '../transactions/fields.ts';

type Asked = RequestOf<typeof ListOffsets>['topics'][number]['partitions'][number];

/** What negative timestamps stand for, and from which version. Nothing is in tiered storage. */
const SPECIAL = new Map<number, { readonly since: number; readonly query?: OffsetQuery }>([
  [-1, { since: 1, query: 'latest' }],
  [-2, { since: 1, query: 'earliest' }],
  [-3, { since: 7, query: 'newest record' }],
  [-4, { since: 8, query: 'earliest' }],
  [-5, { since: 9 }],
]);

export const listOffsets = defineHandler({
  api: ListOffsets,
  async handle(request, context) {
    const counts = new Map<string, Map<number, number>>();
    for (const { name, partitions } of request.topics) {
      const ofTopic = getOrInsert(counts, name, () => new Map());
      for (const { partitionIndex } of partitions)
        ofTopic.set(partitionIndex, (ofTopic.get(partitionIndex) ?? 0) + 1);
    }

    // Partitions are searched one at a time, since a search by time may have to decompress a batch.
    const topics = [];
    for (const { name, partitions: asked } of request.topics) {
      const partitions = [];
      for (const partition of new Map(asked.map((each) => [each.partitionIndex, each])).values()) {
        const { partitionIndex } = partition;
        const isRepeated = counts.get(name)?.get(partitionIndex) !== 1;
        const found = isRepeated
          ? 'INVALID_REQUEST'
          : await lookUp(name, partition, isolationOf(request), context);
        partitions.push(
          typeof found === 'string'
            ? { partitionIndex, errorCode: KAFKA_ERRORS[found] }
            : { partitionIndex, errorCode: KAFKA_ERRORS.NONE, timestamp: found.timestampMs, ...found },
        );
      }
      topics.push({ name, partitions });
    }
    return { topics };
  },
});

async function lookUp(
  name: string,
  { partitionIndex, currentLeaderEpoch, timestamp }: Asked,
  isolation: Isolation,
  { broker, topics, version }: RequestContext,
): Promise<FoundOffset | KafkaErrorName> {
  const meaning = timestamp < 0 ? SPECIAL.get(timestamp) : { since: 1, query: { fromMs: timestamp } };
  if (!meaning || version < meaning.since) return 'UNSUPPORTED_VERSION';
  const leader = broker.partitions.findLeader(topics.byName(name), partitionIndex, currentLeaderEpoch);
  if (typeof leader === 'string') return leader;
  const found = meaning.query ? await findOffset(leader, meaning.query, isolation) : NO_OFFSET;
  return found === 'OFFSET_NOT_AVAILABLE' && version < 5 ? 'LEADER_NOT_AVAILABLE' : found;
}
