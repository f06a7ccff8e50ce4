import { ShareAcknowledge } from '@highwater/protocol/kafka';
import { defineHandler } from '../handler.ts';
import { acknowledgeAll, namedPartitions } from '../share-groups/acknowledgements.ts';
import { whyInvalidMember, wireStatus } from '../share-groups/groups.ts';
import { refuseShareRequest, shareReplyOf } from '../share-groups/replies.ts';
import { OPEN_EPOCH } from '../share-groups/share-sessions.ts';

const CANNOT_OPEN = wireStatus('INVALID_SHARE_SESSION_EPOCH', 'Only ShareFetch opens a share session.');

export const shareAcknowledge = defineHandler({
  api: ShareAcknowledge,
  handle(request, context) {
    const { shareSessions } = context;
    const { groupId, memberId, shareSessionEpoch: epoch } = request;
    const ref = { group: groupId ?? '', member: memberId ?? '' };
    const session =
      whyInvalidMember(ref.group, ref.member) ??
      (epoch === OPEN_EPOCH ? CANNOT_OPEN : shareSessions.resume(ref, epoch));
    if ('errorCode' in session) return refuseShareRequest(session);
    return shareSessions.serve(session, epoch, async () => {
      const acknowledged = await acknowledgeAll(session, namedPartitions(request), request, context);
      const answers = acknowledged.map(({ topicId, partition, status }) => ({
        topicId,
        partitionIndex: partition,
        ...status,
      }));
      return shareReplyOf(session.group, answers, context);
    });
  },
});
