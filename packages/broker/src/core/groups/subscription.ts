import type { UnavailablePartition } from '@highwater/protocol';
import type { SubscribedTopic, TopicName } from '@highwater/rpc';
import {
  checkUserTopicName,
  HOPELESS_GRACE_MS,
  type Router,
  unheardTopic,
  unknownTopic,
} from '../forwarding/router.ts';

/** The most missing topics that a member may wait for. The coordinator stores their names, so they need a limit. */
const MAX_AWAITED_TOPICS = 1000;

/** The topics that a poll asks for, as this broker knew them at one moment. */
export class Subscription {
  readonly topics: SubscribedTopic[] = [];
  readonly #missing: string[] = [];
  readonly #router: Router;
  readonly #names: readonly string[];

  constructor(router: Router, names: readonly string[]) {
    this.#router = router;
    this.#names = [...new Set(names)].sort();
    for (const name of this.#names) {
      const topic = router.findTopic(name);
      if (topic) this.topics.push({ name, id: topic.id, partitionCount: topic.partition_count });
      else this.#missing.push(name);
    }
    for (const name of this.#missing) checkUserTopicName(name);
  }

  get awaited(): string[] {
    return this.#missing.slice(0, MAX_AWAITED_TOPICS);
  }

  get unavailable(): UnavailablePartition[] {
    return this.#missing.map((topic) => {
      const { code, message } = unknownTopic(topic);
      return { topic, partition: -1, code, detail: message };
    });
  }

  /** The subscription under the current metadata. It is this same object if nothing has changed. */
  get current(): Subscription {
    const now = new Subscription(this.#router, this.#names);
    return JSON.stringify(now.topics) === JSON.stringify(this.topics) ? this : now;
  }

  /** A member with nothing to read has probably misspelt its topic. */
  checkAnyExists(): void {
    if (this.topics.length === 0) throw unknownTopic(this.#missing[0] ?? '');
  }

  /** Waits a moment for this broker to learn of topics that the coordinator knows, or of their deletion. */
  async hearOf(topics: readonly TopicName[]): Promise<void> {
    const router = this.#router;
    const findUnheard = (): TopicName | undefined =>
      topics.find(({ name, id }) => !router.hasHeardOf(name, id));
    await router.metadata.changed.until(() => !findUnheard(), HOPELESS_GRACE_MS);
    const unheard = findUnheard();
    if (unheard) throw unheardTopic(unheard.name);
  }
}
