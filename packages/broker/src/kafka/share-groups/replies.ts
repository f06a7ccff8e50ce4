import { KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { groupBy } from '@highwater/runtime';
import type { Status } from '../admin/outcomes.ts';
import type { Endpoint } from '../endpoints.ts';
import type { RequestContext } from '../handler.ts';
import { LeaderHints } from '../leader-hints.ts';
import { configOf } from './groups.ts';

const NO_HINT = { leaderId: 0, leaderEpoch: 0 };
const NO_LEADER = { leaderId: -1, leaderEpoch: -1 };

interface PartitionAnswer extends Status {
  readonly topicId: string;
  readonly partitionIndex: number;
  readonly acknowledgeErrorCode?: number;
}

interface ShareReply<Answer> {
  readonly acquisitionLockTimeoutMs: number;
  readonly responses: { topicId: string; partitions: (Answer & { currentLeader: typeof NO_HINT })[] }[];
  readonly nodeEndpoints: Endpoint[];
}

/** The reply of ShareFetch or ShareAcknowledge to a request that is refused as a whole. */
export function refuseShareRequest(status: Status): Status & { responses: []; nodeEndpoints: [] } {
  return { ...status, responses: [], nodeEndpoints: [] };
}

/** The reply of either API, with the answers grouped by topic and a hint for each partition that is led elsewhere. */
export function shareReplyOf<Answer extends PartitionAnswer>(
  group: string,
  answers: Iterable<Answer>,
  context: RequestContext,
): ShareReply<Answer> {
  const hints = new LeaderHints(context);
  const leaderFor = ({
    topicId,
    partitionIndex,
    errorCode,
    acknowledgeErrorCode,
  }: Answer): typeof NO_HINT => {
    const moved = KAFKA_ERRORS.NOT_LEADER_OR_FOLLOWER;
    if (errorCode !== moved && acknowledgeErrorCode !== moved) return NO_HINT;
    return hints.for('NOT_LEADER_OR_FOLLOWER', context.topics.byId(topicId), partitionIndex) ?? NO_LEADER;
  };
  const responses = Array.from(
    groupBy(answers, ({ topicId }) => topicId),
    ([topicId, ofTopic]) => ({
      topicId,
      partitions: ofTopic.map((answer) => ({ ...answer, currentLeader: leaderFor(answer) })),
    }),
  );
  return {
    acquisitionLockTimeoutMs: configOf(group, context)['share.record.lock.duration.ms'],
    responses,
    nodeEndpoints: hints.endpoints() ?? [],
  };
}
