import { Admin, Producer } from '@highwater/client';
import { type Cluster, type ClusterOptions, startCluster } from '@highwater/testing';
import { afterAll, beforeAll } from 'vitest';

export const range = (count: number, from = 0) => Array.from({ length: count }, (_, index) => from + index);

/** One cluster for a test file, and ways to fill it and look into it. */
export function sharedCluster(options?: ClusterOptions) {
  let topicCount = 0;
  const shared = {
    cluster: undefined as Cluster,
    admin: undefined as Admin,

    /** A new topic that holds 0 to `count` - 1, with the value n in partition n mod `partitions`. */
    async topicWith(count: number, partitions = 1, config?: Record<string, string>) {
      const topic = `topic-${++topicCount}`;
      await shared.admin.createTopic({ name: topic, partitions, config });
      await shared.write(topic, range(count), partitions);
      return topic;
    },

    async write(topic: string, values: number[], partitions = 1) {
      await using producer = new Producer({ bootstrap: shared.cluster.bootstrap });
      await Promise.all(
        values.map((value) => producer.send({ topic, value, partition: value % partitions })),
      );
    },

    /** By partition, with 0 for one that has no commit. */
    async committed(group: string) {
      const offsets: number[] = [];
      for (const { partition, offset } of (await shared.admin.describeGroup(group)).offsets)
        offsets[partition] = offset ?? 0;
      return Array.from(offsets, (offset) => offset ?? 0);
    },
  };
  beforeAll(async () => {
    shared.cluster = await startCluster(options);
    shared.admin = new Admin({ bootstrap: shared.cluster.bootstrap });
  });
  afterAll(async () => {
    await shared.admin?.close();
    await shared.cluster?.stop();
  });
  return shared;
}

/** The values of the next records. It stops the consumer, so all of them count as handled. */
export async function takeAndStop(consumer, count: number) {
  const values = [];
  for await (const { value } of consumer) if (values.push(value) === count) consumer.stop();
  return values;
}
