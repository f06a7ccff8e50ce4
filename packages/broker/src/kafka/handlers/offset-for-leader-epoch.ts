import { KAFKA_ERRORS, OffsetForLeaderEpoch } from '@highwater/protocol/kafka';
import { findLed } from '../../core/partition/direct/leaders.ts';
import { findEpochEnd } from '../../core/partition/direct/offsets.ts';
import { defineHandler } from '../handler.ts';

/** Lets a consumer find out whether the log was truncated below its position (KIP-320). */
export const offsetForLeaderEpoch = defineHandler({
  api: OffsetForLeaderEpoch,
  handle: (request, { broker, topics }) => ({
    topics: request.topics.map(({ topic, partitions }) => ({
      topic,
      partitions: partitions.map(({ partition, currentLeaderEpoch, leaderEpoch }) => {
        const led = findLed(broker, topics.byName(topic), partition, currentLeaderEpoch);
        if (typeof led === 'string') return { partition, errorCode: KAFKA_ERRORS[led] };
        const { epoch, endOffset } = findEpochEnd(led.leadership, leaderEpoch);
        return { partition, errorCode: KAFKA_ERRORS.NONE, leaderEpoch: epoch, endOffset };
      }),
    })),
  }),
});
