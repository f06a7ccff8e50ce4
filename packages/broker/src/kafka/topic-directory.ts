import type { BrokerConfig } from '@highwater/config';
import type { TopicRecord } from '@highwater/metadata';
import { ERRORS, type ErrorCode, isInternalTopic, isTopicName, toFailure } from '@highwater/protocol';
import { type Clock, Notifier } from '@highwater/runtime';
import type { KafkaBrokerApi } from '../core/kafka-api.ts';

/** At most this many topics are being created at once. Further ones are created when the client asks again. */
const MAX_CREATIONS = 100;
/** A request that waits for a new topic holds up its connection, so after this long the client is told to ask again. */
const CREATION_WAIT_MS = 2000;

interface Creation {
  done: boolean;
  refusal: ErrorCode | undefined;
}

/** Looks up users' topics for the Kafka front, and creates missing ones as Kafka's `AutoTopicCreationManager` does. */
export class TopicDirectory {
  readonly #broker: KafkaBrokerApi;
  readonly #config: BrokerConfig;
  readonly #creations = new Map<string, Creation>();
  readonly #created: Notifier;
  #deletedNames: Set<string> | undefined;

  constructor(broker: KafkaBrokerApi, config: BrokerConfig, clock: Clock) {
    this.#broker = broker;
    this.#config = config;
    this.#created = new Notifier(clock);
    broker.metadata.listen(() => {
      this.#deletedNames = undefined;
    });
  }

  byName(name: string): TopicRecord | undefined {
    return isInternalTopic(name) ? undefined : this.#broker.metadata.image.topics.get(name);
  }

  byId(id: string): TopicRecord | undefined {
    return this.#broker.metadata.image.userTopicById(id);
  }

  /**
   * Gives each name's topic, or the reason why there is none. The answer waits for the topics that it creates. A topic
   * created under a deleted one's name stays unknown until a later request, as in Kafka, because clients confirm a
   * deletion by asking for the topic.
   */
  async lookUp(
    names: readonly string[],
    allowCreation: boolean,
    signal: AbortSignal,
  ): Promise<(TopicRecord | ErrorCode)[]> {
    const create = allowCreation && this.#config['auto.create.topics.enable'];
    const creations = new Map<string, Creation>();
    const deleted = new Set<string>();
    for (const name of create ? names : []) {
      if (this.#broker.metadata.image.topics.has(name) || !isTopicName(name)) continue;
      const creation = this.#creations.get(name) ?? this.#startCreation(name);
      if (this.#wasDeleted(name)) deleted.add(name);
      else if (creation) creations.set(name, creation);
    }
    const allDone = (): boolean => [...creations.values()].every(({ done }) => done);
    await this.#created.until(allDone, CREATION_WAIT_MS, signal);

    return names.map((name) => {
      if (deleted.has(name)) return 'UNKNOWN_TOPIC_OR_PARTITION';
      const topic = this.byName(name);
      if (topic) return topic;
      if (!isTopicName(name) || (create && isInternalTopic(name))) return 'INVALID_TOPIC_EXCEPTION';
      return create ? (creations.get(name)?.refusal ?? 'LEADER_NOT_AVAILABLE') : 'UNKNOWN_TOPIC_OR_PARTITION';
    });
  }

  #wasDeleted(name: string): boolean {
    const { deletions } = this.#broker.metadata.image;
    this.#deletedNames ??= new Set(Array.from(deletions.values(), (deletion) => deletion.name));
    return this.#deletedNames.has(name);
  }

  #startCreation(name: string): Creation | undefined {
    if (this.#creations.size >= MAX_CREATIONS) return undefined;
    const creation: Creation = { done: false, refusal: undefined };
    this.#creations.set(name, creation);
    void this.#broker
      .createTopic({ name })
      .catch((error: unknown) => {
        const { code } = toFailure(error);
        if (code !== 'TOPIC_ALREADY_EXISTS' && !ERRORS[code].retriable) creation.refusal = code;
      })
      .then(() => {
        creation.done = true;
        this.#creations.delete(name);
        this.#created.notify();
      });
    return creation;
  }
}
