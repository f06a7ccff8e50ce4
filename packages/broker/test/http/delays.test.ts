import { DELIVER_AT_HEADER, loneRecordBatchBytes, QUEUE_LIMITS } from '@highwater/protocol';
import { expect, test } from 'vitest';
import { parseJsonWrite } from '../../src/http/records/parse-json.ts';
import { problemOf, startFront } from './support/front.ts';

const NOW_MS = Date.parse('2030-01-01T00:00Z');
const parse = (records, nowMs = NOW_MS) =>
  parseJsonWrite(
    Buffer.from(JSON.stringify({ records: records.map((one) => ({ value: 1, ...one })) })),
    nowMs,
  ).records;
const headersOf = ({ headers }) => headers.map(({ key, value }) => `${key}=${value}`);
const at = (timeMs) => `${DELIVER_AT_HEADER}=${timeMs}`;

test.each([
  [{ delayMs: 5, timestamp: 1000 }, [at(NOW_MS + 5)]],
  [{ delayMs: 0, deliverAt: null }, [at(NOW_MS)]],
  [{ delayMs: null }, []],
  [{ deliverAt: '2030-01-01T01:00:01+01:00', headers: { a: 'b' } }, ['a=b', at(NOW_MS + 1000)]],
  [{ deliverAt: NOW_MS - 1 }, [at(NOW_MS - 1)]],
  [{ deliverAt: 0 }, [at(0)]],
  [{ headers: { [DELIVER_AT_HEADER]: '7' }, receipt: 'r', attempt: 2 }, [at(7)]],
  [{ headers: { [DELIVER_AT_HEADER]: 'noon' }, delayMs: 1 }, [at(NOW_MS + 1)]],
])('%j gets the headers %j, and the next record gets none', (record, headers) => {
  expect(parse([record, {}]).map(headersOf)).toEqual([headers, []]);
});

test.each([
  [{ delayMs: 1, deliverAt: NOW_MS }, 'not both'],
  [{ delayMs: -1 }, 'delayMs is -1'],
  [{ delayMs: 1.5 }, 'a whole number'],
  [{ delayMs: QUEUE_LIMITS.maxDelayMs + 1 }, 'For a time, use deliverAt'],
  [{ deliverAt: -1 }, 'before 1970'],
  [{ deliverAt: NOW_MS / 1000 }, 'not seconds'],
  [{ deliverAt: NOW_MS + QUEUE_LIMITS.maxDelayMs + 1 }, 'more than ten years'],
  [{ deliverAt: '2030-01-01T12:00' }, 'with a zone'],
  ...['noon', '', '-1', '1e3', ' 1', `${NOW_MS}000`, null].map((text) => [
    { headers: { [DELIVER_AT_HEADER]: text } },
    'decimal digits',
  ]),
])('%j is refused', (record, cause) => {
  expect(() => parse([{}, record])).toThrow(new RegExp(`^In records\\[1\\].*${cause}`));
});

test("a delayed record's size does not depend on the clock", () => {
  const sizes = [0, 1e12 - 2, NOW_MS].map((nowMs) => loneRecordBatchBytes(parse([{ delayMs: 1 }], nowMs)[0]));
  expect(new Set(sizes).size).toBe(1);
});

test('NDJSON takes a delay for all its records from the query, and JSON does not', async () => {
  const { api, post } = await startFront();
  await post('{"id":1}\n{"id":2}', undefined, '?deliverAt=2020-01-01T01:00:00+01:00&keyField=id');
  const header = at(Date.parse('2020-01-01T00:00Z'));
  expect(api.writes[0].map(headersOf)).toEqual([[header], [header]]);
  for (const [query, cause, type] of [
    ['delayMs=1&deliverAt=0', 'not both'],
    ['delayMs=-1', 'delayMs is "-1"'],
    ['deliverAt=1893456000', 'not seconds'],
    ['deliverAt=noon', 'deliverAt is "noon"'],
    ['delayMs=1', 'give each record a "delayMs"', 'application/json'],
  ])
    expect((await problemOf(post('1', type, `?${query}`))).detail).toContain(cause);
  expect(api.writes).toHaveLength(1);
});
