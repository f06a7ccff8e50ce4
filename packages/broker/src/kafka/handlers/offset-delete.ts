import { KAFKA_ERRORS, type KafkaErrorName, OffsetDelete } from '@highwater/protocol/kafka';
import { DeleteOffsets } from '@highwater/rpc';
import { refuseAdmin } from '../groups/coordinator.ts';
import { defineHandler } from '../handler.ts';

export const offsetDelete = defineHandler({
  api: OffsetDelete,
  async handle(request, { broker, topics: directory }) {
    const asked = request.topics.map(({ name, partitions }) => ({
      name,
      id: directory.byName(name)?.id ?? null,
      partitions: partitions.map(({ partitionIndex }) => partitionIndex),
    }));
    const answer = await broker.coordinator
      .call(DeleteOffsets, { group: request.groupId, topics: asked })
      .catch(refuseAdmin);
    if ('error' in answer) return { errorCode: KAFKA_ERRORS[answer.error], topics: [] };
    const topics = asked.map(({ name, partitions }, index) => {
      const count = directory.byName(name)?.partition_count ?? 0;
      const errorOf = (partition: number): KafkaErrorName =>
        partition >= 0 && partition < count
          ? (answer.errors[index] as KafkaErrorName)
          : 'UNKNOWN_TOPIC_OR_PARTITION';
      return {
        name,
        partitions: partitions.map((partitionIndex) => ({
          partitionIndex,
          errorCode: KAFKA_ERRORS[errorOf(partitionIndex)],
        })),
      };
    });
    return { errorCode: KAFKA_ERRORS.NONE, topics };
  },
});
