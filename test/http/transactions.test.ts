import { Consumer, Producer } from '@highwater/client';
import { startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { api, readPartition } from '../support/api.ts';
import { expectProblem, send } from '../support/http.ts';
import { Member, valuesOf } from '../support/members.ts';

let cluster: Awaited<ReturnType<typeof startCluster>>;
let urls: string[];
beforeAll(async () => {
  cluster = await startCluster({ brokers: 3, config: { 'num.partitions': 2 } });
  urls = [1, 2, 3].map((id) => cluster.urlOf(id));
});
afterAll(() => cluster?.stop());

const transact = (body, url = urls[0]) => send('POST', `${url}/v1/transactions`, body);

async function transactOnce(key: string, body: object, url: string) {
  const headers = { 'content-type': 'application/json', 'idempotency-key': key };
  const response = await fetch(`${url}/v1/transactions`, {
    method: 'POST',
    headers,
    body: JSON.stringify(body),
  });
  return { status: response.status, ...(await response.json()) };
}

const read = async (topic: string, url = urls[1]) =>
  (await Promise.all([0, 1].map((partition) => readPartition(url, topic, partition)))).flat();

const write = (topic: string, values: unknown[]) =>
  api(urls[0], `/topics/${topic}/records`, { records: values.map((value) => ({ value, partition: 0 })) });

test('records go to several topics with their bytes, and any broker shows them once it is answered', async () => {
  const reply = await transact(`{"records":[
    {"topic":"debits","partition":1,"value":{"cents": 12345678901234567890}},
    {"value":"/w==","valueFormat":"base64","partition":0,"topic":"cr\\u0065dits"},
    {"topic":"debits","partition":1,"key":"k","value":2,"headers":{"h":"v"}}]}`);
  expect(reply.json.offsets).toEqual([
    { topic: 'debits', partition: 1, offset: 0 },
    { topic: 'credits', partition: 0, offset: 0 },
    { topic: 'debits', partition: 1, offset: 1 },
  ]);
  for (const url of urls) {
    const page = await send('GET', `${url}/v1/topics/debits/partitions/1/records?maxRecords=2`);
    expect(page.text).toContain('{"cents": 12345678901234567890}');
    expect(page.json).toMatchObject({ highWatermark: 3, lastStableOffset: 3, records: { length: 2 } });
    expect(await read('credits', url)).toMatchObject([{ value: '/w==', valueFormat: 'base64' }]);
  }
  expect((await transact({ records: [] })).json).toEqual({ offsets: [] });
});

test('concurrent requests share transactions, and each is told its own offsets', async () => {
  await api(urls[0], '/topics', { name: 'crowded', config: { 'max.message.bytes': '300' } });
  const values = Array.from({ length: 40 }, (_, request) =>
    Array.from({ length: 9 }, (_, index) => `${request}:${index}`),
  );
  const replies = await Promise.all(
    values.map((own) => transact({ records: own.map((value) => ({ topic: 'crowded', value })) })),
  );
  const stored = new Map(
    (await read('crowded')).map(({ partition, offset, value }) => [`${partition}/${offset}`, value]),
  );
  expect(stored.size).toBe(360);
  expect(
    replies.map(({ json }) =>
      json.offsets.map(({ partition, offset }) => stored.get(`${partition}/${offset}`)),
    ),
  ).toEqual(values);
});

test('a bad request is refused whole, names its cause, and makes no topic', async () => {
  const good = { topic: 'never-made', value: 1 };
  const cases = [
    [{ records: [good, { value: 2 }] }, 'INVALID_REQUEST', /records\[1\].*no "topic"/],
    [{ records: [good, { topic: 7, value: 2 }] }, 'INVALID_REQUEST', /records\[1\]\.topic/],
    [{ records: [good, { topic: 'a b', value: 2 }] }, 'INVALID_TOPIC_EXCEPTION', /records\[1\]/],
    [{ records: [good, { topic: '__coordinator', value: 2 }] }, 'INVALID_TOPIC_EXCEPTION', /internal/],
    [
      { records: [good, { topic: 'debits', value: 2, partition: 9 }] },
      'UNKNOWN_TOPIC_OR_PARTITION',
      /records\[1\]/,
    ],
    [{ records: [good], commit: { group: 'g', member: 'm' } }, 'INVALID_REQUEST', /"cursor" is missing/],
    [{ records: [good], commit: { group: 'g', member: 'm', cursor: 'x' } }, 'INVALID_CURSOR', /cursor/],
    [
      { records: Array.from({ length: 1001 }, (_, n) => ({ topic: `t${n}`, value: n })) },
      'MESSAGE_TOO_LARGE',
      /1000 topics/,
    ],
    [{}, 'INVALID_REQUEST', /"records" is missing/],
  ] as const;
  for (const [body, code, detail] of cases) {
    const reply = await transact(body);
    expectProblem(reply, code, detail);
    expect(reply.json.outcome).toBe('aborted');
  }
  expect((await send('GET', `${urls[0]}/v1/topics/never-made`)).status).toBe(404);
});

test('a key commits once however it is repeated, and always gets the first offsets', async () => {
  await api(urls[0], '/topics', { name: 'keyed' });
  const body = { records: [1, 2, 3, 4, 5].map((value) => ({ topic: 'keyed', value })) };
  const replies = await Promise.all([...urls, ...urls].map((url) => transactOnce('k', body, url)));
  const stored = await read('keyed');
  expect(stored.map(({ value }) => value).sort()).toEqual([1, 2, 3, 4, 5]);
  const offsets = stored
    .sort((a, b) => a.value - b.value)
    .map(({ topic, partition, offset }) => ({ topic, partition, offset }));
  await api(urls[0], '/topics/keyed', { partitions: 3 }, 'PATCH');
  replies.push(await transactOnce('k', body, urls[0]));
  for (const reply of replies) expect(reply).toEqual({ status: 200, offsets });
  expect(await transactOnce('k', { records: [] }, urls[1])).toMatchObject({
    status: 422,
    code: 'IDEMPOTENCY_KEY_REUSED',
  });
});

test('a cursor serves one transaction, and none once it is stale', async () => {
  await write('jobs', ['a', 'b', 'c']);
  const member = new Member(urls, 'workers', 'ada', { topics: ['jobs'], autoCommit: false, maxRecords: 2 });
  const finish = (value: string, change = {}) =>
    transact({
      records: [{ topic: 'done', value }],
      commit: { group: 'workers', member: 'ada', cursor: member.cursor, ...change },
    });
  await member.pollFor(2);
  const racing = await Promise.all([finish('AB'), finish('AB')]);
  expect(racing.map(({ json }) => json.code).sort()).toEqual(['CURSOR_ALREADY_USED', undefined]);

  await member.poll({ paused: [{ topic: 'jobs', partition: 0 }] });
  expectProblem(
    await finish('back', { offsets: [{ topic: 'jobs', partition: 0, offset: 1 }] }),
    'STALE_CURSOR',
    /has committed 2/,
  );
  expect((await finish('idle')).status).toBe(200);
  expectProblem(await finish('idle'), 'CURSOR_ALREADY_USED', /committed transaction/);

  expect(valuesOf(await member.poll())).toEqual(['c']);
  const successor = new Member(urls, 'workers', 'ada', { topics: ['jobs'], autoCommit: false });
  expect(valuesOf(await successor.poll())).toEqual(['c']);
  const fenced = await finish('C');
  expectProblem(fenced, 'STALE_CURSOR', /joined as "ada"/);
  expect(fenced).toMatchObject({ status: 409, json: { outcome: 'aborted' } });
  expect((await read('done')).map(({ value }) => value).sort()).toEqual(['AB', 'idle']);
});

test('the client commits a consumer with its output, and repeats the input of a refused transaction', async () => {
  await write('numbers', [1, 2, 3, 4]);
  const { bootstrap } = cluster;
  await using producer = new Producer<number>({ bootstrap });
  await using consumer = new Consumer<number>({ bootstrap, group: 'doublers', autoCommit: false });
  const seen = [];
  for await (const { value } of consumer.subscribe('numbers')) {
    const partition = seen.push(value) === 2 ? 9 : 0;
    const sent = producer.transact([{ topic: 'doubled', value: 2 * value, partition }], { consumer });
    if (partition === 9)
      await expect(sent).rejects.toMatchObject({ name: 'TransactionError', outcome: 'aborted' });
    else await sent;
    if (value === 4) break;
  }
  expect(seen).toEqual([1, 2, 2, 3, 4]);
  expect((await read('doubled')).map(({ value }) => value)).toEqual([2, 4, 6, 8]);
  expect((await api(urls[2], '/groups/doublers')).offsets[0]).toMatchObject({ offset: 4, lag: 0 });

  await using careless = new Consumer({ bootstrap, group: 'careless' });
  await expect(producer.transact([], { consumer: careless.subscribe('numbers') })).rejects.toThrow(
    /autoCommit: false/,
  );
});

test("the client commits several polls in one transaction, and refuses to overlap a consumer's transactions", async () => {
  await write('parts', [1, 2, 3]);
  const { bootstrap } = cluster;
  await using producer = new Producer<number>({ bootstrap });
  await using consumer = new Consumer<number>({
    bootstrap,
    group: 'adders',
    autoCommit: false,
    maxPollRecords: 1,
  });
  const total = (value: number) =>
    producer.transact([{ topic: 'totals', partition: 0, value }], { consumer });
  let count = 0;
  for await (const _ of consumer.subscribe('parts')) {
    if (++count === 2) await total(3);
    if (count < 3) continue;
    const [first, second] = [total(6), total(7)];
    await expect(second).rejects.toThrow(/Await each/);
    await first;
    break;
  }
  expect((await read('totals')).map(({ value }) => value)).toEqual([3, 6]);
});
