import { setTimeout as delay } from 'node:timers/promises';
import { Worker } from '@highwater/client';
import { CODECS, DEAD_LETTER_HEADERS } from '@highwater/protocol';
import { type Cluster, startCluster } from '@highwater/testing';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { api, readPartition } from '../support/api.ts';
import { range } from '../support/client.ts';
import { eventually } from '../support/commands.ts';
import { batchOf, produce } from '../support/kafka-records.ts';
import { WireClient } from '../support/kafka-wire.ts';
import { SHARE_CLIENTS } from './clients/catalog.ts';
import type { Delivery, ShareDriver } from './clients/share-driver.ts';
import { acceptAll, httpConsumer, take } from './clients/share-steps.ts';

const KAFKA_CLIENTS = Object.keys(SHARE_CLIENTS);
const EVERYONE = [...KAFKA_CLIENTS, 'HTTP'];
/** With this, franz-go too fetches only while it is polled. */
const RECORD_LIMIT = { 'share.acquire.mode': 'record_limit' };
const SHORT_LOCK_MS = 2000;
const NO_RECORDS = { waiting: 0, delayed: 0, locked: 0, dead: 0 };

let cluster: Cluster;
const drivers: Record<string, ShareDriver> = {};
let queueCount = 0;
beforeAll(async () => {
  cluster = await startCluster({ config: { 'auto.leader.rebalance.enable': false } });
  for (const name of KAFKA_CLIENTS) drivers[name] = await SHARE_CLIENTS[name](cluster.bootstrap);
});
afterAll(async () => {
  await Promise.all(Object.values(drivers).map((driver) => driver.stop()));
  await cluster?.stop();
});
beforeEach(({ onTestFailed }) => {
  const takeLogs = () => KAFKA_CLIENTS.map((name) => `${name}:\n${drivers[name].takeLog().slice(-3000)}`);
  takeLogs();
  onTestFailed(() => console.error(takeLogs().join('\n')));
});

/** A topic, and a queue of the same name that reads it. Its HTTP calls go to a broker that does not lead partition 0. */
async function newQueue({ partitions = 1, ...settings }: Record<string, number> = {}) {
  const name = `jobs-${++queueCount}`;
  await api(cluster.url, '/topics', { name, partitions });
  await api(cluster.url, `/queues/${name}`, { topics: [name], ...settings }, 'PUT');
  const [{ leader }] = (await api(cluster.url, `/topics/${name}`)).partitions;
  const url = cluster.urlOf((leader % 3) + 1);
  let addedCount = 0;
  return {
    name,
    leader,
    url,
    added: () => range(addedCount).map(String),
    async add(count: number) {
      const records = range(count, addedCount).map((value) => ({ partition: value % partitions, value }));
      addedCount += count;
      await api(url, `/topics/${name}/records`, { records });
    },
    async join(client: string, settings = {}) {
      if (client === 'HTTP') return httpConsumer(url, name, name);
      const consumer = await drivers[client].subscribe(name, name, settings);
      onTestFinished(consumer.close);
      return consumer;
    },
    expectCounts: (counts = {}) =>
      eventually(async () =>
        expect(await api(url, `/queues/${name}`)).toMatchObject({ ...NO_RECORDS, ...counts }),
      ),
  };
}

const atAttempt = (attempt: number, offsets: number[]): Delivery[] =>
  offsets.map((offset) => ({ partition: 0, offset, attempt, value: String(offset) }));
const sortedValues = (records: { value: string }[]) =>
  records.map(({ value }) => value).sort((a, b) => Number(a) - Number(b));

/** Each Kafka client and a `Worker` accept all that they get. */
async function startPool(queue: Awaited<ReturnType<typeof newQueue>>) {
  const consumers = await Promise.all(
    KAFKA_CLIENTS.map((name) => queue.join(name, { 'max.poll.records': 5 })),
  );
  const loops = consumers.map(acceptAll);
  const http = { delivered: [], accepted: [] };
  const deliveryOf = ({ value, attempt }) => ({ value: String(value), attempt });
  const worker = new Worker({
    bootstrap: queue.url,
    queue: queue.name,
    topics: queue.name,
    concurrency: 2,
    async handler(job) {
      http.delivered.push(deliveryOf(job));
      await delay(20);
    },
    onSettled: (job) => http.accepted.push(deliveryOf(job)),
    onWarning() {},
  });
  const running = worker.run();
  const stop = () => Promise.all([...loops.map((loop) => loop.stop()), worker.close(), running]);
  onTestFinished(async () => void (await stop()));
  const members = [...loops, http];
  return {
    stop,
    delivered: () => members.flatMap(({ delivered }) => delivered),
    accepted: () => members.flatMap(({ accepted }) => accepted),
    /** Adds records until every member has accepted some of these from partition 0. */
    async feedEveryone(partitions: number) {
      const first = queue.added().length;
      const isNew = ({ value }) => Number(value) >= first && Number(value) % partitions === 0;
      await eventually(async () => {
        // A Kafka client that waits at the leader is served first, so each burst is more than those clients hold.
        await Promise.all(range(12).map(() => queue.add(4 * partitions)));
        expect(EVERYONE.filter((_, index) => members[index].accepted.filter(isNew).length < 10)).toEqual([]);
      }, 60_000);
    },
  };
}

test.each([1, 3])(
  'three Kafka clients and an HTTP worker share %i partitions, and accept each record once',
  async (partitions) => {
    const queue = await newQueue({ partitions });
    const pool = await startPool(queue);
    await pool.feedEveryone(partitions);
    await queue.expectCounts();
    await pool.stop();
    expect(sortedValues(pool.delivered())).toEqual(queue.added());
    expect(sortedValues(pool.accepted())).toEqual(queue.added());
  },
);

test('what one client releases the next one gets, at the next attempt', async () => {
  const queue = await newQueue({ maxAttempts: 10 });
  await queue.add(3);
  const turns = [...EVERYONE, EVERYONE[0]];
  for (const [turn, client] of turns.entries()) {
    const consumer = await queue.join(client, RECORD_LIMIT);
    expect(await take(consumer), client).toEqual(atAttempt(turn + 1, range(3)));
    expect(await consumer.acknowledge(turn === turns.length - 1 ? 'accept' : 'release')).toEqual(new Map());
    await consumer.close();
  }
  await queue.expectCounts();
});

describe.each(KAFKA_CLIENTS)('%s', (client) => {
  test('sends a rejected record to the dead-letter topic, and gets it again after a redrive', async () => {
    const queue = await newQueue();
    await queue.add(1);
    const consumer = await queue.join(client);
    await take(consumer);
    expect(await consumer.acknowledge('reject')).toEqual(new Map());
    await queue.expectCounts({ dead: 1 });
    const headers = expect.arrayContaining([
      { key: DEAD_LETTER_HEADERS.cause, value: 'rejected' },
      { key: DEAD_LETTER_HEADERS.topic, value: queue.name },
    ]);
    await eventually(async () =>
      expect(await readPartition(queue.url, `${queue.name}.dead-letters`, 0)).toMatchObject([
        { value: 0, headers },
      ]),
    );

    expect(await api(queue.url, `/queues/${queue.name}/redrive`, undefined, 'POST')).toEqual({ redriven: 1 });
    expect(await take(consumer)).toEqual(atAttempt(1, [0]));
    expect(await consumer.acknowledge('accept')).toEqual(new Map());
    await queue.expectCounts();
  });

  test('releases what it holds when it closes', async () => {
    const queue = await newQueue({ lockMs: 600_000 });
    await queue.add(3);
    const consumer = await queue.join(client, RECORD_LIMIT);
    await take(consumer);
    await queue.expectCounts({ locked: 3 });
    await consumer.close();
    expect(await take(await queue.join('HTTP'))).toEqual(atAttempt(2, range(3)));
  });

  test('gets the rest of batches with each codec, of which an HTTP worker has taken a part', async () => {
    const queue = await newQueue();
    using wire = await WireClient.connect(cluster.urlOf(queue.leader));
    for (const [index, codec] of CODECS.entries())
      await produce(wire, queue.name, batchOf(range(10, index * 10).map(String), { codec }));
    const records = atAttempt(1, range(CODECS.length * 10));
    const http = httpConsumer(queue.url, queue.name, queue.name, 15);
    expect(await take(http)).toEqual(records.slice(0, 15));

    const loop = acceptAll(await queue.join(client));
    await queue.expectCounts({ locked: 15 }).finally(loop.stop);
    expect(loop.accepted).toEqual(records.slice(15));
  });
});

// confluent-kafka has neither renewal nor `record_limit`.
describe.each(['Java', 'franz-go'])('%s', (client) => {
  test('keeps a record past its lock time by renewing it', async () => {
    const queue = await newQueue({ lockMs: SHORT_LOCK_MS });
    await queue.add(1);
    const [consumer, rival] = [await queue.join(client, RECORD_LIMIT), await queue.join('HTTP')];
    await take(consumer);
    for (const endMs = performance.now() + 1.5 * SHORT_LOCK_MS; performance.now() < endMs; ) {
      expect(await consumer.acknowledge('renew')).toEqual(new Map());
      // Java returns a renewed record from its next poll, and franz-go would accept it there.
      if (client === 'Java') expect(await take(consumer)).toEqual(atAttempt(1, [0]));
      expect(await rival.poll()).toEqual([]);
    }
    expect(await consumer.acknowledge('accept')).toEqual(new Map());
    await queue.expectCounts();
  });

  test('gets no more than max.poll.records locked in record_limit mode', async () => {
    const queue = await newQueue();
    await queue.add(20);
    const consumer = await queue.join(client, { ...RECORD_LIMIT, 'max.poll.records': 7 });
    expect(await take(consumer)).toEqual(atAttempt(1, range(7)));
    await queue.expectCounts({ locked: 7, waiting: 13 });
  });
});

describe('Java', () => {
  test('gets a whole batch in its default mode, and accepts it implicitly at its next poll', async () => {
    const queue = await newQueue();
    await queue.add(20);
    const consumer = await queue.join('Java', {
      'share.acknowledgement.mode': 'implicit',
      'max.poll.records': 7,
    });
    expect(await take(consumer)).toEqual(atAttempt(1, range(20)));
    await queue.expectCounts({ locked: 20 });
    expect(await consumer.poll()).toEqual([]);
    await queue.expectCounts();
  });

  test('cannot accept a record whose lock has expired and passed to an HTTP worker', async () => {
    const queue = await newQueue({ lockMs: SHORT_LOCK_MS });
    await queue.add(1);
    const [consumer, rival] = [await queue.join('Java'), await queue.join('HTTP')];
    await take(consumer);
    expect(await take(rival)).toEqual(atAttempt(2, [0]));
    expect((await consumer.acknowledge('accept')).get(0)).toContain('InvalidRecordStateException');
    expect(await rival.acknowledge('accept')).toEqual(new Map());
  });
});

// This comes last, since it leaves a broker down.
test('all go on after kill -9 of a leader, and no accepted record comes again', async () => {
  const queue = await newQueue({ partitions: 3, lockMs: SHORT_LOCK_MS, maxAttempts: 100 });
  const pool = await startPool(queue);
  await pool.feedEveryone(3);
  await queue.add(150);
  await cluster.kill(queue.leader);
  await pool.feedEveryone(3);
  await queue.expectCounts();
  await pool.stop();

  const delivered = pool.delivered();
  expect(new Set(sortedValues(delivered))).toEqual(new Set(queue.added()));
  expect(new Set(delivered.map(({ value, attempt }) => `${value} ${attempt}`)).size).toBe(delivered.length);
  const acceptedAt = new Map(pool.accepted().map(({ value, attempt }) => [value, attempt]));
  expect(acceptedAt.size).toBe(pool.accepted().length);
  expect(delivered.filter(({ value, attempt }) => attempt > acceptedAt.get(value))).toEqual([]);
});
