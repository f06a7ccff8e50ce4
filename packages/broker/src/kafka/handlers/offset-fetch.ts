import { KAFKA_ERRORS, OffsetFetch, type RequestOf } from '@highwater/protocol/kafka';
import { FetchOffsets, partitionKey, type Refused } from '@highwater/rpc';
import {
  askEach,
  type FetchedTopic,
  namePartitions,
  refuseMember,
  withoutOffsets,
} from '../groups/coordinator.ts';
import { defineHandler, type RequestContext } from '../handler.ts';

type Asked = Pick<RequestOf<typeof OffsetFetch>, 'groupId' | 'topics'>;
type Fetched = { topics: FetchedTopic[] };

const PARTITION_REPLY_BYTES = 20;

export const offsetFetch = defineHandler({
  api: OffsetFetch,
  async handle(request, context) {
    const asked: readonly Asked[] = context.version >= 8 ? request.groups : [request];
    const answers = await askEach(asked, context, {
      ask: (group) => fetchGroup(group, request.requireStable, context),
      refuse: refuseMember,
      sizeBytesOf,
    });
    const groups = answers.map(([{ groupId, topics }, answer]) => {
      if (!('error' in answer)) return { groupId, errorCode: KAFKA_ERRORS.NONE, ...answer };
      const errorCode = KAFKA_ERRORS[answer.error];
      // Version 1 has no code for the whole request.
      const named = context.version < 2 ? (topics ?? []) : [];
      const refused = named.map(({ name, partitionIndexes }) =>
        withoutOffsets(name, partitionIndexes, errorCode),
      );
      return { groupId, errorCode, topics: refused };
    });
    return { ...groups[0], groups };
  },
});

async function fetchGroup(
  { groupId, topics: asked }: Asked,
  requireStable: boolean,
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
  // Most clients would not notice by themselves that an unclean election truncated the log below their commit.
  const offsets = new Map(await context.broker.rewindCutCommits(answer.offsets));
  const unstable = new Set(requireStable ? answer.unstable : []);
  const topics = (wanted ?? namePartitions(offsets.keys(), context)).map(({ name, id, partitions }) => ({
    name,
    partitions: partitions.map((partitionIndex) => {
      const key = partitionKey(id ?? '', partitionIndex);
      const isUnstable = unstable.has(key);
      const {
        offset = -1,
        leaderEpoch = -1,
        metadata = '',
      } = (isUnstable ? undefined : offsets.get(key)) ?? {};
      return {
        partitionIndex,
        committedOffset: offset,
        committedLeaderEpoch: leaderEpoch,
        metadata,
        errorCode: KAFKA_ERRORS[isUnstable ? 'UNSTABLE_OFFSET_COMMIT' : 'NONE'],
      };
    }),
  }));
  return { topics };
}

function sizeBytesOf({ topics }: Fetched): number {
  return topics
    .flatMap(({ partitions }) => partitions)
    .reduce((sum, { metadata }) => sum + PARTITION_REPLY_BYTES + Buffer.byteLength(metadata ?? ''), 0);
}
