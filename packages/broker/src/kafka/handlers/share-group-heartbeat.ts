import type { TopicRecord } from '@highwater/metadata';
import { type ErrorCode, HighwaterError, QUEUE_LIMITS } from '@highwater/protocol';
import { type RequestOf, type ResponseInput, ShareGroupHeartbeat } from '@highwater/protocol/kafka';
import { HeartbeatShareMember, JOIN_EPOCH, LEAVE_EPOCH } from '@highwater/rpc';
import { isTransient } from '../../core/kafka-api.ts';
import { refuse } from '../admin/outcomes.ts';
import { defineHandler, type RequestContext } from '../handler.ts';
import {
  adminRefusalOf,
  assignmentOf,
  configOf,
  topicsNamed,
  whyInvalidMember,
  wireStatus,
} from '../share-groups/groups.ts';

type Request = RequestOf<typeof ShareGroupHeartbeat>;

const MAX_TOPICS = QUEUE_LIMITS.maxTopics;
const MAX_LABEL_LENGTH = 255;
/** A member with a topic that is not assigned yet asks this often, since the queue may start at that topic's end. */
const UNASSIGNED_INTERVAL_MS = 1000;
const RACES: ReadonlySet<ErrorCode> = new Set([
  'UNKNOWN_TOPIC_OR_PARTITION',
  'UNKNOWN_TOPIC_ID',
  'GROUP_ID_NOT_FOUND',
]);

export const shareGroupHeartbeat = defineHandler({
  api: ShareGroupHeartbeat,
  handle: (request, context) =>
    whyInvalidMember(request.groupId, request.memberId) ?? heartbeat(request, context).catch(adminRefusalOf),
});

/** Every reply has the whole assignment, so no broker need remember what the member was last told. */
async function heartbeat(
  request: Request,
  context: RequestContext,
): Promise<ResponseInput<typeof ShareGroupHeartbeat>> {
  const { groupId: group, memberId, memberEpoch, rackId, subscribedTopicNames } = request;
  const { broker, clientId, clientHost, signal } = context;
  check(request);
  const config = configOf(group, context);
  const sessionTimeoutMs = config['share.session.timeout.ms'];
  const member = await broker.coordinator.call(
    HeartbeatShareMember,
    {
      group,
      memberId,
      epoch: memberEpoch,
      rackId,
      clientId: clientId.slice(0, MAX_LABEL_LENGTH),
      host: clientHost,
      topics: subscribedTopicNames && [...new Set(subscribedTopicNames)].sort(),
      sessionTimeoutMs,
    },
    { clientLeft: signal },
  );
  if ('error' in member) return wireStatus(member.error, 'The member must join the group again.');
  if (member.epoch === LEAVE_EPOCH) return { memberId, memberEpoch };

  const assigned = await subscribe(group, topicsNamed(member.topics, context), context);
  const heartbeatIntervalMs = Math.min(
    config['share.heartbeat.interval.ms'],
    Math.floor(sessionTimeoutMs / 3),
    assigned.length < member.topics.length ? UNASSIGNED_INTERVAL_MS : Infinity,
  );
  return { memberId, memberEpoch: member.epoch, heartbeatIntervalMs, assignment: assignmentOf(assigned) };
}

function check({ memberEpoch, rackId, subscribedTopicNames: names }: Request): void {
  if (memberEpoch < LEAVE_EPOCH) refuse('INVALID_REQUEST', `There is no member epoch ${memberEpoch}.`);
  if (rackId !== null && (rackId.trim() === '' || rackId.length > MAX_LABEL_LENGTH))
    refuse('INVALID_REQUEST', `A rack's id has 1 to ${MAX_LABEL_LENGTH} characters.`);
  if (memberEpoch === JOIN_EPOCH && !names?.length)
    refuse('INVALID_REQUEST', 'A member that joins must subscribe to a topic.');
  if (names && (names.length > MAX_TOPICS || names.some(({ length }) => length > MAX_LABEL_LENGTH))) {
    const limits = `${MAX_TOPICS} topics, with names of up to ${MAX_LABEL_LENGTH} characters`;
    refuse('INVALID_REQUEST', `A member may subscribe to ${limits}.`);
  }
}

/**
 * Starts the queue on the member's topics, and returns those to assign. While the controller is away, those are the
 * ones that the queue reads already. A queue holds back a topic's retention, so a member that may not read a topic
 * cannot start one on it. That member is assigned the topic all the same, and its fetch then tells it what it lacks.
 */
async function subscribe(
  group: string,
  topics: readonly TopicRecord[],
  { broker, login }: RequestContext,
): Promise<TopicRecord[]> {
  const isDue = (topic: TopicRecord): boolean => {
    const { image } = broker.metadata;
    const queue = image.queues.get(group);
    return !(queue && image.stateTopicOf(queue, topic)) && login.caller.may('read', 'topic', topic.name);
  };
  const due = topics.filter(isDue);
  try {
    if (due.length > 0) await broker.shareGroups.subscribe(group, due);
  } catch (error) {
    // The topic or the queue may have been deleted meanwhile. The next heartbeat sees what there is then.
    const isRace = error instanceof HighwaterError && RACES.has(error.code);
    if (!isRace && !isTransient(error)) throw error;
  }
  return topics.filter((topic) => !isDue(topic));
}
