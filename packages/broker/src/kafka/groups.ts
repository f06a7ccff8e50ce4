import { HighwaterError, murmur2 } from '@highwater/protocol';
import { KAFKA_ERRORS, type KafkaErrorName } from '@highwater/protocol/kafka';
import { type PartitionKey, type Refused, splitPartitionKey, type TopicPartitions } from '@highwater/rpc';
import { isPassing } from '../core/membership/active-link.ts';
import type { Endpoint } from './endpoints.ts';
import type { RequestContext } from './handler.ts';

// What the handlers of the group APIs share.

const GROUPS_AT_ONCE = 8;
const MAX_REPLY_BYTES = 64 * 1024 * 1024;

/**
 * The broker that a group's clients are sent to. Any would do, as all pass requests on. Each group ranks
 * the brokers by a hash, so groups spread evenly, and a broker's death moves only its own.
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

/** NOT_COORDINATOR is the one code that every consumer, old ones too, meets by finding the coordinator and retrying. */
export function refuseMember(error: unknown): Refused {
  return refuse(error, 'NOT_COORDINATOR');
}

export function refuseAdmin(error: unknown): Refused {
  return refuse(error, 'COORDINATOR_NOT_AVAILABLE');
}

function refuse(error: unknown, passing: KafkaErrorName): Refused {
  if (!(error instanceof HighwaterError)) throw error;
  const { code } = error;
  if (isPassing(error)) return { error: passing };
  return { error: code in KAFKA_ERRORS ? (code as KafkaErrorName) : 'UNKNOWN_SERVER_ERROR' };
}

/** Leaves out deleted topics. */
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
  sizeOf(answer: Answer): number;
}

/** One answer for each item, in order. The rest are refused once the coordinator is lost, or the reply is full. */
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
      sizeBytes += question.sizeOf(answer);
      if (sizeBytes <= MAX_REPLY_BYTES) return answer;
      rest = { error: 'MESSAGE_TOO_LARGE' };
      return rest;
    } catch (error) {
      if (isPassing(error)) rest = question.refuse(error);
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
