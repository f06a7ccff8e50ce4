import { HighwaterError, murmur2 } from '@highwater/protocol';
import { KAFKA_ERRORS, type KafkaErrorName } from '@highwater/protocol/kafka';
import { type PartitionKey, type Refused, splitPartitionKey, type TopicPartitions } from '@highwater/rpc';
import { isTransient } from '../../core/kafka-api.ts';
import type { Endpoint } from '../endpoints.ts';
import type { RequestContext } from '../handler.ts';

// What the handlers of the group APIs share.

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
  const byId = new Map<string, number[]>();
  for (const { topicId, partition } of Array.from(keys, splitPartitionKey)) {
    if (!byId.has(topicId)) byId.set(topicId, []);
    byId.get(topicId)?.push(partition);
  }
  return [...byId].flatMap(([id, partitions]) => {
    const name = topics.byId(id)?.name;
    return name === undefined ? [] : [{ name, id, partitions: partitions.sort((a, b) => a - b) }];
  });
}

export interface GroupQuestion<Item, Answer> {
  ask(item: Item): Promise<Answer | Refused>;
  refuse(error: unknown): Refused;
  sizeBytesOf(answer: Answer): number;
}

/** Asks the coordinator about each item, and answers in their order. Once it is unreachable or the reply is full, the rest are refused. */
export async function askEach<Item, Answer extends object>(
  items: readonly Item[],
  { signal }: RequestContext,
  question: GroupQuestion<Item, Answer>,
): Promise<(Answer | Refused)[]> {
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
  return items.map((_, index) => answers[index] ?? (rest as Refused));
}
