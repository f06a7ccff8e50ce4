import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { Admin, HighwaterError } from '../src/index.ts';

async function serve(handle) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(`${request.method} ${request.url}`);
    handle(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { server, requests, address: `127.0.0.1:${server.address().port}` };
}

const json = (status, body) => (response) =>
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
const hangUp = (response) => response.destroy();

test('a change goes to the next broker when one refuses the connection', async () => {
  const [down, up] = [await serve(hangUp), await serve(json(201, { name: 'orders' }))];
  down.server.close();
  await using admin = new Admin({ bootstrap: `${down.address}, http://${up.address}/` });
  expect(await admin.createTopic({ name: 'orders' })).toEqual({ name: 'orders' });
});

test.each([
  ['hangs up', hangUp],
  ['never answers', () => {}],
  ['is not ready', json(503, { code: 'BROKER_NOT_AVAILABLE', detail: 'Starting.' })],
])('reads move to the next broker, and stay there, when one %s', async (_, handle) => {
  const [bad, good] = [await serve(handle), await serve(json(200, { topics: [] }))];
  await using admin = new Admin({ bootstrap: [bad.address, good.address], timeoutMs: 1_000 });
  expect([await admin.listTopics(), await admin.listTopics()]).toEqual([[], []]);
  expect([bad.requests.length, good.requests.length]).toEqual([1, 2]);
});

test('a change that may have arrived is not sent again', async () => {
  const [bad, good] = [await serve(hangUp), await serve(json(200, {}))];
  await using admin = new Admin({ bootstrap: [bad.address, good.address] });
  await expect(admin.deleteTopic('orders')).rejects.toMatchObject({ code: 'NETWORK_EXCEPTION' });
  expect([bad.requests, good.requests]).toEqual([['DELETE /v1/topics/orders'], []]);
});

test.each([
  ['TOPIC_ALREADY_EXISTS', 'TOPIC_ALREADY_EXISTS'],
  ['constructor', 'UNKNOWN_SERVER_ERROR'],
])('a problem with the code %s becomes a HighwaterError', async (sent, code) => {
  const { address } = await serve(json(409, { code: sent, detail: 'What went wrong.' }));
  await using admin = new Admin({ bootstrap: address });
  const error = await admin.createTopic({ name: 'orders' }).catch((error) => error);
  expect(error).toBeInstanceOf(HighwaterError);
  expect(error).toMatchObject({ code, message: 'What went wrong.', retriable: false });
});

test.each([
  ['a page', (response) => response.end('<html>')],
  ['other JSON', json(200, { hello: 'world' })],
])('a server that answers with %s is named as no broker', async (_, handle) => {
  const { address } = await serve(handle);
  await using admin = new Admin({ bootstrap: address });
  await expect(admin.listTopics()).rejects.toThrow(/127\.0\.0\.1.*not from a Highwater broker/);
});

test('a name that would change the path is never sent', async () => {
  const { address, requests } = await serve(json(200, {}));
  await using admin = new Admin({ bootstrap: address });
  await expect(admin.deleteTopic('../cluster')).rejects.toMatchObject({ code: 'INVALID_TOPIC_EXCEPTION' });
  expect(requests).toEqual([]);
});

test.each(['', 'localhost', 'localhost:port', 'redis://localhost:6379'])(
  '%j is refused as an address',
  (bootstrap) => {
    expect(() => new Admin({ bootstrap })).toThrow(/such as localhost:9092/);
  },
);
