import {
  checkTopicName,
  DELIVER_AT_HEADER,
  DELIVER_AT_PATTERN,
  hasCode,
  messageOf,
  parseJson,
  stringifyJson,
} from '@highwater/client/internal';
import { ConnectError } from '../../errors.ts';
import type { SourceContext, SourceRecord } from '../../types.ts';
import type { Config } from '../config.ts';
import type { Table } from '../inspect.ts';
import { columnTextOf, objectOf, type Row } from '../rows.ts';
import { MAX_ROW_CONFIG } from '../topics.ts';
import { type Layout, layoutOf } from './layout.ts';
import { ROUTE } from './options.ts';

/** A transaction can write to 1,000 topics, which include those of the positions and the dead letters. */
export const MAX_BATCH_RECORDS = 998;
/** With this many in each row, a batch stays within the 200,000 headers that a request can have. */
const MAX_HEADERS = 150;
const MAX_KNOWN_TOPICS = 10_000;
const MAX_SHOWN_KEY_LENGTH = 200;

export interface OutboxRow {
  readonly values: Row;
  /** The columns of type `bytea`, or of a domain over it. */
  readonly binaryColumns: ReadonlySet<string>;
  readonly timestampMs: number;
}

type Headers = Map<string, string | null>;

/** Makes the record for a row of the outbox, and the record's topic if it is missing. */
export class Router {
  readonly #config: Config;
  readonly #context: SourceContext<unknown>;
  readonly #layout: Layout;
  readonly #skipped: ReadonlySet<string>;
  readonly #knownTopics = new Set<string>();

  constructor(config: Config, context: SourceContext<unknown>) {
    this.#config = config;
    this.#context = context;
    this.#layout = layoutOf(config);
    this.#skipped = new Set(config.outbox?.skipRows);
  }

  /** Gives no record for a row that is skipped, and a record with an `error` for one that cannot be delivered. */
  async recordsOf(table: Table, row: OutboxRow): Promise<SourceRecord[]> {
    const { values } = row;
    const id = table.keyColumns.map((name) => columnTextOf(values, name)).join('/');
    const origin = `The row ${id.slice(0, MAX_SHOWN_KEY_LENGTH).toWellFormed()} of ${table.sqlName}`;
    if (this.#skipped.has(id)) {
      this.#context.log('warning', `${origin} is not sent, since outbox.skip.rows lists it.`);
      return [];
    }
    const { route, key, payload, required } = this.#layout;
    const routeText = route === undefined ? '' : columnTextOf(values, route);
    const topic = this.#config.topic.replaceAll(ROUTE, () => routeText ?? '');
    const { headers, fault } = this.#headersOf(values);
    const [lacking] = required.find(([column]) => !values.has(column)) ?? [];
    const record: SourceRecord = {
      origin,
      topic,
      key: bytesOf(row, key),
      // Nothing says which of the columns of such a row is its payload, so its dead letter has them all.
      value: lacking === undefined ? bytesOf(row, payload) : Buffer.from(objectOf([...values])),
      headers: [...headers].map(([key, value]) => ({ key, value })),
      // The brokers would refuse the times of a database whose clock is far ahead.
      timestamp: Math.min(row.timestampMs, Date.now()),
    };
    if (lacking !== undefined) record.error = `The table had no column ${lacking} when the row was inserted.`;
    else if (route !== undefined && !routeText)
      record.error = `Its ${route} is null or empty, so it has no topic.`;
    else record.error = fault ?? (await this.#topicFault(topic, origin));
    return [record];
  }

  /** If the headers cannot be used, the dead letter gets the column's text as one header. */
  #headersOf(values: Row): { headers: Headers; fault?: string } {
    const { headers: column, headerColumns } = this.#layout;
    const fromColumns: Headers = new Map();
    for (const [header, name] of headerColumns) {
      const text = columnTextOf(values, name);
      if (text !== null) fromColumns.set(header, text);
    }
    const text = columnTextOf(values, column);
    try {
      const headers = new Map([...parseHeaders(text), ...fromColumns]);
      const deliverAt = headers.get(DELIVER_AT_HEADER);
      if (deliverAt !== undefined && !DELIVER_AT_PATTERN.test(deliverAt ?? ''))
        throw new Error(`${DELIVER_AT_HEADER} must be epoch milliseconds`);
      return { headers };
    } catch (error) {
      fromColumns.delete(DELIVER_AT_HEADER);
      return { headers: fromColumns.set(column, text), fault: `Its headers are wrong: ${messageOf(error)}.` };
    }
  }

  /** Creates the topic if it is missing. Says why no topic can have this name, if that is so. */
  async #topicFault(name: string, origin: string): Promise<string | undefined> {
    if (this.#knownTopics.has(name)) return undefined;
    try {
      checkTopicName(name);
      if (name.startsWith('__')) return `The name ${name} begins with "__", as those of internal topics do.`;
      await this.#context.createTopic({ name, partitions: this.#config.partitions, config: MAX_ROW_CONFIG });
    } catch (error) {
      const refusal = error instanceof ConnectError ? error.cause : error;
      if (hasCode(refusal, 'INVALID_TOPIC_EXCEPTION')) return messageOf(refusal);
      throw error instanceof ConnectError
        ? new ConnectError(`${origin} cannot be sent. ${error.message}`)
        : error;
    }
    if (this.#knownTopics.size === MAX_KNOWN_TOPICS) this.#knownTopics.clear();
    this.#knownTopics.add(name);
    return undefined;
  }
}

function bytesOf({ values, binaryColumns }: OutboxRow, column: string): Buffer | null {
  const text = columnTextOf(values, column);
  if (text === null) return null;
  return binaryColumns.has(column) ? Buffer.from(text.slice('\\x'.length), 'hex') : Buffer.from(text);
}

/** A member that is neither a string nor null becomes its JSON, with every digit. */
function parseHeaders(text: string | null): Headers {
  const object = text === null ? null : parseJson(text);
  if (object === null) return new Map();
  if (Object.getPrototypeOf(object) !== Object.prototype) throw new Error('they are not a JSON object');
  const members = Object.entries(object as object);
  if (members.length > MAX_HEADERS) throw new Error(`there are over ${MAX_HEADERS}`);
  return new Map(
    members.map(([name, member]) => {
      const value = member === null || typeof member === 'string' ? member : stringifyJson(member);
      if (!name.isWellFormed() || value?.isWellFormed() === false)
        throw new Error('one has a lone surrogate');
      return [name, value];
    }),
  );
}
