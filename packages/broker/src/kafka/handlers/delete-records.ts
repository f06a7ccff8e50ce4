import { DeleteRecords, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { partitionKey } from '@highwater/rpc';
import { getOrInsert } from '@highwater/runtime';
import { countdown, refusalOf } from '../admin/outcomes.ts';
import { defineHandler } from '../handler.ts';

interface Outcome {
  readonly errorCode: number;
  readonly lowWatermark: number;
}

const HIGH_WATERMARK = -1;

export const deleteRecords = defineHandler({
  api: DeleteRecords,
  async handle({ topics, timeoutMs }, context) {
    const waiting = { waitMs: countdown(timeoutMs, context), signal: context.signal };
    const remove = async (name: string, partition: number, offset: number): Promise<Outcome> => {
      const topic = context.topics.byName(name);
      if (!topic || !context.broker.metadata.image.partition(topic, partition))
        return { errorCode: KAFKA_ERRORS.UNKNOWN_TOPIC_OR_PARTITION, lowWatermark: -1 };
      const below = offset === HIGH_WATERMARK ? 'high-watermark' : offset;
      return context.broker.partitions.deleteRecords(partitionKey(topic.id, partition), below, waiting).then(
        (lowWatermark) => ({ errorCode: KAFKA_ERRORS.NONE, lowWatermark }),
        (error: unknown) => ({ errorCode: refusalOf(error).errorCode, lowWatermark: -1 }),
      );
    };

    // As in Kafka, the last offset given for a partition counts.
    const wanted = new Map<string, Map<number, number>>();
    for (const { name, partitions } of topics) {
      const offsets = getOrInsert(wanted, name, () => new Map());
      for (const { partitionIndex, offset } of partitions) offsets.set(partitionIndex, offset);
    }
    const answers = Array.from(wanted, async ([name, offsets]) => ({
      name,
      partitions: await Promise.all(
        Array.from(offsets, async ([partitionIndex, offset]) => ({
          partitionIndex,
          ...(await remove(name, partitionIndex, offset)),
        })),
      ),
    }));
    return { topics: await Promise.all(answers) };
  },
});
