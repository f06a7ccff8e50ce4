import { KAFKA_ERRORS, type RequestOf, type ResponseInput, ShareFetch } from '@highwater/protocol/kafka';
import { type PartitionKey, partitionKey } from '@highwater/rpc';
import { getOrInsert, sleep } from '@highwater/runtime';
import { type Status, SUCCESS } from '../admin/outcomes.ts';
import { defineHandler, type RequestContext } from '../handler.ts';
import {
  type Acknowledged,
  acknowledgeAll,
  type NamedPartition,
  namedPartitions,
} from '../share-groups/acknowledgements.ts';
import { DelayedShareFetch, type Fetched } from '../share-groups/delayed-share-fetch.ts';
import { whyInvalidMember, wireStatus } from '../share-groups/groups.ts';
import { refuseShareRequest, shareReplyOf } from '../share-groups/replies.ts';
import { CLOSE_EPOCH, OPEN_EPOCH, type ShareSession } from '../share-groups/share-sessions.ts';

type Request = RequestOf<typeof ShareFetch>;
type Reply = ResponseInput<typeof ShareFetch>;
type PartitionReply = Reply['responses'][number]['partitions'][number];
type Answer = Omit<PartitionReply, 'currentLeader'> &
  Status & { topicId: string; acknowledgeErrorCode: number };

/** The acquire modes of KIP-1206. */
const BATCH_OPTIMIZED = 0;
const RECORD_LIMIT = 1;

/** Acknowledges records, and then locks more. It answers as soon as it has any, whatever `minBytes` says. */
export const shareFetch = defineHandler({
  api: ShareFetch,
  async handle(request, context) {
    const { shareSessions, config, clock, signal } = context;
    const { shareSessionEpoch: epoch } = request;
    const waitMs = Math.min(request.maxWaitMs, config['request.timeout.ms']);
    const named = namedPartitions(request);
    const acknowledging = named.filter(({ batches }) => batches.length > 0);
    const session = whyInvalid(request, acknowledging) ?? sessionFor(request, named, context);
    if ('errorCode' in session) {
      // A client that finds no room tries again at once.
      if (session.errorCode === KAFKA_ERRORS.SHARE_SESSION_LIMIT_REACHED) await sleep(clock, waitMs, signal);
      return refuseShareRequest(session);
    }

    const { maxRecords } = request;
    const maxBytes = Math.min(request.maxBytes, config['fetch.max.bytes']);
    const wholeBatches = request.shareAcquireMode === BATCH_OPTIMIZED;
    const fetch = new DelayedShareFetch(session, { maxRecords, maxBytes, waitMs, wholeBatches }, context);
    const wantsRecords =
      epoch !== CLOSE_EPOCH && maxRecords > 0 && maxBytes > 0 && session.partitions.size > 0;
    return shareSessions.serve(session, epoch, async () => {
      const [acknowledged, fetched] = await Promise.all([
        acknowledgeAll(session, acknowledging, request, context),
        wantsRecords ? fetch.run() : [],
      ]);
      if (!signal.aborted) return shareReplyOf(session.group, answersOf(acknowledged, fetched), context);
      await fetch.giveBack();
      const refused = fetched.filter(({ outcome }) => 'errorCode' in outcome);
      return shareReplyOf(session.group, answersOf(acknowledged, refused), context);
    });
  },
});

function whyInvalid(request: Request, acknowledging: readonly NamedPartition[]): Status | undefined {
  const { shareAcquireMode: mode, maxWaitMs, minBytes, maxBytes, maxRecords } = request;
  if (mode !== BATCH_OPTIMIZED && mode !== RECORD_LIMIT)
    return wireStatus('INVALID_REQUEST', `There is no acquire mode ${mode}.`);
  if (request.isRenewAck && (maxWaitMs || minBytes || maxBytes || maxRecords))
    return wireStatus('INVALID_REQUEST', 'A request that renews locks must have limits and a wait of 0.');
  if (request.shareSessionEpoch === OPEN_EPOCH && acknowledging.length > 0)
    return wireStatus(
      'INVALID_REQUEST',
      'The request that opens a share session cannot acknowledge records.',
    );
  return whyInvalidMember(request.groupId, request.memberId);
}

function sessionFor(
  { groupId, memberId, shareSessionEpoch: epoch, forgottenTopicsData }: Request,
  added: readonly NamedPartition[],
  { shareSessions, signal }: RequestContext,
): ShareSession | Status {
  const ref = { group: groupId ?? '', member: memberId ?? '' };
  if (epoch === OPEN_EPOCH) return shareSessions.open(ref, { added, forgotten: [] }, signal);
  const forgotten = forgottenTopicsData.flatMap(({ topicId, partitions }) =>
    partitions.map((partition) => partitionKey(topicId, partition)),
  );
  return shareSessions.resume(ref, epoch, { added, forgotten });
}

/** A partition is in the reply only if it has acknowledgements, records or an error. */
function answersOf(acknowledged: readonly Acknowledged[], fetched: readonly Fetched[]): Iterable<Answer> {
  const answers = new Map<PartitionKey, Answer>();
  const answerFor = ({ topicId, partition }: { topicId: string; partition: number }): Answer =>
    getOrInsert(answers, partitionKey(topicId, partition), () => ({
      topicId,
      partitionIndex: partition,
      ...SUCCESS,
      acknowledgeErrorCode: KAFKA_ERRORS.NONE,
      records: [],
      acquiredRecords: [],
    }));
  for (const { target, outcome } of fetched) {
    if ('errorCode' in outcome) Object.assign(answerFor(target), outcome);
    else {
      const acquiredRecords = outcome.ranges.map(([firstOffset, lastOffset, deliveryCount]) => ({
        firstOffset,
        lastOffset,
        deliveryCount,
      }));
      Object.assign(answerFor(target), { records: outcome.batches, acquiredRecords });
    }
  }
  for (const each of acknowledged) {
    const { errorCode: acknowledgeErrorCode, errorMessage: acknowledgeErrorMessage } = each.status;
    Object.assign(answerFor(each), { acknowledgeErrorCode, acknowledgeErrorMessage });
  }
  return answers.values();
}
