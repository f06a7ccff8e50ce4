import { partitionForKey } from '@highwater/protocol';
import { startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually } from '../support/commands.ts';
import { NDJSON, send } from '../support/http.ts';

let cluster: Awaited<ReturnType<typeof startCluster>>;
beforeAll(async () => {
  cluster = await startCluster({ brokers: 3, topics: [{ name: 'keyed', partitions: 3 }] });
});
afterAll(() => cluster?.stop());

const write = (topic, body, query = '', type = undefined) =>
  send('POST', `${cluster.url}/v1/topics/${topic}/records?${query}`, body, type);
const read = (topic, query = '', partition = 0, url = cluster.urlOf(2)) =>
  send('GET', `${url}/v1/topics/${topic}/partitions/${partition}/records?${query}`);
const offsetsOf = ({ json }) => [json.records.map(({ offset }) => offset), json.nextOffset];

test('records read the same through every broker, and post back as the same bytes', async () => {
  const body = `{"records":[
    {"key":"é","value":{"n": 12345678901234567890, "x":1.0},"headers":{"a":"b"},"timestamp":"2020-01-01T01:00:00+01:00"},
    {"key":"/w==","keyFormat":"base64","value":null},
    {"value":"null","valueFormat":"text","headers":[{"key":"h","value":null},{"key":"h","value":"/w==","valueFormat":"base64"}]},
    {"value":"AP8=","valueFormat":"base64"}]}`;
  expect((await write('exact', body)).json.offsets).toEqual(
    [0, 1, 2, 3].map((offset) => ({ partition: 0, offset })),
  );

  const { text, json } = await read('exact');
  expect(text).toContain(
    '{"topic":"exact","partition":0,"offset":0,"timestamp":1577836800000,"key":"é","value":{"n": 12345678901234567890, "x":1.0},"headers":[{"key":"a","value":"b"}]}',
  );
  expect(json).toMatchObject({
    records: [{}, ...JSON.parse(body).records.slice(1)],
    nextOffset: 4,
    highWatermark: 4,
    lastStableOffset: 4,
    leaderEpoch: 0,
  });
  for (const url of cluster.urls) expect((await read('exact', '', 0, url)).text).toBe(text);

  await write('copy', text.replace(/,"nextOffset".*/, '}'));
  const withoutId = (page: string) => page.replace(/"topicId":"[^"]+"/, '');
  expect(withoutId((await read('copy')).text)).toBe(
    withoutId(text).replaceAll('"topic":"exact"', '"topic":"copy"'),
  );
});

test("NDJSON lines go to their keys' partitions, in order", async () => {
  const values = Array.from({ length: 3000 }, (_, n) => ({ n, user: { id: `u${n % 17}` } }));
  const body = `\ufeff${values.map((value) => JSON.stringify(value)).join('\r\n\r\n')}`;
  const { json } = await write('keyed', body, 'keyField=user.id', `${NDJSON}; charset=UTF-8`);
  const expected = values.map(({ user }) => partitionForKey(Buffer.from(user.id), 3));
  expect(json.offsets.map(({ partition }) => partition)).toEqual(expected);
  for (const partition of [0, 1, 2]) {
    const { records } = (await read('keyed', '', partition)).json;
    expect(records.map(({ key, value }) => [key, value])).toEqual(
      values.filter(({ n }) => expected[n] === partition).map((value) => [value.user.id, value]),
    );
  }
});

test('each level of acks stores its record, and 0 gets 202 with no offset', async () => {
  const replies = [];
  for (const acks of ['all', '-1', '1', '0'])
    replies.push(await write('acks', acks === 'all' ? '9' : acks, `acks=${acks}`, NDJSON));
  expect(replies.map(({ status, json }) => `${status} ${json.offsets[0].offset}`)).toEqual([
    '200 0',
    '200 1',
    '200 2',
    '202 -1',
  ]);
  await eventually(async () =>
    expect((await read('acks')).json.records.map(({ value }) => value)).toEqual([9, -1, 1, 0]),
  );
});

test('a read starts and stops inside a batch', async () => {
  const startMs = Date.now() - 60_000;
  await write('paged', {
    records: [0, 1, 2, 3, 4, 5].map((n) => ({ value: 1000 + n, timestamp: startMs + n * 1000 })),
  });
  const inZone = new Date(startMs + 3_604_000).toISOString().replace('Z', '+01:00');
  for (const [query, offsets, nextOffset] of [
    ['offset=2&maxRecords=2', [2, 3], 4],
    ['offset=1&until=3', [1, 2], 3],
    ['offset=3&until=3&waitMs=60000', [], 3],
    ['offset=4&until=99', [4, 5], 6],
    ['maxBytes=1', [0], 1],
    ['offset=1&maxBytes=11', [1, 2], 3],
    ['offset=latest', [], 6],
    ['offset=6&waitMs=20', [], 6],
    [`timestamp=${startMs + 2500}`, [3, 4, 5], 6],
    [`timestamp=${inZone}`, [4, 5], 6],
    [`timestamp=${startMs + 9000}`, [], 6],
  ])
    expect(offsetsOf(await read('paged', query)), query).toEqual([offsets, nextOffset]);
});

test('a waiting read on any broker wakes for a write', async () => {
  await write('waited', '1', '', NDJSON);
  const reads = cluster.urls.map((url) => read('waited', 'offset=1&waitMs=60000', 0, url));
  await read('waited', 'offset=1&waitMs=50');
  await write('waited', '2', '', NDJSON);
  for (const reply of await Promise.all(reads)) expect(offsetsOf(reply)).toEqual([[1], 2]);
});

test('a large write reads back whole, page by page', async () => {
  const values = Array.from({ length: 8000 }, (_, n) => `${n}`.padEnd(1000, 'x'));
  expect((await write('large', values.map((value) => `"${value}"\n`).join(''), '', NDJSON)).status).toBe(200);
  const seen = [];
  for (let offset = 0; offset < values.length; ) {
    const { records, nextOffset } = (await read('large', `offset=${offset}`)).json;
    expect(nextOffset).toBeGreaterThan(offset);
    seen.push(...records.map(({ value }) => value));
    offset = nextOffset;
  }
  expect(seen).toEqual(values);
});

test('a broker that is told to stop answers its waiting reads', async () => {
  const url = cluster.urlOf(3);
  const reads = [0, 1, 2].map((partition) => read('keyed', 'offset=latest&waitMs=60000', partition, url));
  await read('keyed', 'offset=latest&waitMs=500', 0, url);
  await cluster.kill(3, 'SIGTERM');
  for (const { status, json } of await Promise.all(reads)) expect([status, json.records]).toEqual([200, []]);
});
