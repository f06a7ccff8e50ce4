import { KAFKA_ERRORS, OffsetForLeaderEpoch } from '@highwater/protocol/kafka';
import { findEpochEnd } from '../../core/kafka-api.ts';
import { defineHandler } from '../handler.ts';

/** Lets a consumer find out whether the log was truncated below its position (KIP-320). */
export const offsetForLeaderEpoch = defineHandler({
  api: OffsetForLeaderEpoch,
  handle: (request, { broker, topics }) => ({
    topics: request.topics.map(({ topic, partitions }) => ({
      topic,
      partitions: partitions.map(({ partition, currentLeaderEpoch, leaderEpoch }) => {
        const leader = broker.partitions.findLeader(topics.byName(topic), partition, currentLeaderEpoch);
        if (typeof leader === 'string') return { partition, errorCode: KAFKA_ERRORS[leader] };
        const { epoch, endOffset } = findEpochEnd(leader.leadership, leaderEpoch);
        return { partition, errorCode: KAFKA_ERRORS.NONE, leaderEpoch: epoch, endOffset };
      }),
    })),
  }),
});
