import { partitionForKey } from '@highwater/client/internal';
import { ConnectError } from '../errors.ts';
import type { SourceContext } from '../types.ts';
import type { Table } from './inspect.ts';
import { needsSnapshot, type Plan } from './plan.ts';
import type { StreamState } from './postgres-source.ts';
import { isOwnRecord } from './rows.ts';

export type TopicMarks = Pick<StreamState, 'topicIds' | 'partitionCounts'>;

const TOPIC_CONFIG = { 'cleanup.policy': 'compact', 'max.message.bytes': String(8 * 1024 * 1024) };

export async function createTopics(
  tables: readonly Table[],
  { partitions }: Plan,
  context: SourceContext<unknown>,
): Promise<void> {
  for (const { topic } of tables)
    await context.createTopic({ name: topic, partitions, config: TOPIC_CONFIG });
}

/** Checks that each topic is as it was when the snapshot went to it, if there has been one. */
export async function checkTopics(
  tables: readonly Table[],
  context: SourceContext<unknown>,
  known: TopicMarks | undefined,
): Promise<Required<TopicMarks>> {
  const marks: Required<TopicMarks> = { topicIds: [], partitionCounts: {} };
  for (const table of tables) {
    const id = await context.topicIdOf(table.topic);
    if (known && !known.topicIds.includes(id))
      throw needsSnapshot(
        `The topic ${table.topic} was deleted since the snapshot, so it lacks rows of ${table.sqlName}.`,
      );
    const count = await context.partitionCountOf(table.topic);
    const hasGrown = known
      ? (known.partitionCounts?.[id] ?? count) !== count
      : await hasMisplacedRow(table, count, context);
    if (hasGrown)
      throw new ConnectError(
        `The topic ${table.topic} has gained partitions, so rows of ${table.sqlName} would keep their old values in the old ones. ` +
          `To go on, delete the topic, set topic.partitions=${count}, and give snapshot.id a new value.`,
      );
    marks.topicIds.push(id);
    marks.partitionCounts[id] = count;
  }
  return marks;
}

/** No later record of the row would replace such a one, since it would go to another partition. */
async function hasMisplacedRow(
  table: Table,
  partitionCount: number,
  { replay }: SourceContext<unknown>,
): Promise<boolean> {
  if (partitionCount === 1) return false;
  for await (const page of replay(table.topic)) {
    const rows = page.filter((record) => record.value && isOwnRecord(table, record));
    if (rows.some(({ key, partition }) => partitionForKey(key as Uint8Array, partitionCount) !== partition))
      return true;
  }
  return false;
}
