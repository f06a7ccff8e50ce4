import type { ConnectionOptions, NewTopic } from '@highwater/client';
import { HighwaterError, type TopicDescription } from '@highwater/protocol/portable';

/** Creates the topics that are missing, leaves the others as they are, and describes them all. */
export async function ensureTopics(
  connection: ConnectionOptions,
  topics: readonly NewTopic[],
): Promise<TopicDescription[]> {
  if (topics.length === 0) return [];
  // The client would be most of a supervisor's memory and start time, so it is loaded only when needed.
  const { Admin } = await import('@highwater/client');
  await using admin = new Admin(connection);
  const descriptions: TopicDescription[] = [];
  for (const topic of topics) {
    try {
      descriptions.push(await admin.createTopic(topic));
    } catch (error) {
      if (!(error instanceof HighwaterError && error.code === 'TOPIC_ALREADY_EXISTS')) throw error;
      descriptions.push(await admin.describeTopic(topic.name));
    }
  }
  return descriptions;
}
