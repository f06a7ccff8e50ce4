import type { Cluster } from '@highwater/testing';
import { WireClient } from '../support/kafka-wire.ts';
import { basic, logIn } from '../support/login.ts';
import { passwordOf } from '../support/secured.ts';

/** Someone who uses a cluster of either release, over both protocols. Without logins the name is not sent. */
export class User {
  readonly cluster: Cluster;
  readonly #name: string | undefined;

  constructor(cluster: Cluster, name = 'admin') {
    this.cluster = cluster;
    this.#name = this.hasLogins ? name : undefined;
  }

  get hasLogins() {
    return this.cluster.connection.auth !== undefined;
  }

  async try(request: string, body?: unknown, headers = {}) {
    const [method, path] = request.split(' ');
    const response = await fetch(`${this.cluster.url}/v1${path}`, {
      method,
      headers: {
        ...headers,
        ...(this.#name && { authorization: basic(this.#name, passwordOf(this.#name)) }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
      },
      body: JSON.stringify(body),
    });
    return { status: response.status, text: await response.text() };
  }

  /** Takes such as `GET /topics`, and throws unless it succeeds. */
  async ask(request: string, body?: unknown, headers = {}) {
    const { status, text } = await this.try(request, body, headers);
    if (status >= 300) throw new Error(`${request} got ${status}: ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  /** With one partition. */
  createTopic(name: string, config = {}) {
    return this.ask('POST /topics', { name, partitions: 1, config });
  }

  write(topic: string, records: object[], headers = {}) {
    return this.ask(`POST /topics/${topic}/records`, { records }, headers);
  }

  /** All of the first partition. */
  async read(topic: string, isolation = 'read_committed') {
    const path = `GET /topics/${topic}/partitions/0/records?isolation=${isolation}&offset=`;
    const end = (await this.ask(`${path}latest`)).nextOffset;
    const records = [];
    for (let offset = 0; offset < end; ) {
      const page = await this.ask(`${path}${offset}`);
      records.push(...page.records);
      offset = page.nextOffset;
    }
    return records;
  }

  async values(topic: string, isolation?: string) {
    return (await this.read(topic, isolation)).map(({ value }) => value);
  }

  /** A Kafka connection to the leader of the topic's first partition. */
  async connect(topic: string) {
    const { partitions } = await this.ask(`GET /topics/${topic}`);
    const url = this.cluster.urlOf(partitions[0].leader);
    return this.#name ? logIn(url, this.#name, passwordOf(this.#name)) : WireClient.connect(url);
  }
}
