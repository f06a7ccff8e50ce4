import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { getEventListeners, once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { type AddressInfo, connect, createServer as createTcpServer, type Socket } from 'node:net';
import { parseConfig } from '@highwater/config';
import { HighwaterError, StartupError } from '@highwater/protocol';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { type CallContext, HttpTransport } from '../src/index.ts';
import { encodeFrame, FRAME_TYPE, MAX_FRAME_BYTES, SECRET_HEADER } from '../src/transport/frame.ts';
import { encodeSharedMessage, SharedMessageReader } from '../src/transport/shared-message.ts';

const Echo = { name: 'echo' };
const Hold = { name: 'hold' };
const PATIENT = { timeoutMs: 600_000 };

function transport(port = 0) {
  const logger = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const { config } = parseConfig('controller', {
    'metadata.url': 'file:unused',
    'internal.listener': `127.0.0.1:${port}`,
  });
  const made = new HttpTransport(config, logger);
  made.credential.secret = 'secret';
  onTestFinished(() => made.close());
  return Object.assign(made, { logger });
}

async function pair(echo = (request: object) => request) {
  const server = transport();
  const held: { context: CallContext; answer(reply: object): void }[] = [];
  server.handle(Echo, echo);
  server.handle(Hold, (_, context) => new Promise((answer) => held.push({ context, answer })));
  const holding = (count: number) => vi.waitFor(() => expect(held).toHaveLength(count), 30_000);
  return { server, held, holding, client: transport(), address: await server.listen() };
}

async function plainServer(listener: Parameters<typeof createServer>[1]) {
  const server = createServer({}, listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, address: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

async function peerProcess() {
  const script = `require('node:http').createServer((request, response) => {
    if (request.url.endsWith('hold')) return console.log('holding');
    response.writeHead(200, { 'content-type': '${FRAME_TYPE}', 'content-length': 3 }).end('{}\\n');
  }).listen({ host: '127.0.0.1', backlog: 1, port: 0 }, function () { console.log('' + this.address().port) })`;
  const child = spawn(process.execPath, ['-e', script]);
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, address: `127.0.0.1:${Number(await once(child.stdout, 'data'))}` };
}

const faultOf = (call: Promise<unknown>) =>
  call.then(
    () => 'none',
    (error) => error.fault,
  );

test.each([10, 3_000_000])(
  'batches of %i bytes cross both ways, and arrive as views of one buffer',
  async (size) => {
    const { client, address } = await pair();
    const batches = [randomBytes(size), Buffer.alloc(0), randomBytes(size)];
    const reply = (await client.call(address, Echo, { text: 'a\né', batches }, PATIENT)) as {
      batches: Buffer[];
    };
    expect(reply).toMatchObject({ text: 'a\né' });
    expect(reply.batches.map((batch, index) => batch.equals(batches[index]))).toEqual([true, true, true]);
    expect(new Set(reply.batches.map((batch) => batch.buffer)).size).toBe(1);
  },
);

test("a handler's error is thrown again at the caller, and only an unexpected one is logged", async () => {
  const errors = [new HighwaterError('NOT_CONTROLLER', 'Ask another.'), new TypeError('A bug.')];
  const { client, server, address } = await pair(() => {
    throw errors.shift();
  });
  await expect(client.call(address, Echo, {}, PATIENT)).rejects.toMatchObject({
    code: 'NOT_CONTROLLER',
    message: 'Ask another.',
    retriable: true,
  });
  expect(server.logger.error).not.toHaveBeenCalled();
  await expect(client.call(address, Echo, {}, PATIENT)).rejects.toMatchObject({
    code: 'UNKNOWN_SERVER_ERROR',
  });
  expect(server.logger.error).toHaveBeenCalledOnce();
});

test.each([
  ['secret', 'secreT'],
  ['secret', 'longer secret'],
  ['secret', undefined],
  [undefined, 'secret'],
  [undefined, undefined],
])(
  'a server with the secret %s refuses a caller with %s, whatever the size of the request',
  async (expected, given) => {
    const echo = vi.fn((request) => request);
    const { client, server, address } = await pair(echo);
    [server.credential.secret, client.credential.secret] = [expected, given];
    for (const batches of [[], [Buffer.alloc(20_000_000)]]) {
      await expect(client.call(address, Echo, { batches }, PATIENT)).rejects.toMatchObject({
        code: 'CLUSTER_AUTHORIZATION_FAILED',
      });
    }
    expect(echo).not.toHaveBeenCalled();
    server.credential.secret = client.credential.secret = 'new';
    expect(await client.call(address, Echo, {}, PATIENT)).toEqual({});
  },
);

test.each([
  [403, 'wrong', 100],
  [413, 'secret', MAX_FRAME_BYTES + 1],
])('a request is refused with %i before its body is sent', async (status, secret, length) => {
  const { address, client } = await pair();
  client.credential.secret = secret;
  const headers = {
    'content-type': FRAME_TYPE,
    'content-length': length,
    [SECRET_HEADER]: client.credential.text,
  };
  const request = httpRequest(`http://${address}/internal/echo`, { method: 'POST', headers });
  request.on('error', () => {}).flushHeaders();
  expect((await once(request, 'response'))[0].statusCode).toBe(status);
  request.destroy();
});

test('an oversized request or reply is an error that says so', async () => {
  const huge = { batches: Array(129).fill(Buffer.alloc(1024 * 1024)) };
  const { client, address } = await pair(() => huge);
  for (const request of [huge, {}]) {
    await expect(client.call(address, Echo, request, PATIENT)).rejects.toMatchObject({
      code: 'MESSAGE_TOO_LARGE',
    });
  }
});

test('long polls hold up no other call, and leave no listener on a shared signal', async () => {
  const { client, address, held, holding } = await pair();
  const { signal } = new AbortController();
  const calls = Array.from({ length: 200 }, () => client.call(address, Hold, {}, { ...PATIENT, signal }));
  await holding(200);
  expect(await client.call(address, Echo, { a: 1 }, PATIENT)).toEqual({ a: 1 });
  const signals = held.map(({ context }) => context.signal);
  for (const { answer } of held) answer({});
  await Promise.all(calls);
  expect(getEventListeners(signal, 'abort')).toEqual([]);
  expect(signals.some(({ aborted }) => aborted)).toBe(false);
});

test('successive calls share one connection, and a call after the peer closed it gets a new one', async () => {
  const { server, address } = await plainServer((_, response) => {
    response.writeHead(200, { 'content-type': FRAME_TYPE, 'content-length': 3 }).end('{}\n');
  });
  const closings: Promise<unknown>[] = [];
  server.on('connection', (socket) => closings.push(once(socket, 'close')));
  const client = transport();
  for (let call = 0; call < 20; call++) await client.call(address, Echo, {}, PATIENT);
  expect(closings).toHaveLength(1);
  server.closeIdleConnections();
  await closings[0];
  expect(await client.call(address, Echo, {}, PATIENT)).toEqual({});
  expect(closings).toHaveLength(2);
});

test("an abort ends the call, and the handler's signal shows it even if first used afterwards", async () => {
  const { client, address, held, holding } = await pair();
  const controller = new AbortController();
  const options = { ...PATIENT, signal: controller.signal };
  const faults = [1, 2].map(() => faultOf(client.call(address, Hold, {}, options)));
  await holding(2);
  const noticed = once(held[0].context.signal, 'abort');
  controller.abort();
  expect(await Promise.all(faults)).toEqual(['aborted', 'aborted']);
  await noticed;
  expect(await faultOf(client.call(address, Echo, {}, options))).toBe('aborted');
  await client.call(address, Echo, {}, PATIENT);
  await vi.waitFor(() => expect(held[1].context.signal.aborted).toBe(true), 30_000);
});

test('a call times out at the millisecond, whether it waits for a reply or for a connection', async () => {
  const { child, address } = await peerProcess();
  const client = transport();
  child.kill('SIGSTOP');
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const faults: string[] = [];
  // More than the frozen peer's backlog takes.
  for (let call = 0; call < 8; call++) {
    faultOf(client.call(address, Hold, {}, { timeoutMs: 30 })).then((fault) => faults.push(fault));
  }
  await vi.advanceTimersByTimeAsync(29);
  expect(faults).toEqual([]);
  await vi.advanceTimersByTimeAsync(1);
  expect(faults).toEqual(Array(8).fill('timeout'));
});

test('when a peer is killed, calls in progress are dropped and new ones fail without a wait', async () => {
  const { child, address } = await peerProcess();
  const client = transport();
  const holding = faultOf(client.call(address, Hold, {}, PATIENT));
  await once(child.stdout, 'data');
  await client.call(address, Echo, {}, PATIENT);
  const exited = once(child, 'exit');
  child.kill('SIGKILL');
  expect(['dropped', 'refused']).toContain(await faultOf(client.call(address, Hold, {}, PATIENT)));
  expect(await holding).toBe('dropped');
  await exited;
  expect(await faultOf(client.call(address, Echo, {}, PATIENT))).toBe('refused');
});

test('a request whose connection breaks is not sent again', async () => {
  let requests = 0;
  const { address } = await plainServer((request) => {
    requests++;
    request.socket.destroy();
  });
  expect(await faultOf(transport().call(address, Echo, {}, PATIENT))).toBe('dropped');
  expect(requests).toBe(1);
});

test('an address that another program or kind of service has taken is a fault of the transport', async () => {
  const { client, address } = await pair();
  expect(await faultOf(client.call(address, { name: 'other' }, {}, PATIENT))).toBe('refused');
  const web = await plainServer((_, response) => response.end('<html>'));
  await expect(client.call(web.address, Echo, {}, PATIENT)).rejects.toThrow('not from a Highwater service');
});

test.each(['server', 'client'] as const)('closing the %s drops the calls in progress', async (side) => {
  const both = await pair();
  const fault = faultOf(both.client.call(both.address, Hold, {}, PATIENT));
  await both.holding(1);
  const noticed = once(both.held[0].context.signal, 'abort');
  await both[side].close();
  expect(await fault).toBe('dropped');
  await noticed;
  expect(await faultOf(both.client.call(both.address, Echo, {}, PATIENT))).toBe(
    side === 'server' ? 'refused' : 'dropped',
  );
});

test('a port in use stops the start, and the message names the setting', async () => {
  const { address } = await pair();
  const error = await transport(Number(address.split(':')[1]))
    .listen()
    .catch((reason) => reason);
  expect(error).toBeInstanceOf(StartupError);
  expect(error.message).toContain(`${address} (internal.listener): the port is in use`);
});

/** A pair behind a proxy that counts connections, with the caller's pool taken up by calls that never end. */
async function crowdedPair(echo?: (request: object) => object) {
  const both = await pair(echo);
  const sockets: Socket[] = [];
  const proxy = createTcpServer((near) => {
    const far = connect(Number(both.address.split(':')[1]), '127.0.0.1').on('error', () => {});
    sockets.push(near.on('error', () => {}).on('close', () => far.destroy()));
    near.pipe(far).pipe(near);
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close());
  const address = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  for (let call = 0; call < 4; call++) void faultOf(both.client.call(address, Hold, {}, PATIENT));
  await both.holding(4);
  both.held.length = 0;
  return { ...both, address, sockets };
}

test('any number of calls take five connections', async () => {
  const { client, address, held, holding, sockets } = await crowdedPair();
  const calls = Array.from({ length: 500 }, () => client.call(address, Hold, {}, PATIENT));
  await holding(500);
  const batches = [randomBytes(3_000_000), randomBytes(10)];
  const echoed = (await client.call(address, Echo, { batches }, PATIENT)) as { batches: Buffer[] };
  expect(Buffer.concat(echoed.batches).equals(Buffer.concat(batches))).toBe(true);
  expect(sockets).toHaveLength(5);

  for (const [index, { answer }] of [...held.entries()].reverse()) answer({ index });
  expect(await Promise.all(calls)).toEqual(calls.map((_, index) => ({ index })));
});

test('on a shared connection, an abort, a timeout, an error or an unknown route ends only its own call', async () => {
  const { client, address, held, holding, sockets } = await crowdedPair(() => {
    throw new HighwaterError('NOT_CONTROLLER', 'Ask another.');
  });
  const controller = new AbortController();
  const bystander = client.call(address, Hold, {}, PATIENT);
  const aborted = faultOf(client.call(address, Hold, {}, { ...PATIENT, signal: controller.signal }));
  const late = faultOf(client.call(address, Hold, {}, { timeoutMs: 20 }));
  await holding(3);
  controller.abort();
  expect(await Promise.all([aborted, late])).toEqual(['aborted', 'timeout']);
  await expect(client.call(address, Echo, {}, PATIENT)).rejects.toMatchObject({ code: 'NOT_CONTROLLER' });
  expect(await faultOf(client.call(address, { name: 'other' }, {}, PATIENT))).toBe('refused');
  expect(held.map(({ context }) => context.signal.aborted)).toEqual([false, true, true]);
  held[0].answer({ a: 1 });
  expect([await bystander, sockets.length]).toEqual([{ a: 1 }, 5]);
});

test('a shared connection needs the secret when it opens, and for as long as it is used', async () => {
  const echo = vi.fn((request) => request);
  const { client, server, address } = await crowdedPair(echo);
  await client.call(address, Echo, {}, PATIENT);
  server.credential.secret = 'new';
  expect(await faultOf(client.call(address, Echo, {}, PATIENT))).toBe('dropped');
  const codes = [1, 2, 3].map(() => client.call(address, Echo, {}, PATIENT).catch(({ code }) => code));
  expect(await Promise.all(codes)).toEqual(Array(3).fill('CLUSTER_AUTHORIZATION_FAILED'));
  expect(echo).toHaveBeenCalledOnce();
  client.credential.secret = 'new';
  expect(await client.call(address, Echo, {}, PATIENT)).toEqual({});
});

test('a shared connection that has gone silent is replaced, and its calls end on both sides', async () => {
  const { client, address, held, holding, sockets } = await crowdedPair();
  const waiting = faultOf(client.call(address, Hold, {}, PATIENT));
  await holding(1);
  const noticed = once(held[0].context.signal, 'abort');
  sockets[4].unpipe().resume();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const late = faultOf(client.call(address, Echo, {}, { timeoutMs: 30 }));
  await vi.advanceTimersByTimeAsync(30 + 5000);
  vi.useRealTimers();
  expect(await Promise.all([late, waiting])).toEqual(['timeout', 'dropped']);
  sockets[4].destroy();
  await noticed;
  expect(await client.call(address, Echo, {}, PATIENT)).toEqual({});
});

test('where nothing listens, calls past the pool are refused like the others', async () => {
  const { server, client, address } = await pair();
  await server.close();
  const faults = Array.from({ length: 10 }, () => faultOf(client.call(address, Echo, {}, PATIENT)));
  expect(await Promise.all(faults)).toEqual(Array(10).fill('refused'));
});

test("a shared connection's messages come out as they went in, wherever the bytes are cut", () => {
  const message = fc.record({
    id: fc.integer({ min: 0, max: 2 ** 48 - 1 }),
    label: fc.string(),
    text: fc.string(),
  });
  const property = fc.property(fc.array(message), fc.integer({ min: 1, max: 100 }), (sent, chunkBytes) => {
    const bytes = Buffer.concat(
      sent.flatMap(({ id, label, text }) => encodeSharedMessage(id, label, encodeFrame({ text }))),
    );
    const reader = new SharedMessageReader();
    const read = [];
    for (let at = 0; at < bytes.length; at += chunkBytes)
      read.push(...reader.push(bytes.subarray(at, at + chunkBytes)));
    expect(read.map(({ id, label, body }) => ({ id, label, ...JSON.parse(body) }))).toEqual(sent);
  });
  fc.assert(property, { seed: 1 });
});
