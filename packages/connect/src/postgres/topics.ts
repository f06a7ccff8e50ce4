import type { SourceContext } from '../types.ts';
import type { Table } from './inspect.ts';
import { needsSnapshot, type Plan } from './plan.ts';

const TOPIC_CONFIG = { 'cleanup.policy': 'compact', 'max.message.bytes': String(8 * 1024 * 1024) };

export async function createTopics(
  tables: readonly Table[],
  { partitions }: Plan,
  context: SourceContext<unknown>,
): Promise<void> {
  for (const { topic } of tables)
    await context.createTopic({ name: topic, partitions, config: TOPIC_CONFIG });
}

/** Checks that each topic is the one that the snapshot went to, if there has been one. */
export async function topicIdsOf(
  tables: readonly Table[],
  context: SourceContext<unknown>,
  known: readonly string[] | undefined,
): Promise<string[]> {
  const ids: string[] = [];
  for (const { topic, sqlName } of tables) {
    const id = await context.topicIdOf(topic);
    if (known && !known.includes(id))
      throw needsSnapshot(
        `The topic ${topic} was deleted since the snapshot, so it lacks rows of ${sqlName}.`,
      );
    ids.push(id);
  }
  return ids;
}
