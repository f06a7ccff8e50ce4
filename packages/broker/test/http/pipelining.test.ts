import { expect, test } from 'vitest';
import { MAX_PIPELINED_REQUESTS } from '../../src/http/limits.ts';
import { eventually, open, startFront } from './support/front.ts';

const requests = (path, count) => `GET ${path} HTTP/1.1\r\n\r\n`.repeat(count);
const repliesTo = (client) => client.received.split('HTTP/1.1 ').length - 1;

test('a client may pipeline up to the limit, again and again', async () => {
  const client = await open((await startFront()).port);
  for (const round of [1, 2, 3]) {
    client.socket.write(requests('/health/live', MAX_PIPELINED_REQUESTS));
    await eventually(() => repliesTo(client)).toBe(round * MAX_PIPELINED_REQUESTS);
  }
  expect(client.ended).toBe(false);
});

test.each(['/health/live', '/nothing', '/%'])('one that pipelines more for %s is cut off', async (path) => {
  const { port, errors } = await startFront();
  const client = await open(port, requests(path, 4 * MAX_PIPELINED_REQUESTS));
  await eventually(() => client.ended).toBe(true);
  expect(repliesTo(client)).toBeLessThan(MAX_PIPELINED_REQUESTS);
  expect(errors).toEqual([]);
});

test('a pipelined read ends when its client leaves', async () => {
  const { api, port } = await startFront();
  const client = await open(port, requests('/v1/topics/t/partitions/0/records?waitMs=60000', 2));
  await eventually(() => api.reads.length).toBe(2);
  client.socket.destroy();
  await eventually(() => api.reads.map(({ signal }) => signal.aborted)).toEqual([true, true]);
});
