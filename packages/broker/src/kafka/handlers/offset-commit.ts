import { KAFKA_ERRORS, type KafkaErrorName, OffsetCommit, type RequestOf } from '@highwater/protocol/kafka';
import { CommitOffsets, type KeyedCommit, partitionKey } from '@highwater/service';
import { claimOf } from '../../core/groups/kafka-members.ts';
import { refuseMember } from '../groups.ts';
import { defineHandler, type RequestContext } from '../handler.ts';

type Request = RequestOf<typeof OffsetCommit>;

/** A commit is one append to the coordinator's log, in which each offset repeats the group's name. */
const MAX_COMMIT_BYTES = 8 * 1024 * 1024;
const OFFSET_OVERHEAD_BYTES = 64;

export const offsetCommit = defineHandler({
  api: OffsetCommit,
  async handle(request, context) {
    const offsets: KeyedCommit[] = [];
    const replies: { errorCode: number }[] = [];
    const topics = request.topics.map(({ name, partitions }) => {
      const topic = context.topics.byName(name);
      return {
        name,
        partitions: partitions.map(
          ({ partitionIndex, committedOffset, committedLeaderEpoch, committedMetadata }) => {
            const reply = { partitionIndex, errorCode: KAFKA_ERRORS.UNKNOWN_TOPIC_OR_PARTITION };
            if (!topic || partitionIndex < 0 || partitionIndex >= topic.partition_count) return reply;
            const leaderEpoch = committedLeaderEpoch < 0 ? undefined : committedLeaderEpoch;
            const committed = {
              offset: committedOffset,
              leaderEpoch,
              metadata: committedMetadata || undefined,
            };
            offsets.push([partitionKey(topic.id, partitionIndex), committed]);
            replies.push(reply);
            return reply;
          },
        ),
      };
    });
    if (offsets.length === 0) return { topics };
    const outcome = await commit(request, offsets, context);
    for (const [index, reply] of replies.entries())
      reply.errorCode =
        KAFKA_ERRORS[typeof outcome === 'string' ? outcome : (outcome[index] as KafkaErrorName)];
    return { topics };
  },
});

/** Resolves to one outcome for all the offsets, or to one for each. */
async function commit(
  request: Request,
  offsets: readonly KeyedCommit[],
  { broker, version }: RequestContext,
): Promise<KafkaErrorName | readonly KafkaErrorName[]> {
  const overheadBytes = offsets.length * (OFFSET_OVERHEAD_BYTES + Buffer.byteLength(request.groupId));
  const sizeBytes = offsets.reduce(
    (sum, [, { metadata = '' }]) => sum + Buffer.byteLength(metadata),
    overheadBytes,
  );
  if (sizeBytes > MAX_COMMIT_BYTES) return 'INVALID_COMMIT_OFFSET_SIZE';
  const claim = claimOf({ ...request, generationId: request.generationIdOrMemberEpoch });
  const answer = await broker.coordinator.call(CommitOffsets, { ...claim, offsets }).catch(refuseMember);
  if ('errors' in answer) return answer.errors;
  return answer.error === 'GROUP_ID_NOT_FOUND' && version < 9 ? 'ILLEGAL_GENERATION' : answer.error;
}
