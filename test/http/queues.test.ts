import { randomBytes } from 'node:crypto';
import {
  BATCH_ATTRIBUTE,
  BatchBuilder,
  DEAD_LETTER_HEADERS,
  DELIVER_AT_HEADER,
  decodeRecords,
  encodeBatch,
  RECORD_BATCHES_TYPE,
  splitBatches,
} from '@highwater/protocol';
import { AddPartitionsToTxn, EndTxn, InitProducerId, Produce } from '@highwater/protocol/kafka';
import { describe, expect, test } from 'vitest';
import { api, readPartition } from '../support/api.ts';
import { range, sharedCluster } from '../support/client.ts';
import { eventually } from '../support/commands.ts';
import { expectProblem, NDJSON, send } from '../support/http.ts';
import { HttpQueue, receiptsOf, valuesOf } from '../support/http-queue.ts';
import { batchOf, produce, produceRequest } from '../support/kafka-records.ts';
import { WireClient } from '../support/kafka-wire.ts';

const HOUR_MS = 3_600_000;
const shared = sharedCluster();

/** A new topic that holds 0 to `count` - 1, and a queue for it that does not exist yet. */
async function queueWith(count: number, partitions = 1, config?: Record<string, string>) {
  const topic = await shared.topicWith(count, partitions, config);
  return new HttpQueue(shared.cluster.urls, `for-${topic}`, topic);
}

async function connectToLeader(topic: string) {
  const [{ leader }] = (await shared.admin.describeTopic(topic)).partitions;
  return WireClient.connect(shared.cluster.urlOf(leader));
}

const headersOf = ({ headers }) => Object.fromEntries(headers.map(({ key, value }) => [key, value]));
const codesOf = (refused) => refused.map(({ code }) => code);

describe.concurrent('a queue', () => {
  test('starts at the earliest record, and gives each to one of many workers', async () => {
    const queue = await queueWith(60, 3);
    const taken = (await Promise.all(range(12).map(() => queue.take(5)))).flat();
    expect(valuesOf(taken).sort((a, b) => a - b)).toEqual(range(60));
    expect(taken.every(({ attempt, topic }) => attempt === 1 && topic === queue.topic)).toBe(true);
    expect(await queue.describe()).toMatchObject({ waiting: 0, locked: 60, oldestAgeMs: expect.any(Number) });
    expect(await queue.settle({ accept: receiptsOf(taken) })).toEqual([]);

    const { partitions, ...summary } = await queue.describe();
    expect(summary).toMatchObject({ topics: [queue.topic], locked: 0, dead: 0, oldestAgeMs: null });
    expect(partitions.map(({ startOffset }) => startOffset)).toEqual([20, 20, 20]);
    expect((await api(shared.cluster.url, '/queues')).queues).toContainEqual(summary);
    expect(await queue.receive({ waitMs: 0 })).toEqual({ records: [], lockMs: 30_000 });
  });

  test('says whether another receive would be full, and can answer with record batches', async () => {
    const queue = await queueWith(5);
    expect(await queue.receive({ maxRecords: 2 })).toMatchObject({ hasMore: true });
    const reply = await fetch(`${queue.url()}/receive`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: RECORD_BATCHES_TYPE },
      body: JSON.stringify({ topics: [queue.topic], maxRecords: 2 }),
    });
    const body = Buffer.from(await reply.arrayBuffer());
    const headEnd = 4 + body.readUInt32BE();
    const { receipts, ...head } = JSON.parse(body.toString('utf8', 4, headEnd));
    const partitions = [{ topic: queue.topic, partition: 0, sizeBytes: body.length - headEnd }];
    expect(head).toEqual({ partitions, attempts: [1, 1], lockMs: 30_000 });
    const records = [...splitBatches(body.subarray(headEnd))].flatMap((batch) => decodeRecords(batch));
    expect(records.map(({ offset }) => offset)).toEqual([2, 3]);
    expect(await queue.settle({ accept: receipts })).toEqual([]);
    expect(await queue.describe()).toMatchObject({ locked: 2, waiting: 1 });
  });

  test('is made by an empty PUT, merges changes, and starts anew after its deletion', async () => {
    const queue = await queueWith(1);
    const backoff = { initialMs: 1000, multiplier: 2, maxMs: HOUR_MS };
    const deadLetterTopic = `${queue.name}.dead-letters`;
    const defaults = { maxAttempts: 5, backoff, lockMs: 30_000, deadLetterTopic, orderByKey: false };
    expectProblem(await send('GET', queue.url()), 'GROUP_ID_NOT_FOUND', queue.name);
    for (const body of [undefined, '', {}])
      expect((await send('PUT', queue.url(), body)).json).toMatchObject({ ...defaults, topics: [] });
    await queue.alter({ maxAttempts: 2, deadLetterTopic: 'morgue', backoff: { multiplier: 1.5 } });
    expect(await queue.alter({ maxAttempts: null, lockMs: 60_000, topics: [queue.topic] })).toMatchObject({
      maxAttempts: 5,
      lockMs: 60_000,
      deadLetterTopic: 'morgue',
      backoff: { ...backoff, multiplier: 1.5 },
      waiting: 1,
    });
    expect(await queue.alter({ backoff: null, lockMs: null, deadLetterTopic: null })).toMatchObject(defaults);

    await queue.settle({ accept: receiptsOf(await queue.take(1)) });
    expect((await send('DELETE', queue.url())).status).toBe(204);
    for (const _ of shared.cluster.urls)
      await eventually(async () => expect((await send('GET', queue.url())).status).toBe(404));
    expect(await queue.take(1)).toMatchObject([{ value: 0, attempt: 1 }]);
  });

  test('waits for a topic that does not exist yet', async () => {
    const queue = new HttpQueue(shared.cluster.urls, 'early', 'late');
    expect(await queue.receive({ waitMs: 0 })).toMatchObject({ records: [], missingTopics: ['late'] });
    const receiving = queue.receive({ waitMs: 30_000 });
    await queue.add({ value: 1 });
    expect(valuesOf((await receiving).records)).toEqual([1]);
  });

  test('backs off, dead-letters with the cause, and takes its dead letters back', async () => {
    const queue = await queueWith(0);
    await queue.alter({ maxAttempts: 3, backoff: { initialMs: 100, multiplier: 3 } });
    await queue.add({ key: 'k', value: 'flaky', headers: { trace: 't' } }, { value: 'poison' });
    let [flaky, poison] = await queue.take(2);
    await queue.settle({ reject: [{ receipt: poison.receipt, reason: 'no "such" user é' }] });
    for (const backoffMs of [100, 300]) {
      const releasedMs = Date.now();
      await queue.settle({ release: [{ receipt: flaky.receipt }] });
      [flaky] = await queue.take(1);
      expect(Date.now() - releasedMs).toBeGreaterThanOrEqual(backoffMs);
    }
    expect(flaky.attempt).toBe(3);
    await queue.settle({ release: [{ receipt: flaky.receipt, reason: 'timeout' }] });

    await eventually(async () => expect(await queue.describe()).toMatchObject({ dead: 2, locked: 0 }));
    const letters = await queue.deadLetters(2);
    const { cause, reason, attempts, offset } = DEAD_LETTER_HEADERS;
    expect(letters.map((one) => [one.key, one.value, headersOf(one)])).toMatchObject([
      [null, 'poison', { [cause]: 'rejected', [reason]: 'no "such" user é', [offset]: '1' }],
      ['k', 'flaky', { trace: 't', [cause]: 'released', [reason]: 'timeout', [attempts]: '3' }],
    ]);

    expect((await send('POST', queue.url('/redrive'))).json).toEqual({ redriven: 2 });
    expect((await queue.take(2)).sort((a, b) => a.offset - b.offset)).toMatchObject([
      { topic: queue.topic, offset: 0, value: 'flaky', attempt: 1, headers: [{ key: 'trace' }] },
      { topic: queue.topic, offset: 1, value: 'poison', attempt: 1 },
    ]);
    expect((await send('POST', queue.url('/redrive'))).json).toEqual({ redriven: 0 });
    expect(await readPartition(shared.cluster.url, queue.topic, 0)).toHaveLength(2);
  });

  test('frees a record whose lock has run out, but not one whose lock was extended', async () => {
    const queue = await queueWith(2);
    const [kept] = await queue.take(1, { lockMs: 2000 });
    expect(await queue.settle({ extend: [{ receipt: kept.receipt, lockMs: HOUR_MS }] })).toEqual([]);
    const [lost] = await queue.take(1, { lockMs: 2000 });
    const [again] = await queue.take(1);
    expect(again).toMatchObject({ offset: lost.offset, attempt: 2 });
    expect(await queue.settle({ accept: [lost.receipt, kept.receipt] })).toMatchObject([
      { receipt: lost.receipt, code: 'LOCK_LOST' },
    ]);
    expect(await queue.describe()).toMatchObject({ locked: 1 });
  });

  test("is not changed by a forged, edited or repeated receipt, or by another queue's", async () => {
    const queue = await queueWith(3);
    const other = new HttpQueue(shared.cluster.urls, `${queue.name}-too`, queue.topic);
    const [{ receipt }] = await queue.take(3);
    const edited = [...receipt].map(
      (character, at) => receipt.slice(0, at) + (character === '1' ? '2' : '1') + receipt.slice(at + 1),
    );
    const forged = [
      '',
      'é"',
      receipt.slice(1),
      `${receipt} `,
      `${receipt}A`,
      ...receiptsOf(await other.take(1)),
    ];
    expect(codesOf(await queue.settle({ accept: forged }))).toEqual(forged.map(() => 'INVALID_RECEIPT'));
    expect(await queue.settle({ reject: edited.map((one) => ({ receipt: one })) })).toHaveLength(
      edited.length,
    );
    expect(await queue.describe()).toMatchObject({ locked: 3, dead: 0 });

    const both = await send('POST', queue.url('/settle'), { accept: [receipt], reject: [{ receipt }] });
    expectProblem(both, 'INVALID_REQUEST', 'both accept and reject');
    expect(await queue.settle({ accept: [receipt, receipt] })).toEqual([]);
    for (const action of ['release', 'reject', 'extend'])
      expect(codesOf(await queue.settle({ [action]: [{ receipt }] }))).toEqual(['LOCK_LOST']);
    expect(await queue.describe()).toMatchObject({ waiting: 0, delayed: 0, locked: 2, dead: 0 });
  });

  test('holds back records with a delay from any kind of write, and not those behind them', async () => {
    const queue = await queueWith(0);
    const { topic } = queue;
    const writtenMs = Date.now();
    await queue.add(
      { value: 'later', delayMs: HOUR_MS, timestamp: writtenMs - 2 * HOUR_MS },
      { value: 'later', deliverAt: new Date(writtenMs + HOUR_MS).toISOString() },
      { value: 'later', headers: { [DELIVER_AT_HEADER]: `${writtenMs + HOUR_MS}` } },
    );
    await api(shared.cluster.url, '/transactions', {
      records: [{ topic, value: 'later', delayMs: HOUR_MS }],
    });
    await send('POST', `${shared.cluster.url}/v1/topics/${topic}/records?delayMs=${HOUR_MS}`, '1\n2', NDJSON);
    await queue.add({ value: 'now' }, { value: 'soon', delayMs: 400 });
    const taken = await queue.take(2);
    expect(valuesOf(taken)).toEqual(['now', 'soon']);
    expect(Date.now()).toBeGreaterThanOrEqual(Number(headersOf(taken[1])[DELIVER_AT_HEADER]));
    await queue.settle({ release: [{ receipt: taken[0].receipt, delayMs: HOUR_MS }] });
    expect(await queue.describe()).toMatchObject({ waiting: 0, delayed: 7, locked: 1 });
    expect(await readPartition(shared.cluster.url, topic, 0)).toHaveLength(8);
  });

  test("gives a key's records out one at a time and in order, while other keys go on", async () => {
    const queue = await queueWith(0);
    await queue.alter({ orderByKey: true });
    await queue.add(...['a1', 'a2', 'b1', 'b2'].map((value) => ({ key: value[0], value })));
    const [a1, b1] = await queue.take(2);
    expect(valuesOf([a1, b1])).toEqual(['a1', 'b1']);
    await queue.settle({ accept: [b1.receipt], release: [{ receipt: a1.receipt, delayMs: 0 }] });
    const next = await queue.take(2);
    expect(valuesOf(next).sort()).toEqual(['a1', 'b2']);
    expect((await queue.receive({ waitMs: 0 })).records).toEqual([]);
    await queue.settle({ accept: receiptsOf(next) });
    expect(valuesOf(await queue.take(1))).toEqual(['a2']);
  });

  test('does not count an attempt for a worker that hung up while it waited', async () => {
    const queue = await queueWith(0);
    await queue.alter({ topics: [queue.topic], lockMs: HOUR_MS });
    const body = JSON.stringify({ topics: [queue.topic], waitMs: 60_000 });
    const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body };
    await Promise.all(
      shared.cluster.urls.map(() =>
        expect(
          fetch(queue.url('/receive'), { ...request, signal: AbortSignal.timeout(500) }),
        ).rejects.toThrow(),
      ),
    );
    await queue.add({ value: 1 });
    expect(await queue.take(1)).toMatchObject([{ value: 1, attempt: 1 }]);
  });

  test.each(['a/b c?#%', '__proto__', '日本語 "x"', '😀'.repeat(83), 'n'.repeat(255)])(
    'can have the name %s',
    async (name) => {
      const queue = new HttpQueue(shared.cluster.urls, name, await shared.topicWith(1));
      const [{ receipt }] = await queue.take(1);
      expect(await queue.settle({ reject: [{ receipt }] })).toEqual([]);
      expect(await queue.describe()).toMatchObject({ name });
      expect(headersOf((await queue.deadLetters(1))[0])[DEAD_LETTER_HEADERS.queue]).toBe(name);
    },
  );

  test('gives large and binary records in a form that can be posted as it is', async () => {
    const queue = await queueWith(0, 1, { 'max.message.bytes': `${4 << 20}` });
    const binary = (bytes: Buffer) => ({ value: bytes.toString('base64'), valueFormat: 'base64' });
    const records = [
      { ...binary(randomBytes(2 << 20)), key: '/w==', keyFormat: 'base64' },
      { value: null, key: 'gone' },
      { value: 'not JSON', valueFormat: 'text', headers: [{ key: 'h', ...binary(Buffer.of(0xff)) }] },
    ];
    await queue.add(...records);
    const taken = await queue.take(3, { maxBytes: 1 });
    expect(taken).toMatchObject(records);
    await queue.add(...taken);
    expect(await queue.take(3)).toMatchObject(records);
  });

  test("reads Kafka's compressed batches, and dead-letters a record whose time it cannot read", async () => {
    const queue = await queueWith(0);
    using client = await connectToLeader(queue.topic);
    const headers = [{ key: Buffer.from(DELIVER_AT_HEADER), value: Buffer.from('noon') }];
    await produce(
      client,
      queue.topic,
      encodeBatch([{ key: null, value: null, headers, timestampMs: Date.now() }]),
    );
    for (const codec of ['gzip', 'zstd'] as const)
      await produce(client, queue.topic, batchOf(['1', '2', '3'], { codec }));
    for (const values of [
      ['1', '2'],
      ['3', '1'],
      ['2', '3'],
    ])
      expect(valuesOf(await queue.take(2, { valueFormat: 'text' }))).toEqual(values);
    expect(headersOf((await queue.deadLetters(1))[0])[DEAD_LETTER_HEADERS.cause]).toBe('invalid-deliver-at');
  });

  test('leaves out the records of open and aborted transactions', async () => {
    const queue = await queueWith(0);
    const { topic, name: transactionalId } = queue;
    using client = await connectToLeader(topic);
    const init = await client.call(InitProducerId, 4, { transactionalId, transactionTimeoutMs: 60_000 });
    const producer = { transactionalId, producerId: init.producerId, producerEpoch: init.producerEpoch };
    await client.call(AddPartitionsToTxn, 3, { ...producer, topics: [{ name: topic, partitions: [0] }] });
    const builder = new BatchBuilder();
    builder.add({ key: null, value: Buffer.from('1'), headers: [], timestampMs: Date.now() });
    const batch = builder.build({ ...producer, baseSequence: 0 }, BATCH_ATTRIBUTE.transactional);
    await client.call(Produce, 9, { ...produceRequest(topic, batch), transactionalId });
    expect((await queue.receive({ waitMs: 200 })).records).toEqual([]);
    await client.call(EndTxn, 3, { ...producer, committed: false });
    await queue.add({ value: 2 });
    expect(await queue.take(1)).toMatchObject([{ value: 2, offset: 2 }]);
  });
});

test('the repeat of a keyed write with a delay is stored once, and another delay is another request', async () => {
  const { topic } = await queueWith(0);
  for (const [key, path, type, body] of [
    ['json', `topics/${topic}/records`, 'application/json', '{"records":[{"value":1,"delayMs":5000}]}'],
    ['lines', `topics/${topic}/records?delayMs=5000`, NDJSON, '1'],
    [
      'both',
      'transactions',
      'application/json',
      `{"records":[{"topic":"${topic}","value":1,"delayMs":5000}]}`,
    ],
  ]) {
    const write = async (broker: number, delayMs = '5000') => {
      const response = await fetch(`${shared.cluster.urlOf(broker)}/v1/${path.replace('5000', delayMs)}`, {
        method: 'POST',
        headers: { 'content-type': type, 'idempotency-key': key },
        body: body.replace('5000', delayMs),
      });
      return response.json();
    };
    const { offsets } = await write(1);
    expect(offsets).toHaveLength(1);
    expect(await write(2)).toEqual({ offsets });
    expect(await write(3, '6000')).toMatchObject({ code: 'IDEMPOTENCY_KEY_REUSED' });
  }
  expect(await readPartition(shared.cluster.url, topic, 0)).toHaveLength(3);
});

test.each([
  ['POST q/receive', {}, 'INVALID_REQUEST', '"topics" is missing'],
  ['POST q/receive', { topics: range(101).map(String) }, 'INVALID_REQUEST', 'limit of 100 items'],
  ['POST q/receive', { topics: ['t'], maxRecords: 0 }, 'INVALID_REQUEST', /maxRecords.*from 1 to 10000/],
  ['POST q/receive', { topics: ['t'], lockMs: 30 }, 'INVALID_REQUEST', /lockMs.*from 100/],
  ['POST q/receive', { topics: ['a b'] }, 'INVALID_TOPIC_EXCEPTION', 'a b'],
  ['POST q/receive', { topics: ['__coordinator'] }, 'INVALID_TOPIC_EXCEPTION', '__coordinator'],
  ['POST a%00b/receive', { topics: ['t'] }, 'INVALID_GROUP_ID', "A queue's name"],
  ['POST q/receive', { topics: ['t'], create: false }, 'GROUP_ID_NOT_FOUND', '"q"'],
  ['POST q/settle', { ack: [] }, 'INVALID_REQUEST', 'Use accept, release, reject or extend'],
  ['POST q/settle', { release: [1] }, 'INVALID_REQUEST', /release\[0\].*a string or an object/],
  ['POST q/settle', { release: [{ receipt: 'r', delayMs: -1 }] }, 'INVALID_REQUEST', /delayMs.*from 0/],
  ['POST q/settle', { accept: ['r'] }, 'GROUP_ID_NOT_FOUND', '"q"'],
  ['PUT q', { maxAttempts: 0 }, 'INVALID_REQUEST', /maxAttempts.*from 1/],
  ['PUT q', { backoff: { multiplier: 0.5 } }, 'INVALID_REQUEST', /multiplier.*a number from 1 to 100/],
  ['PUT q', { orderByKey: 'yes' }, 'INVALID_REQUEST', 'true or false'],
  ['PUT q', { deadLetterTopic: '__coordinator' }, 'INVALID_CONFIG', '__coordinator'],
  ['POST q/redrive', { offsets: [1] }, 'INVALID_REQUEST', 'takes no body'],
  ['POST q/redrive', undefined, 'GROUP_ID_NOT_FOUND', '"q"'],
  ['POST q/reset', { to: 'soon' }, 'INVALID_REQUEST', '"earliest", "latest"'],
  ['POST q/reset', { to: 'latest' }, 'GROUP_ID_NOT_FOUND', '"q"'],
  ['DELETE q/topics/t', undefined, 'GROUP_ID_NOT_FOUND', '"q"'],
  ['DELETE q', undefined, 'GROUP_ID_NOT_FOUND', '"q"'],
])('%s with %j gets %s, and makes no queue', async (request, body, code, detail) => {
  const [method, path] = request.split(' ');
  expectProblem(await send(method, `${shared.cluster.url}/v1/queues/${path}`, body), code, detail);
  expect((await send('GET', `${shared.cluster.url}/v1/queues/q`)).status).toBe(404);
});

test('a stopping broker ends its waiting receives, and receipts outlive the leader that gave them', async () => {
  const queue = await queueWith(1);
  const [{ leader }] = (await shared.admin.describeTopic(queue.topic)).partitions;
  const atLeader = new HttpQueue([shared.cluster.urlOf(leader)], queue.name, queue.topic);
  const elsewhere = new HttpQueue([shared.cluster.urlOf((leader % 3) + 1)], queue.name, queue.topic);
  const taken = await atLeader.take(1);
  const waiting = atLeader.receive({ waitMs: 60_000 });
  await atLeader.receive({ waitMs: 200 });
  await shared.cluster.kill(leader, 'SIGTERM');
  expect((await waiting).records).toEqual([]);
  expect(await elsewhere.settle({ accept: receiptsOf(taken) })).toEqual([]);
});
