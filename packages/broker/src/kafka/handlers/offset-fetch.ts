import { KAFKA_ERRORS, OffsetFetch, type RequestOf, type ResponseInput } from '@highwater/protocol/kafka';
import {
  FetchOffsets,
  type KeyedCommit,
  partitionKey,
  type Refused,
  splitPartitionKey,
  type TopicPartitions,
} from '@highwater/service';
import { askEach, refuseMember } from '../groups.ts';
import { defineHandler, type RequestContext } from '../handler.ts';

type Asked = Pick<RequestOf<typeof OffsetFetch>, 'groupId' | 'topics'>;
type TopicReply = NonNullable<ResponseInput<typeof OffsetFetch>['topics']>[number];
type Fetched = { topics: TopicReply[] };

const PARTITION_REPLY_BYTES = 20;

export const offsetFetch = defineHandler({
  api: OffsetFetch,
  async handle(request, context) {
    const asked: readonly Asked[] = context.version >= 8 ? request.groups : [request];
    const answers = await askEach(asked, context, {
      ask: (group) => fetchGroup(group, context),
      refuse: refuseMember,
      sizeOf,
    });
    const groups = asked.map(({ groupId, topics }, index) => {
      const answer = answers[index] as Fetched | Refused;
      if (!('error' in answer)) return { groupId, errorCode: KAFKA_ERRORS.NONE, ...answer };
      const errorCode = KAFKA_ERRORS[answer.error];
      // Version 1 has no code for the whole request.
      const refused = (context.version < 2 ? (topics ?? []) : []).map(({ name, partitionIndexes }) => ({
        name,
        partitions: partitionIndexes.map((partitionIndex) => ({
          partitionIndex,
          committedOffset: -1,
          metadata: '',
          errorCode,
        })),
      }));
      return { groupId, errorCode, topics: refused };
    });
    return { ...groups[0], groups };
  },
});

async function fetchGroup(
  { groupId, topics: asked }: Asked,
  context: RequestContext,
): Promise<Fetched | Refused> {
  const wanted =
    asked?.map(({ name, partitionIndexes }) => ({
      name,
      id: context.topics.byName(name)?.id ?? null,
      partitions: partitionIndexes,
    })) ?? null;
  const answer = await context.broker.coordinator.call(FetchOffsets, { group: groupId, topics: wanted });
  if ('error' in answer) return answer;
  const offsets = new Map(answer.offsets);
  const topics = (wanted ?? topicsOf(answer.offsets, context)).map(({ name, id, partitions }) => ({
    name,
    partitions: partitions.map((partitionIndex) => {
      const {
        offset = -1,
        leaderEpoch = -1,
        metadata = '',
      } = offsets.get(partitionKey(id ?? '', partitionIndex)) ?? {};
      return {
        partitionIndex,
        committedOffset: offset,
        committedLeaderEpoch: leaderEpoch,
        metadata,
        errorCode: KAFKA_ERRORS.NONE,
      };
    }),
  }));
  return { topics };
}

/** Leaves out deleted topics. */
function topicsOf(offsets: readonly KeyedCommit[], { topics }: RequestContext): TopicPartitions[] {
  const byId = new Map<string, number[]>();
  for (const { topicId, partition } of offsets.map(([key]) => splitPartitionKey(key))) {
    if (!byId.has(topicId)) byId.set(topicId, []);
    byId.get(topicId)?.push(partition);
  }
  return [...byId].flatMap(([id, partitions]) => {
    const name = topics.byId(id)?.name;
    return name === undefined ? [] : [{ name, id, partitions: partitions.sort((a, b) => a - b) }];
  });
}

function sizeOf({ topics }: Fetched): number {
  return topics
    .flatMap(({ partitions }) => partitions)
    .reduce((sum, { metadata }) => sum + PARTITION_REPLY_BYTES + Buffer.byteLength(metadata ?? ''), 0);
}
