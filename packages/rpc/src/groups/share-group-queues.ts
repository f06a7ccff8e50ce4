import type { ClusterImage, QueueRecord } from '@highwater/metadata';
import { parseStateTopicName } from '@highwater/protocol';

/**
 * Picks the queues that Kafka's clients see as share groups even with no members: those that read a topic, or once
 * did. As in Kafka, settings alone make no group.
 */
export function shareGroupsAmong(queues: readonly QueueRecord[], image: ClusterImage): QueueRecord[] {
  let formerReaders: Set<string | undefined> | undefined;
  return queues.filter((queue) => {
    if (image.stateTopicsOf(queue).length > 0) return true;
    formerReaders ??= new Set(
      Array.from(image.deletions.values(), ({ name }) => parseStateTopicName(name)?.queueId),
    );
    return formerReaders.has(queue.id);
  });
}

export function isShareGroupQueue(name: string, image: ClusterImage): boolean {
  const queue = image.queues.get(name);
  return queue !== undefined && shareGroupsAmong([queue], image).length > 0;
}
