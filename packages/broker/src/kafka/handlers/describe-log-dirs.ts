import { resolve } from 'node:path';
import { type DiskSpace, diskSpace } from '@highwater/os';
import { DescribeLogDirs, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { partitionKey } from '@highwater/rpc';
import { defineHandler } from '../handler.ts';

/** A replica whose log is offline is left out. */
export const describeLogDirs = defineHandler({
  api: DescribeLogDirs,
  async handle(request, { broker, config }) {
    const logDir = resolve(config['log.dirs']);
    const space = spaceOf(logDir);
    if (!space) return { results: [{ errorCode: KAFKA_ERRORS.KAFKA_STORAGE_ERROR, logDir, topics: [] }] };

    const wanted =
      request.topics &&
      new Set(
        request.topics.flatMap(({ topic, partitions }) => partitions.map((index) => `${topic}/${index}`)),
      );
    const { image } = broker.metadata;
    const topics = image.userTopics.flatMap((topic) => {
      const partitions = [...image.partitionsOf(topic)].flatMap(([partitionIndex]) => {
        const partitionSize = broker.partitions.sizeBytesOf(partitionKey(topic.id, partitionIndex));
        if (partitionSize === undefined || wanted?.has(`${topic.name}/${partitionIndex}`) === false)
          return [];
        return { partitionIndex, partitionSize, offsetLag: 0, isFutureKey: false };
      });
      return partitions.length > 0 ? { name: topic.name, partitions } : [];
    });
    const { totalBytes, freeBytes: usableBytes } = space;
    return { results: [{ errorCode: KAFKA_ERRORS.NONE, logDir, topics, totalBytes, usableBytes }] };
  },
});

function spaceOf(logDir: string): DiskSpace | undefined {
  try {
    return diskSpace(logDir);
  } catch {
    return undefined;
  }
}
