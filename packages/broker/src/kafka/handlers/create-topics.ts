import { CreateTopics, type RequestOf, type ResponseInput } from '@highwater/protocol/kafka';
import { wireConfigOf } from '../admin/configs.ts';
import { answerEach, refuse } from '../admin/outcomes.ts';
import { defineHandler, type RequestContext } from '../handler.ts';

type Wanted = RequestOf<typeof CreateTopics>['topics'][number];
type Created = Partial<ResponseInput<typeof CreateTopics>['topics'][number]>;

const DEFAULT = -1;

export const createTopics = defineHandler({
  api: CreateTopics,
  async handle({ topics, timeoutMs, validateOnly }, context) {
    const answers = await answerEach<Wanted, Created>(
      {
        items: topics,
        timeoutMs,
        keyOf: ({ name }) => name,
        work: (topic) => create(topic, validateOnly, context),
      },
      context,
    );
    return { topics: answers.map(([{ name }, answer]) => ({ ...answer, name })) };
  },
});

async function create(wanted: Wanted, validateOnly: boolean, context: RequestContext): Promise<Created> {
  const { name, numPartitions, replicationFactor, configs } = wanted;
  const assignments = assignmentsOf(wanted);
  const created = await context.broker.admin.createWith({
    name,
    partitions: numPartitions === DEFAULT ? assignments?.length : numPartitions,
    replicationFactor: replicationFactor === DEFAULT ? assignments?.[0]?.length : replicationFactor,
    config: Object.fromEntries(
      configs.map(({ name, value }) => [name, value ?? refuse('INVALID_CONFIG', `${name} has no value.`)]),
    ),
    assignments,
    validateOnly,
  });
  return {
    topicId: validateOnly ? undefined : created.id,
    numPartitions: created.partitions,
    replicationFactor: created.replicationFactor,
    configs: context.configDetails.topic(created.config).map((detail) => wireConfigOf(detail, false)),
  };
}

function assignmentsOf({ assignments, numPartitions, replicationFactor }: Wanted): number[][] | undefined {
  if (assignments.length === 0) return undefined;
  if (numPartitions !== DEFAULT || replicationFactor !== DEFAULT)
    refuse(
      'INVALID_REQUEST',
      'With a replica assignment, the partition count and replication factor must be -1.',
    );
  const sorted = assignments.toSorted((a, b) => a.partitionIndex - b.partitionIndex);
  if (sorted.some(({ partitionIndex }, index) => partitionIndex !== index))
    refuse(
      'INVALID_REPLICA_ASSIGNMENT',
      'A replica assignment must list each partition once, from 0 with no gap.',
    );
  return sorted.map(({ brokerIds }) => brokerIds);
}
