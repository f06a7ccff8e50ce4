import type { TopicRecord } from '@highwater/metadata';
import {
  Fetch,
  KAFKA_ERRORS,
  type KafkaErrorName,
  type RequestOf,
  type ResponseInput,
} from '@highwater/protocol/kafka';
import { DelayedFetch, PartitionFetch } from '../../core/kafka-api.ts';
import { defineHandler, type RequestContext } from '../handler.ts';
import { LeaderHints } from '../leader-hints.ts';
import { isolationOf } from '../transactions/fields.ts';

type Asked = RequestOf<typeof Fetch>['topics'][number]['partitions'][number];
type PartitionReply = ResponseInput<typeof Fetch>['responses'][number]['partitions'][number];

interface Target {
  readonly topic: TopicRecord | undefined;
  readonly asked: Asked;
  readonly found: PartitionFetch | KafkaErrorName;
}

const NONE = [] as const;

/** Serves consumers only, since followers use the internal protocol. Fetch sessions (KIP-227) are declined. */
export const fetch = defineHandler({
  api: Fetch,
  async handle(request, context) {
    const { broker, config, topics, version } = context;
    if (request.sessionEpoch !== 0 && request.sessionEpoch !== -1)
      return { errorCode: KAFKA_ERRORS.FETCH_SESSION_ID_NOT_FOUND, responses: [] };

    // The reads are keyed by replica, so a partition that is named many times is read once.
    const reads = new Map<object, PartitionFetch>();
    let mayWait = true;
    const targets = request.topics.map(({ topic: name, topicId, partitions }) => {
      const topic = version >= 13 ? topics.byId(topicId) : topics.byName(name);
      return partitions.map((asked): Target => {
        const leader =
          !topic && version >= 13
            ? 'UNKNOWN_TOPIC_ID'
            : broker.partitions.findLeader(topic, asked.partition, asked.currentLeaderEpoch);
        if (typeof leader === 'string') {
          mayWait = false;
          return { topic, asked, found: leader };
        }
        const found = new PartitionFetch(
          leader,
          asked.fetchOffset,
          asked.partitionMaxBytes,
          isolationOf(request),
        );
        reads.set(leader.replica, found);
        return { topic, asked, found };
      });
    });

    const maxBytes = Math.min(request.maxBytes, config['fetch.max.bytes']);
    const limits = {
      maxBytes,
      minBytes: Math.min(request.minBytes, Math.max(1, maxBytes)),
      waitMs: mayWait && reads.size > 0 ? Math.min(request.maxWaitMs, config['request.timeout.ms']) : 0,
    };
    await new DelayedFetch([...reads.values()], limits, context).run();

    const hints = new LeaderHints(context);
    const responses = request.topics.map(({ topic, topicId }, index) => ({
      topic,
      topicId,
      partitions: (targets[index] as Target[]).map((target) => replyTo(target, hints, context)),
    }));
    return { responses, nodeEndpoints: hints.endpoints() };
  },
});

function replyTo(
  { topic, asked, found }: Target,
  hints: LeaderHints,
  { version }: RequestContext,
): PartitionReply {
  const partitionIndex = asked.partition;
  const refuse = (refusal: KafkaErrorName): PartitionReply => ({
    partitionIndex,
    errorCode: KAFKA_ERRORS[refusal],
    highWatermark: -1,
    currentLeader: version >= 16 ? hints.for(refusal, topic, partitionIndex) : undefined,
    abortedTransactions: refusal.startsWith('UNKNOWN_TOPIC') ? NONE : null,
    records: NONE,
  });
  if (typeof found === 'string') return refuse(found);
  if (found.refusal) return refuse(found.refusal);
  const { highWatermark, lastStableOffset, log } = found.leader.leadership;
  return {
    partitionIndex,
    errorCode: KAFKA_ERRORS.NONE,
    highWatermark,
    lastStableOffset,
    logStartOffset: log.startOffset,
    abortedTransactions: found.isolation === 'read_committed' ? found.aborted : null,
    records: found.batches,
  };
}
