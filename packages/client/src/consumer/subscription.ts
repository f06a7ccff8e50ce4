import { HighwaterError, type StartFrom, type TopicSummary } from '@highwater/protocol/portable';
import { misuse, shown } from '../checks.ts';
import type { Connection } from '../connection.ts';
import { topicPath } from '../paths.ts';

/** How soon a topic that was made, or that grew, is noticed. */
export const TOPIC_CHECK_INTERVAL_MS = 5_000;

/** The topics that a consumer asked for, by name or by pattern. */
export class Subscription {
  /** The topics that were asked for by name, and those that matched a pattern when the topics were last listed. */
  topics: readonly string[];
  readonly #connection: Connection;
  readonly #names: readonly string[];
  readonly #patterns: readonly RegExp[];
  #firstMatches: ReadonlySet<string> | undefined;
  #listAtMs = 0;

  constructor(connection: Connection, wanted: readonly (string | RegExp)[]) {
    for (const topic of wanted) {
      if (typeof topic === 'string') topicPath(topic);
      else if (!isPattern(topic))
        throw misuse(
          `subscribe takes names, typed topics and regular expressions, and was given ${shown(topic)}. Options such as from go to the Consumer.`,
        );
    }
    this.#connection = connection;
    this.#names = [...new Set(wanted.filter((topic) => typeof topic === 'string'))];
    this.#patterns = wanted.filter(isPattern);
    this.topics = this.#names;
  }

  covers(topic: string): boolean {
    // `search` ignores the position that a pattern with the flag g remembers.
    return this.#names.includes(topic) || this.#patterns.some((pattern) => topic.search(pattern) !== -1);
  }

  /** Whether the topic was made after the consumer began. */
  isNew(topic: string): boolean {
    return this.#firstMatches?.has(topic) === false;
  }

  /**
   * Chooses `from` for a poll. A pattern finds a new topic seconds late, and `latest` would skip what was written
   * meanwhile.
   */
  startFrom(from: StartFrom, hasPolled: boolean): StartFrom {
    const isOnlyForNew = this.#firstMatches !== undefined && (hasPolled || this.#firstMatches.size === 0);
    return from === 'latest' && isOnlyForNew ? 'earliest' : from;
  }

  /** Lists the cluster's topics, if there are patterns and that is due. Rejects while there is nothing to read. */
  async refresh(signal: AbortSignal): Promise<void> {
    if (this.#patterns.length === 0 || performance.now() < this.#listAtMs) return;
    const request = { method: 'GET', path: '/v1/topics', field: 'topics', signal } as const;
    const listed = (await this.#connection.send<{ topics: TopicSummary[] }>(request)).topics;
    const topics = new Set([
      ...this.#names,
      ...listed.map(({ name }) => name).filter((name) => this.covers(name)),
    ]);
    this.#firstMatches ??= topics;
    // A member that has joined keeps polling for its last topics, and so stays in its group.
    if (topics.size > 0) this.topics = [...topics];
    if (this.topics.length === 0)
      throw new HighwaterError(
        'UNKNOWN_TOPIC_OR_PARTITION',
        `No topic matches ${this.#patterns.join(' or ')}.`,
      );
    this.#listAtMs = performance.now() + TOPIC_CHECK_INTERVAL_MS;
  }

  /** Makes the next `refresh` list the topics, however recent the last list is. */
  expire(): void {
    this.#listAtMs = 0;
  }
}

/** Unlike `instanceof RegExp`, this also recognises a pattern of another realm, as in Jest. */
function isPattern(value: unknown): value is RegExp {
  return Object.prototype.toString.call(value) === '[object RegExp]';
}
