import { BATCH_ATTRIBUTE, decodeRecords, readBatchHeader, splitBatches } from '@highwater/protocol';
import {
  type Api,
  CreateTopics,
  ListOffsets,
  Metadata,
  Produce,
  type RequestInput,
  type ResponseOf,
  ZERO_UUID,
} from '@highwater/protocol/kafka';
import { expect } from 'vitest';
import { eventually } from '../../support/commands.ts';
import { WireClient } from '../../support/kafka-wire.ts';

/** Fields that each broker fills with values of its own. They are compared by alias. */
const GENERATED = new Set([
  'clusterId',
  'topicId',
  'producerId',
  'memberId',
  'leader',
  'port',
  'logDir',
  'transactionStartTimeMs',
  'lastTimestamp',
  'markedMs',
]);
const NOT_GENERATED = new Set([ZERO_UUID, '', null, -1]);

const REPLY_TIMEOUT_MS = 20_000;

export const CLOSED = 'the connection closed';

/** One side of a comparison: it runs a script against one broker, and notes the replies. */
export class Peer implements Disposable {
  readonly transcript: Record<string, unknown> = {};
  /** Each `Name vN` for which a reply was noted. */
  readonly covered = new Set<string>();
  /** Set apart the names that one script uses. */
  readonly prefix: string;
  #address: string;
  #client: Promise<WireClient> | undefined;
  readonly #opened: Promise<WireClient>[] = [];
  readonly #aliases = new Map<unknown, string>();

  readonly #connect: (address: string) => Promise<WireClient>;

  constructor(address: string, prefix: string, connect = WireClient.connect) {
    this.#connect = connect;
    this.#address = address;
    this.prefix = prefix;
  }

  /** Later requests go on a new connection, so that they need not wait behind a parked one. */
  reconnect(address = this.#address) {
    this.#address = address;
    this.#client = this.#connect(address);
    this.#opened.push(this.#client);
    return this.#client;
  }

  get client() {
    return this.#client ?? this.reconnect();
  }

  /** Sends a request whose reply is compared. Gives undefined if the broker closed the connection. */
  async ask<A extends Api>(label: string, api: A, version: number, body: RequestInput<A>) {
    const client = await this.client;
    const silence = setTimeout(() => client.close(), REPLY_TIMEOUT_MS);
    const reply = await client
      .call(api, version, body)
      .catch((error) => {
        if (!client.socket.readableEnded && !client.socket.errored)
          throw new Error(`${api.name} ${label} got no reply.`, { cause: error });
        this.#client = undefined;
      })
      .finally(() => clearTimeout(silence));
    this.note(`${api.name} ${label}`, reply ?? CLOSED);
    this.covered.add(`${api.name} v${version}`);
    return reply as ResponseOf<A>;
  }

  /** Sends a request that only prepares for others. */
  async call<A extends Api>(api: A, body: RequestInput<A>, version = api.maxVersion) {
    return (await this.client).call(api, version, body);
  }

  /** Repeats a request until its reply matches. Kafka applies an admin request after it has answered it. */
  until<A extends Api>(api: A, body: RequestInput<A>, expected: object) {
    return eventually(async () => {
      const reply = await this.call(api, body);
      expect(reply, JSON.stringify(reply)).toMatchObject(expected);
      return reply;
    }, REPLY_TIMEOUT_MS);
  }

  note(label: string, value: unknown) {
    if (label in this.transcript) throw new Error(`Two replies are labelled "${label}".`);
    this.transcript[label] = value;
  }

  /** Compares this value by the name given, wherever it stands in a generated field. */
  alias(value: unknown, name: string) {
    this.#aliases.set(value, name);
  }

  /** Creates a topic, and waits until it is served. */
  async topic(suffix: string, config: Record<string, string> = {}, partitions = 2) {
    const name = `${this.prefix}-${suffix}`;
    const configs = Object.entries(config).map(([name, value]) => ({ name, value }));
    const topics = [{ name, numPartitions: partitions, replicationFactor: 1, assignments: [], configs }];
    expect(await this.call(CreateTopics, { topics })).toMatchObject({ topics: [{ errorCode: 0 }] });
    return this.served(name, partitions);
  }

  async served(name: string, partitionCount: number) {
    const partitions = Array.from({ length: partitionCount }, (_, partitionIndex) => {
      return { partitionIndex, timestamp: -1 };
    });
    await this.until(
      ListOffsets,
      { replicaId: -1, topics: [{ name, partitions }] },
      { topics: [{ partitions: partitions.map(() => ({ errorCode: 0 })) }] },
    );
    const { topicId } = (await this.call(Metadata, { topics: [{ name }] })).topics[0];
    this.alias(topicId, name);
    return { name, topicId };
  }

  async write(name: string, batches: Buffer[], index = 0, transactionalId: string = null) {
    for (const records of batches) {
      const reply = await this.call(Produce, produceRequest(name, records, index, -1, transactionalId));
      expect(reply.responses[0].partitionResponses[0].errorCode).toBe(0);
    }
  }

  /** The transcript as plain data, with generated values named and record batches opened. */
  comparable(value: unknown = this.transcript, field = ''): unknown {
    if (Buffer.isBuffer(value)) {
      return field === 'records' ? this.comparable(openBatches(value)) : value.toString('latin1');
    }
    if (Array.isArray(value)) return value.map((each) => this.comparable(each));
    if (typeof value === 'object' && value !== null) {
      const fields = Object.entries(value).map(([key, each]) => [key, this.comparable(each ?? null, key)]);
      return Object.fromEntries(fields);
    }
    if (!GENERATED.has(field) || NOT_GENERATED.has(value as string)) return value;
    return this.#aliases.get(value) ?? `<${field}>`;
  }

  [Symbol.dispose]() {
    for (const client of this.#opened) client.then((open) => open.close()).catch(() => {});
  }
}

export function produceRequest(
  name: string,
  records: Buffer,
  index = 0,
  acks = -1,
  transactionalId: string = null,
) {
  const topicData = [{ name, partitionData: [{ index, records }] }];
  return { transactionalId, acks, timeoutMs: 30_000, topicData };
}

/** A marker's time is the broker's own. */
function asMarker({ baseTimestampMs, maxTimestampMs, sizeBytes, contents, ...header }) {
  const [{ key, value }] = contents;
  return {
    ...header,
    markedMs: maxTimestampMs,
    type: key.toString('hex'),
    marker: value.toString('hex', 0, 6),
    markerBytes: value.length,
  };
}

/** Kafka may end a reply with part of a batch, which clients skip. */
function openBatches(bytes: Buffer) {
  const padded = Buffer.concat([bytes, Buffer.alloc(12)]);
  const batches = [];
  let at = 0;
  for (const batch of splitBatches(padded)) {
    if (at + batch.length > bytes.length) break;
    at += batch.length;
    const { crc, ...header } = readBatchHeader(batch);
    const opened = { ...header, contents: decodeRecords(batch) };
    batches.push(header.attributes & BATCH_ATTRIBUTE.control ? asMarker(opened) : opened);
  }
  return { batches, partialBatch: at < bytes.length };
}
