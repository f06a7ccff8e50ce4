import { type ResponseInput, ShareGroupDescribe } from '@highwater/protocol/kafka';
import { statusOf } from '../admin/outcomes.ts';
import { authorizedOperations } from '../authorized-operations.ts';
import { askEach, refuseAdmin } from '../groups/coordinator.ts';
import { defineHandler } from '../handler.ts';
import {
  assignmentOf,
  BLANK_SHARE_GROUP,
  findGroup,
  topicsNamed,
  unknownGroup,
  wireStatus,
} from '../share-groups/groups.ts';

type Described = ResponseInput<typeof ShareGroupDescribe>['groups'][number];

/** Kafka's only assignor has this name. */
const ASSIGNOR = 'simple';

export const shareGroupDescribe = defineHandler({
  api: ShareGroupDescribe,
  async handle({ groupIds, includeAuthorizedOperations }, context) {
    const describe = async (groupId: string): Promise<Omit<Described, 'groupId'>> => {
      const found = await findGroup(groupId, context);
      if (!found.exists) return { ...BLANK_SHARE_GROUP, ...statusOf(unknownGroup(groupId, found)) };
      return {
        groupState: found.members.length > 0 ? 'Stable' : 'Empty',
        groupEpoch: found.epoch,
        assignmentEpoch: found.epoch,
        assignorName: ASSIGNOR,
        members: found.members.map(({ memberId, rackId, epoch, clientId, host, topics }) => ({
          memberId,
          rackId,
          memberEpoch: epoch,
          clientId,
          // Kafka's tools expect the leading slash with which Java prints an address.
          clientHost: `/${host}`,
          subscribedTopicNames: topics,
          assignment: assignmentOf(topicsNamed(topics, context)),
        })),
        authorizedOperations: includeAuthorizedOperations
          ? authorizedOperations(context, 'group', groupId)
          : undefined,
      };
    };
    const answers = await askEach(groupIds, context, {
      ask: describe,
      refuse: refuseAdmin,
      sizeBytesOf: (described) => JSON.stringify(described).length,
    });
    const groups = answers.map(([groupId, answer]) =>
      'error' in answer
        ? { ...BLANK_SHARE_GROUP, groupId, ...wireStatus(answer.error) }
        : { ...answer, groupId },
    );
    return { groups };
  },
});
