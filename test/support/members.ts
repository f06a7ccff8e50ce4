import { expect } from 'vitest';
import { send } from './http.ts';

export const valuesOf = ({ records }) => records.map(({ value }) => value);

/** A member of a group that keeps its cursor, and sends each request to the next broker. */
export class Member {
  cursor = undefined;
  readonly #urls: readonly string[];
  readonly #path: string;
  readonly #settings: object;
  #turn = 0;

  constructor(urls: readonly string[], group: string, name: string, settings: object) {
    this.#urls = urls;
    this.#path = `/v1/groups/${encodeURIComponent(group)}/members/${encodeURIComponent(name)}`;
    this.#settings = settings;
  }

  get #url() {
    return this.#urls[this.#turn++ % this.#urls.length] + this.#path;
  }

  tryPoll(body = {}) {
    return send('POST', `${this.#url}/poll`, { waitMs: 0, cursor: this.cursor, ...this.#settings, ...body });
  }

  async poll(body = {}) {
    const { status, json, text } = await this.tryPoll(body);
    expect(status, text).toBe(200);
    this.cursor = json.cursor;
    return json;
  }

  /** Polls until it has had this many records, and returns the replies. */
  async pollFor(count: number, body = {}) {
    const replies = [];
    while (replies.flatMap(valuesOf).length < count) replies.push(await this.poll({ waitMs: 5000, ...body }));
    return replies;
  }

  commit(body = {}) {
    return send('POST', `${this.#url}/commit`, { cursor: this.cursor, ...body });
  }

  heartbeat(cursor = this.cursor) {
    return send('POST', `${this.#url}/heartbeat`, { cursor });
  }

  async leave(query = `cursor=${this.cursor}`) {
    const reply = await send('DELETE', `${this.#url}?${query}`);
    if (reply.status === 204) this.cursor = undefined;
    return reply;
  }
}
