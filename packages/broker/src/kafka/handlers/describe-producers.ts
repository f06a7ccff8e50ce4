import { DescribeProducers, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import type { Log } from '@highwater/storage';
import { defineHandler } from '../handler.ts';

/** This many producers make a reply of about 40 MiB. */
const MAX_PRODUCERS = 1_000_000;

export const describeProducers = defineHandler({
  api: DescribeProducers,
  handle(request, { broker, topics }) {
    let count = 0;
    const describe = (name: string, partitionIndex: number) => {
      const leader =
        count < MAX_PRODUCERS
          ? broker.partitions.findLeader(topics.byName(name), partitionIndex)
          : 'MESSAGE_TOO_LARGE';
      const activeProducers = typeof leader === 'string' ? [] : producersOf(leader.leadership.log);
      count += activeProducers.length;
      return {
        partitionIndex,
        errorCode: KAFKA_ERRORS[typeof leader === 'string' ? leader : 'NONE'],
        activeProducers,
      };
    };
    return {
      topics: request.topics.map(({ name, partitionIndexes }) => ({
        name,
        partitions: partitionIndexes.map((partitionIndex) => describe(name, partitionIndex)),
      })),
    };
  },
});

function producersOf(log: Log) {
  return log.describeProducers().map(({ appendedMs, ...producer }) => ({
    ...producer,
    lastTimestamp: appendedMs,
    coordinatorEpoch: log.lastMarkerNumber(producer.producerId) % 2 ** 31 || -1,
    currentTxnStartOffset: log.openTransactions.get(producer.producerId) ?? -1,
  }));
}
