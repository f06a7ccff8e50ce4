import type { PartitionState, TopicRecord } from '@highwater/metadata';
import type { ErrorCode } from '@highwater/protocol';
import {
  KAFKA_ERRORS,
  Metadata,
  type RequestOf,
  type ResponseInput,
  wireCodeOf,
  ZERO_UUID,
} from '@highwater/protocol/kafka';
import { authorizedOperations } from '../authorized-operations.ts';
import { controllerIdAmong, liveEndpoints } from '../endpoints.ts';
import { defineHandler, HANG_UP, type RequestContext } from '../handler.ts';

type Request = RequestOf<typeof Metadata>;
type TopicReply = ResponseInput<typeof Metadata>['topics'][number];
type PartitionReply = TopicReply['partitions'][number];

export const metadata = defineHandler({
  api: Metadata,
  async handle(request, context) {
    const { broker, version, listenerName } = context;
    const asked = version === 0 && request.topics?.length === 0 ? null : request.topics;
    if (version < 12 && asked?.some(({ name, topicId }) => name === null || topicId !== ZERO_UUID)) {
      const errorCode = KAFKA_ERRORS.INVALID_REQUEST;
      return { brokers: [], topics: asked.map((topic) => ({ ...topic, errorCode, partitions: [] })) };
    }
    const found = asked ? await lookUp(asked, request, context) : broker.metadata.image.userTopics;
    const brokers = liveEndpoints(context);
    // Some clients would take an empty list for the truth, and forget every address that they know.
    if (brokers.length === 0) return HANG_UP;
    const reachable = new Set(brokers.map(({ nodeId }) => nodeId));
    return {
      brokers,
      clusterId: broker.describeCluster(listenerName).clusterId,
      controllerId: controllerIdAmong(brokers, context),
      topics: found.map((topic) => ({
        ...('errorCode' in topic ? topic : describeTopic(topic, reachable, context)),
        topicAuthorizedOperations: request.includeTopicAuthorizedOperations
          ? authorizedOperations(context, 'topic', topic.name ?? '')
          : undefined,
      })),
      clusterAuthorizedOperations: request.includeClusterAuthorizedOperations
        ? authorizedOperations(context, 'cluster')
        : undefined,
    };
  },
});

/** Finds each topic once, however often it is named. As in Kafka, names are ignored if any id is given. */
async function lookUp(
  asked: NonNullable<Request['topics']>,
  request: Request,
  { topics, signal }: RequestContext,
): Promise<(TopicRecord | TopicReply)[]> {
  const ids = new Set(asked.map(({ topicId }) => topicId).filter((id) => id !== ZERO_UUID));
  if (ids.size > 0) {
    const errorCode = KAFKA_ERRORS.UNKNOWN_TOPIC_ID;
    return Array.from(ids, (id) => topics.byId(id) ?? { errorCode, name: null, topicId: id, partitions: [] });
  }
  const names = [...new Set(asked.map(({ name }) => name ?? ''))];
  const found = await topics.lookUp(names, request.allowAutoTopicCreation, signal);
  return found.map((topic: TopicRecord | ErrorCode, index) =>
    typeof topic === 'string'
      ? { errorCode: wireCodeOf(topic), name: names[index] as string, partitions: [] }
      : topic,
  );
}

function describeTopic(topic: TopicRecord, reachable: Set<number>, context: RequestContext): TopicReply {
  const { image } = context.broker.metadata;
  const partitions = Array.from({ length: topic.partition_count }, (_, index) =>
    describePartition(index, image.partition(topic, index), reachable, context),
  );
  return { errorCode: KAFKA_ERRORS.NONE, name: topic.name, topicId: topic.id, partitions };
}

function describePartition(
  partitionIndex: number,
  state: PartitionState | undefined,
  reachable: Set<number>,
  { broker, version }: RequestContext,
): PartitionReply {
  const { leader = null, leader_epoch: leaderEpoch = -1, replicas = [], isr = [] } = state ?? {};
  const offlineReplicas = replicas.filter((id) => !reachable.has(id));
  // Version 0 has no list of offline replicas, so it leaves them out and says so.
  const listed = (ids: readonly number[]): readonly number[] =>
    version === 0 ? ids.filter((id) => reachable.has(id)) : ids;
  const leaderId = leader !== null && reachable.has(leader) ? leader : -1;
  let errorCode: number = KAFKA_ERRORS.NONE;
  if (leaderId === -1) {
    const lacksListener = version >= 6 && leader !== null && broker.metadata.image.isLive(leader);
    errorCode = lacksListener ? KAFKA_ERRORS.LISTENER_NOT_FOUND : KAFKA_ERRORS.LEADER_NOT_AVAILABLE;
  } else if (version === 0 && offlineReplicas.length > 0) errorCode = KAFKA_ERRORS.REPLICA_NOT_AVAILABLE;
  return {
    errorCode,
    partitionIndex,
    leaderId,
    leaderEpoch,
    replicaNodes: listed(replicas),
    isrNodes: listed(isr),
    offlineReplicas,
  };
}
