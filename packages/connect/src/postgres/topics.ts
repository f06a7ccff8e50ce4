import { partitionForKey } from '@highwater/client/internal';
import { ConnectError } from '../errors.ts';
import type { SourceContext } from '../types.ts';
import { needsSnapshot } from './config.ts';
import type { Table } from './inspect.ts';
import type { StreamState } from './position.ts';
import { isOwnRecord } from './rows.ts';

export type TopicIdentities = Pick<StreamState, 'topicIds' | 'partitionCounts'>;

export const MAX_ROW_CONFIG = { 'max.message.bytes': String(8 * 1024 * 1024) };
export const TOPIC_CONFIG = { 'cleanup.policy': 'compact', ...MAX_ROW_CONFIG };

/**
 * Checks that each topic has the id and partition count that it had at the snapshot, and returns those. Before the
 * first snapshot, it checks that the topic's rows are in their keys' partitions.
 */
export async function checkTopics(
  tables: readonly Table[],
  context: SourceContext<unknown>,
  known: TopicIdentities | undefined,
): Promise<Required<TopicIdentities>> {
  const identities: Required<TopicIdentities> = { topicIds: [], partitionCounts: {} };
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
    identities.topicIds.push(id);
    identities.partitionCounts[id] = count;
  }
  return identities;
}

/** Whether a row is outside its key's partition, where no later record of that row would replace it. */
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
