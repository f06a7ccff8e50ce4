import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { JsonDecimal } from '@highwater/client';
import { fileSink, httpSink, runSink, runSource } from '@highwater/connect';
import { expect, onTestFinished, test } from 'vitest';
import { api } from '../support/api.ts';
import { sharedCluster } from '../support/client.ts';
import { eventually, temporaryDirectory } from '../support/commands.ts';
import { follow, inProcess, valuesOf } from '../support/connect.ts';

const shared = sharedCluster({ brokers: 1 });
const EXACT = '{"id":9007199254740993,"price":0.12345678901234567890123}';

const read = async (topic: string) => valuesOf(await follow(shared.cluster.url, topic)());
const post = (topic: string, value: string, key?: string) =>
  api(shared.cluster.url, `/topics/${topic}/records`, { records: [{ key, value, valueFormat: 'text' }] });
const sinkOf = (name: string, sink, topic: string, options = {}) =>
  inProcess(runSink, sink, { name, topics: [topic], bootstrap: shared.cluster.bootstrap, ...options });

/** Runs a source that gives these batches, and resolves to the position that it was started with. */
async function give(name: string, batches: object[], options = {}) {
  let resumedAt: unknown;
  const source = {
    async *read({ position }) {
      resumedAt = position;
      yield* batches;
    },
  };
  await inProcess(runSource, source, { name, bootstrap: shared.cluster.bootstrap, ...options }).ended;
  return resumedAt;
}

test("a source's values keep their digits and their bytes, in dead letters too", async () => {
  const value = { id: 9007199254740993n, price: new JsonDecimal('0.12345678901234567890123') };
  const records = [
    { topic: 'exact', value },
    { topic: 'exact', value: Buffer.from('not JSON') },
    { topic: 'exact', value, error: 'unwanted' },
  ];
  await give('exact', [{ records, position: 1 }], { deadLetterTopic: 'exact-aside' });
  expect([await read('exact'), await read('exact-aside')]).toEqual([[EXACT, 'not JSON'], [EXACT]]);
});

test("a source's position comes back with its digits and its types", async () => {
  const position = {
    bigints: [5n, 9007199254740993n],
    double: 1767225600123000000,
    decimal: new JsonDecimal('0.12345678901234567890123'),
    text: '9007199254740993',
  };
  await give('typed', [{ records: [], position }]);
  expect(await give('typed', [])).toStrictEqual(position);
});

test('a large number in a position that version 0.1.0 stored is still a number', async () => {
  await give('earlier', []);
  await post(
    'connect-earlier-positions',
    '{"version":1,"stamp":"s","position":1767225600123000000}',
    'position',
  );
  expect(await give('earlier', [])).toBe(1767225600123000000);
});

test.each([
  [
    'a value with NaN',
    { records: [{ topic: 'never', value: { n: Number.NaN } }], position: 1 },
    /"n" is NaN/,
  ],
  ['a position with Infinity', { records: [], position: { at: 1 / 0 } }, /"at" is Infinity/],
  ['a misspelt record', { records: [{ topic: 'never', value: 1, header: {} }], position: 1 }, /Use headers/],
  ['a misspelt batch', { records: [], position: 1, record: {} }, /"record". Use records/],
])('%s stops a source, and nothing is stored', async (_what, batch, message) => {
  await expect(give('refused', [batch])).rejects.toMatchObject({
    name: 'ConnectError',
    message: expect.stringMatching(message),
  });
  expect(await give('refused', [])).toBeUndefined();
});

test('the file sink and the HTTP sink keep every digit', async () => {
  await post('digits', EXACT);
  await post('digits', EXACT.replace(',', ',\n'));
  const bodies: string[] = [];
  const server = createServer(async (request, response) => {
    bodies.push(await text(request));
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const [values, records] = ['values', 'records'].map((name) => join(temporaryDirectory(), name));
  sinkOf('digits-http', httpSink({ url: `http://127.0.0.1:${server.address().port}` }), 'digits');
  sinkOf('digits-values', fileSink({ path: values }), 'digits');
  sinkOf('digits-records', fileSink({ path: records, format: 'record' }), 'digits');
  await eventually(() => {
    expect(bodies).toEqual([EXACT, EXACT.replace(',', ',\n')]);
    expect(readFileSync(values, 'utf8')).toBe(`${EXACT}\n${EXACT.replace(',', ', ')}\n`);
    expect(readFileSync(records, 'utf8')).toContain(`"value":${EXACT}}`);
  });
});

test("a sink's async convert is awaited, and its rejection puts the record aside as it is", async () => {
  for (const value of ['1', EXACT, '3']) await post('awaited', value);
  const written = [];
  const sink = {
    convert: async ({ offset }) => (offset === 1 ? Promise.reject(new Error('unwanted')) : offset),
    write: async (items) => void written.push(...items),
  };
  sinkOf('awaited', sink, 'awaited', { deadLetterTopic: 'awaited-aside' });
  await eventually(() => expect(written).toEqual([0, 2]));
  expect(await read('awaited-aside')).toEqual([EXACT]);
});
