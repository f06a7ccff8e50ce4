import { once } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { encodeBatch } from '@highwater/protocol';
import { expect, test } from 'vitest';
import { renderDeliveries } from '../../src/http/records/render-deliveries.ts';
import { eventually, open, problemOf, startFront } from './support/front.ts';

const MIB = 1024 * 1024;
const PATH = '/v1/queues/q/receive';
const BODY = '{"topics":["t"],"waitMs":60000}';
const REQUEST = `POST ${PATH} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: ${BODY.length}\r\n\r\n${BODY}`;

/** Each list of values is one batch. */
function deliveryOf(partition: number, ...batches: string[][]) {
  const recordOf = (value: string) => ({ key: null, value: Buffer.from(value), headers: [], timestampMs: 1 });
  return {
    topic: 't',
    partition,
    batches: batches.map((values) => encodeBatch(values.map(recordOf))),
    receipts: batches.flat().map((_, index) => `${partition}-${index}`),
    attempts: batches.flat().map((_, index) => index + 1),
  };
}

/** A front whose every receive locks these deliveries, at once or else when its wait is aborted. */
async function startReceiving(deliveries, { waits = false, settings = {} } = {}) {
  const front = await startFront(settings);
  const counts = { received: 0, givenBack: 0 };
  front.api.queues = {
    async receive(_request, signal) {
      counts.received++;
      if (waits) await once(signal, 'abort');
      return { deliveries, lockMs: 100, missingTopics: [] };
    },
    async giveBack(queue, given) {
      if (queue === 'q' && isDeepStrictEqual(given, deliveries)) counts.givenBack++;
    },
  };
  const receive = (headers = {}) =>
    fetch(front.url + PATH, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: BODY,
    });
  return { ...front, counts, receive };
}

test('every locked record is rendered with its own receipt, even past the limit on JSON', () => {
  const deliveries = [deliveryOf(0, ['1', '2'], ['3']), deliveryOf(1, ['4'])];
  const result = { deliveries, lockMs: 100, missingTopics: ['later'] };
  const whole = renderDeliveries(result).bytes.toString();
  const { records, ...rest } = JSON.parse(whole);
  expect(rest).toEqual({ lockMs: 100, missingTopics: ['later'] });
  expect(records.map(({ value, receipt, attempt }) => [value, receipt, attempt])).toEqual([
    [1, '0-0', 1],
    [2, '0-1', 2],
    [3, '0-2', 3],
    [4, '1-0', 1],
  ]);

  const { bytes, largeRecords } = renderDeliveries(result, 'json', 20);
  expect(largeRecords).toHaveLength(3);
  const joined = largeRecords.reduceRight(
    (text, { at, pieces }) => text.slice(0, at) + [...pieces].join('') + text.slice(at),
    bytes.toString(),
  );
  expect(joined).toBe(whole);
});

test.each([10, MIB / 2, 2 * MIB])(
  'records of %i bytes that a client took are not given back',
  async (size) => {
    const { front, counts, receive } = await startReceiving([deliveryOf(0, ['x'.repeat(size)])]);
    for (const headers of [{}, { connection: 'close' }, { 'accept-encoding': 'gzip' }])
      expect((await (await receive(headers)).json()).records[0].value).toHaveLength(size);
    await front.close();
    expect(counts).toEqual({ received: 3, givenBack: 0 });
  },
);

test('waiting receives hold no memory, and give back what they lock as their clients hang up', async () => {
  const settings = { 'queued.max.request.bytes': '800' };
  const { port, counts, errors } = await startReceiving([deliveryOf(0, ['1'])], { waits: true, settings });
  const clients = await Promise.all(Array.from({ length: 40 }, () => open(port, REQUEST)));
  await eventually(() => counts.received).toBe(40);
  for (const { socket } of clients) socket.destroy();
  await eventually(() => counts.givenBack).toBe(40);
  expect(errors).toEqual([]);
});

test('a reply that finds no memory is given back, and so is one whose client leaves halfway', async () => {
  const { port, counts, receive } = await startReceiving([deliveryOf(0, ['x'.repeat(30 * MIB)])]);
  const stalled = await open(port, REQUEST);
  stalled.socket.pause();
  await eventually(() => counts.received).toBe(1);
  expect(await problemOf(receive())).toMatchObject({ status: 429, retriable: true });
  expect(counts).toEqual({ received: 2, givenBack: 1 });
  stalled.socket.destroy();
  await eventually(() => counts.givenBack).toBe(2);
});
