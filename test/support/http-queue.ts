import { expect } from 'vitest';
import { api, readPartition } from './api.ts';
import { eventually } from './commands.ts';

export const receiptsOf = (records) => records.map(({ receipt }) => receipt);
export const valuesOf = (records) => records.map(({ value }) => value);

/** A queue on one topic, used through plain HTTP. Each request goes to the next broker. */
export class HttpQueue {
  readonly name: string;
  readonly topic: string;
  readonly #urls: readonly string[];
  readonly #path: string;
  #requestCount = 0;

  constructor(urls: readonly string[], name: string, topic: string) {
    this.#urls = urls;
    this.name = name;
    this.topic = topic;
    this.#path = `/queues/${encodeURIComponent(name)}`;
  }

  url(suffix = '') {
    return `${this.#nextBroker()}/v1${this.#path}${suffix}`;
  }

  add(...records: object[]) {
    return api(this.#nextBroker(), `/topics/${this.topic}/records`, { records });
  }

  alter(change: object) {
    return api(this.#nextBroker(), this.#path, change, 'PUT');
  }

  describe() {
    return api(this.#nextBroker(), this.#path);
  }

  receive(options = {}) {
    return api(this.#nextBroker(), `${this.#path}/receive`, { topics: [this.topic], ...options });
  }

  /** Receives until it has exactly this many records. */
  async take(count: number, options = {}) {
    const taken = [];
    while (taken.length < count)
      taken.push(...(await this.receive({ maxRecords: count - taken.length, ...options })).records);
    return taken;
  }

  /** Resolves to the refusals. */
  async settle(settlements: object) {
    return (await api(this.#nextBroker(), `${this.#path}/settle`, settlements)).refused;
  }

  /** Waits until the dead-letter topic's first partition has exactly this many records. */
  deadLetters(count: number) {
    return eventually(async () => {
      const letters = await readPartition(this.#nextBroker(), (await this.describe()).deadLetterTopic, 0);
      expect(letters).toHaveLength(count);
      return letters;
    });
  }

  #nextBroker() {
    return this.#urls[this.#requestCount++ % this.#urls.length];
  }
}
