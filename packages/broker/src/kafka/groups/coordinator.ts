import { HighwaterError, murmur2 } from '@highwater/protocol';
import {
  KAFKA_ERRORS,
  type KafkaErrorName,
  type OffsetFetch,
  type ResponseInput,
} from '@highwater/protocol/kafka';
import { type PartitionKey, type Refused, splitPartitionKey, type TopicPartitions } from '@highwater/rpc';
import { groupBy } from '@highwater/runtime';
import { isTransient } from '../../core/kafka-api.ts';
import type { Endpoint } from '../endpoints.ts';
import type { RequestContext } from '../handler.ts';

// What the handlers of the group APIs share.

export type FetchedTopic = NonNullable<ResponseInput<typeof OffsetFetch>['topics']>[number];

const GROUPS_AT_ONCE = 8;
const MAX_REPLY_BYTES = 64 * 1024 * 1024;

/**
 * The broker to name as a group's coordinator. Any would do, since all forward to the coordinator service.
 * The choice is by rendezvous hashing: groups spread evenly, and a broker's death moves only that broker's groups.
 */
export function brokerFor(group: string, endpoints: readonly Endpoint[]): Endpoint | undefined {
  let best: Endpoint | undefined;
  let bestRank = Number.NEGATIVE_INFINITY;
  for (const endpoint of endpoints) {
    const rank = murmur2(Buffer.from(`${endpoint.nodeId}/${group}`));
    if (rank > bestRank) [best, bestRank] = [endpoint, rank];
  }
  return best;
}

/** A transient error becomes NOT_COORDINATOR, the only code after which every consumer, however old, retries. */
export function refuseMember(error: unknown): Refused {
  return refuse(error, 'NOT_COORDINATOR');
}

export function refuseAdmin(error: unknown): Refused {
  return refuse(error, 'COORDINATOR_NOT_AVAILABLE');
}

function refuse(error: unknown, ifTransient: KafkaErrorName): Refused {
  if (!(error instanceof HighwaterError)) throw error;
  const { code } = error;
  if (isTransient(error)) return { error: ifTransient };
  return { error: code in KAFKA_ERRORS ? (code as KafkaErrorName) : 'UNKNOWN_SERVER_ERROR' };
}

/** Groups the partitions by topic, and names the topics. Deleted topics are left out. */
export function namePartitions(keys: Iterable<PartitionKey>, { topics }: RequestContext): TopicPartitions[] {
  const byId = groupBy(Array.from(keys, splitPartitionKey), ({ topicId }) => topicId);
  return [...byId].flatMap(([id, ofTopic]) => {
    const name = topics.byId(id)?.name;
    const partitions = ofTopic.map(({ partition }) => partition).sort((a, b) => a - b);
    return name === undefined ? [] : [{ name, id, partitions }];
  });
}

/** The fields of DescribeGroups' answer for a group that is refused. */
export const BLANK_GROUP = { groupState: '', protocolType: '', protocolData: '', members: [] };

/** OffsetFetch's answer for a topic that is refused. */
export function withoutOffsets(name: string, indexes: readonly number[], errorCode: number): FetchedTopic {
  const refusal = { committedOffset: -1, metadata: '', errorCode };
  return { name, partitions: indexes.map((partitionIndex) => ({ partitionIndex, ...refusal })) };
}

export interface GroupQuestion<Item, Answer> {
  ask(item: Item): Promise<Answer | Refused>;
  refuse(error: unknown): Refused;
  sizeBytesOf(answer: Answer): number;
}

/** Asks the coordinator about each item, and pairs each with its answer. Once it is unreachable or the reply is full, the rest are refused. */
export async function askEach<Item, Answer extends object>(
  items: readonly Item[],
  { signal }: RequestContext,
  question: GroupQuestion<Item, Answer>,
): Promise<[Item, Answer | Refused][]> {
  const answers: (Answer | Refused)[] = [];
  let sizeBytes = 0;
  let rest: Refused | undefined;
  const askOne = async (item: Item): Promise<Answer | Refused> => {
    try {
      const answer = await question.ask(item);
      if ('error' in answer) return answer;
      sizeBytes += question.sizeBytesOf(answer);
      if (sizeBytes <= MAX_REPLY_BYTES) return answer;
      rest = { error: 'MESSAGE_TOO_LARGE' };
      return rest;
    } catch (error) {
      if (isTransient(error)) rest = question.refuse(error);
      return question.refuse(error);
    }
  };
  while (answers.length < items.length && !rest) {
    const next = items.slice(answers.length, answers.length + GROUPS_AT_ONCE);
    answers.push(...(await Promise.all(next.map(askOne))));
    if (signal.aborted) rest = { error: 'NOT_COORDINATOR' };
  }
  return items.map((item, index) => [item, answers[index] ?? (rest as Refused)]);
}
