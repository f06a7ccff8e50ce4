import type { ClusterImage } from '@highwater/metadata';
import { getOrInsert } from '@highwater/runtime';
import type { TopicTraffic } from '@highwater/service';

/** One topic's totals on this broker. The topic's replicas share the object, and add to it directly. */
export interface TrafficCounters {
  recordsIn: number;
  bytesIn: number;
  bytesOut: number;
}

/** Counts traffic by topic, as Kafka's `BrokerTopicStats` does. The totals outlive a replica that moves away. */
export class TrafficByTopic {
  readonly #byTopicId = new Map<string, TrafficCounters>();

  countersOf(topicId: string): TrafficCounters {
    return getOrInsert(this.#byTopicId, topicId, () => ({ recordsIn: 0, bytesIn: 0, bytesOut: 0 }));
  }

  forgetDeleted({ deletions }: ClusterImage): void {
    for (const topicId of this.#byTopicId.keys()) if (deletions.has(topicId)) this.#byTopicId.delete(topicId);
  }

  /** A topic is listed as soon as it has a replica here, so that its first records show as an increase. */
  report({ userTopics }: ClusterImage): TopicTraffic[] {
    return userTopics
      .filter(({ id }) => this.#byTopicId.has(id))
      .map(({ id, name }) => ({ topic: name, ...this.countersOf(id) }))
      .sort((a, b) => (a.topic < b.topic ? -1 : 1));
  }
}
