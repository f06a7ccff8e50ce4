import { isExactInt64 } from '@highwater/protocol';
import {
  KAFKA_ERRORS,
  type KafkaErrorName,
  type OffsetCommit,
  type RequestOf,
  type ResponseInput,
} from '@highwater/protocol/kafka';
import { type KeyedCommit, partitionKey } from '@highwater/rpc';
import type { RequestContext } from '../handler.ts';

type Request = Pick<RequestOf<typeof OffsetCommit>, 'groupId' | 'topics'>;

/** A commit is one append to the coordinator's log, in which each offset repeats the group's name. */
const MAX_COMMIT_BYTES = 8 * 1024 * 1024;
const OFFSET_OVERHEAD_BYTES = 64;

/** What OffsetCommit and TxnOffsetCommit share. `commit` resolves to one error for all offsets, or to one for each. */
export async function commitTopics(
  request: Request,
  context: RequestContext,
  commit: (offsets: readonly KeyedCommit[]) => Promise<KafkaErrorName | readonly KafkaErrorName[]>,
): Promise<Pick<ResponseInput<typeof OffsetCommit>, 'topics'>> {
  const { image } = context.broker.metadata;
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
          if (!isExactInt64(committedOffset))
            return { ...reply, errorCode: KAFKA_ERRORS.OFFSET_OUT_OF_RANGE };
          const leaderEpoch = committedLeaderEpoch < 0 ? undefined : committedLeaderEpoch;
          const committed = {
            offset: committedOffset,
            leaderEpoch,
            validInEpoch:
              leaderEpoch === undefined ? image.partition(topic, partitionIndex)?.leader_epoch : undefined,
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
  const outcome =
    sizeOf(request, offsets) > MAX_COMMIT_BYTES ? 'INVALID_COMMIT_OFFSET_SIZE' : await commit(offsets);
  for (const [index, reply] of replies.entries())
    reply.errorCode =
      KAFKA_ERRORS[typeof outcome === 'string' ? outcome : (outcome[index] as KafkaErrorName)];
  return { topics };
}

function sizeOf({ groupId }: Request, offsets: readonly KeyedCommit[]): number {
  const overheadBytes = offsets.length * (OFFSET_OVERHEAD_BYTES + Buffer.byteLength(groupId));
  return offsets.reduce((sum, [, { metadata = '' }]) => sum + Buffer.byteLength(metadata), overheadBytes);
}
