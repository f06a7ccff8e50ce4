import { changesOfMove } from '@highwater/metadata';
import { ListPartitionReassignments } from '@highwater/protocol/kafka';
import { SUCCESS } from '../admin/outcomes.ts';
import { defineHandler } from '../handler.ts';

/** As in Kafka, a partition that is unknown or not moving is left out. */
export const listPartitionReassignments = defineHandler({
  api: ListPartitionReassignments,
  handle(request, { broker }) {
    const wanted =
      request.topics &&
      new Set(
        request.topics.flatMap(({ name, partitionIndexes }) =>
          partitionIndexes.map((index) => `${name}/${index}`),
        ),
      );
    const { image } = broker.metadata;
    const topics = image.userTopics.flatMap((topic) => {
      const partitions = [...image.partitionsOf(topic)].flatMap(([partitionIndex, state]) => {
        if (!state.move || wanted?.has(`${topic.name}/${partitionIndex}`) === false) return [];
        const { target, adding, removing } = changesOfMove(state);
        const replicas = [...target, ...removing];
        return { partitionIndex, replicas, addingReplicas: adding, removingReplicas: removing };
      });
      return partitions.length > 0 ? { name: topic.name, partitions } : [];
    });
    return { ...SUCCESS, topics };
  },
});
