import { expect, test } from 'vitest';
import { open, problemOf, startFront, writeHead } from './support/front.ts';

const RECORD = '{"records":[{"value":1,"partition":0}]}';
const KEY = { 'idempotency-key': 'k' };
const sequences = (text, id = '7') => ({ 'producer-id': id, 'producer-sequences': text });

function post(url, headers, body = RECORD, path = '/t/records') {
  return fetch(`${url}/v1/topics${path}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body,
  });
}

test.each([
  [{ 'idempotency-key': '' }, '1 to 255 printable ASCII'],
  [{ 'idempotency-key': 'é' }, '1 to 255 printable ASCII'],
  [{ 'idempotency-key': '""' }, '1 to 255 printable ASCII'],
  [{ ...KEY, 'idempotency-key-retention': '1h' }, 'full or short'],
  [KEY, 'acks=0', RECORD, '/t/records?acks=0'],
  [KEY, 'is for writes of records', '{"name":"t"}', ''],
  [{ ...KEY, ...sequences('0:0:0') }, 'not both'],
  [{ 'producer-id': '7' }, 'go together'],
  [{ 'producer-sequences': '0:0:0' }, 'go together'],
  [sequences('0:0:0', `${2 ** 53}`), 'below 2^53'],
  [sequences('0:0'), 'partition:epoch:baseSequence'],
  [sequences('0:0:0,0:0:1'), '"0:0:1"'],
  [sequences(`0:${2 ** 15}:0`), 'below 2^15'],
  [sequences(`0:0:${2 ** 31}`), 'below 2^31'],
  [sequences('1:0:0'), 'In records[0]: each record must name a partition'],
  [sequences('0:0:0'), 'In records[0]: each record must name a partition', '{"records":[{"value":1}]}'],
])(
  'a request with the headers %j is refused: %s',
  async (headers, detail, body = RECORD, path = undefined) => {
    const { api, url } = await startFront();
    expect(await problemOf(post(url, headers, body, path))).toMatchObject({
      status: 400,
      detail: expect.stringContaining(detail),
    });
    expect(api.writes).toEqual([]);
  },
);

test('two keys on one write are refused', async () => {
  const { port } = await startFront();
  await (await open(port, `${writeHead(1, 'idempotency-key: a\r\nidempotency-key: b\r\n')}1`)).sees(
    /400 .*more than once/s,
  );
});

test('a partly stored write invites a retry only if a repeat would be recognised', async () => {
  const { api, url } = await startFront();
  const failures = [undefined, { code: 'REQUEST_TIMED_OUT', message: 'Too slow.', outcome: 'unknown' }];
  api.write = async () => ({ partitions: [0, 1], offsets: [7, -1], failures });
  const retriable = async (headers) => (await problemOf(post(url, headers))).retriable;
  expect(await Promise.all([{}, KEY, sequences('0:0:0')].map(retriable))).toEqual([false, true, true]);
});
