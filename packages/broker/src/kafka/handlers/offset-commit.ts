import { OffsetCommit } from '@highwater/protocol/kafka';
import { CommitOffsets } from '@highwater/rpc';
import { commitTopics } from '../groups/commit-topics.ts';
import { refuseMember } from '../groups/coordinator.ts';
import { memberOf } from '../groups/membership.ts';
import { defineHandler } from '../handler.ts';

export const offsetCommit = defineHandler({
  api: OffsetCommit,
  handle: (request, context) =>
    commitTopics(request, context, async (offsets) => {
      const member = memberOf({ ...request, generationId: request.generationIdOrMemberEpoch });
      const answer = await context.broker.coordinator
        .call(
          CommitOffsets,
          { ...member, offsets, sequence: context.commitOrder.next() },
          { clientLeft: context.signal },
        )
        .catch(refuseMember);
      if ('errors' in answer) return answer.errors;
      return answer.error === 'GROUP_ID_NOT_FOUND' && context.version < 9
        ? 'ILLEGAL_GENERATION'
        : answer.error;
    }),
});
