import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { parseConfig } from '@highwater/config';
import { HighwaterError } from '@highwater/protocol';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { type Channel, HttpTransport } from '../src/index.ts';
import { ChannelMessageReader, encodeChannelMessage } from '../src/transport/channel-message.ts';
import { MAX_FRAME_BYTES } from '../src/transport/frame.ts';
import { ReusedBuffer } from '../src/transport/reused-buffer.ts';

const Mirror = { name: 'mirror' };
const until = (check: () => void) => vi.waitFor(check, { timeout: 30_000, interval: 2 });

function transport() {
  const logger = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const values = { 'metadata.url': 'file:unused', 'internal.listener': '127.0.0.1:0' };
  const made = new HttpTransport(parseConfig('controller', values).config, logger);
  made.credential.secret = 'secret';
  onTestFinished(() => made.close());
  return Object.assign(made, { logger });
}

/** A server that sends each message back, unless the message names an error to throw. */
async function mirror() {
  const server = transport();
  const accepted: { channel: Channel<object>; closed: unknown[] }[] = [];
  server.accept(Mirror, (channel) => {
    const closed: unknown[] = [];
    accepted.push({ channel, closed });
    return {
      onMessage(message: { throws?: string }, payload) {
        if (message.throws === 'bug') throw new TypeError('A bug.');
        if (message.throws) throw new HighwaterError('INVALID_REQUEST', 'No.');
        channel.send(message, [payload]);
      },
      onClose: (cause) => void closed.push(cause),
    };
  });
  return { server, accepted, address: await server.listen() };
}

function open(address: string, { client = transport(), route = Mirror } = {}) {
  const received: [object, Buffer][] = [];
  const closed: Error[] = [];
  const channel = client.open(address, route, {
    onMessage: (message, payload) => void received.push([message, Buffer.from(payload)]),
    onClose: (cause) => void closed.push(cause as Error),
  });
  return { client, channel, received, closed };
}

test('messages come back whole and in order, however their bytes are cut up', () => {
  const messages = fc.array(fc.tuple(fc.string({ unit: 'binary' }), fc.uint8Array({ maxLength: 150 })));
  const steps = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1 });
  fc.assert(
    fc.property(messages, steps, fc.integer({ min: 8, max: 120 }), (sent, sizes, reusedBytes) => {
      const expected = sent.map(([text, bytes]) => [{ text }, Buffer.from(bytes)] as const);
      const wire = Buffer.concat(expected.map(([message, bytes]) => encodeChannelMessage(message, [bytes])));
      const got = [];
      const reader = new ChannelMessageReader(
        (json, bytes) => got.push([json, Buffer.from(bytes)]),
        new ReusedBuffer(reusedBytes),
      );
      for (let at = 0, step = 0; at < wire.length; step++) {
        const chunk = wire.subarray(at, at + sizes[step % sizes.length]);
        const sizeBytes = step % 2 ? chunk.length : chunk.copy(reader.space());
        expect(sizeBytes).toBeGreaterThan(0);
        if (step % 2) reader.push(chunk);
        else reader.advance(sizeBytes);
        at += sizeBytes;
      }
      expect(got).toEqual(expected);
    }),
    { seed: 1 },
  );
});

test('a message that declares too many bytes, or has no JSON object, is refused', () => {
  const push = (bytes: Buffer) => () => new ChannelMessageReader(() => {}).push(bytes);
  const head = Buffer.alloc(8);
  head.writeUInt32BE(MAX_FRAME_BYTES, 4);
  expect(push(head)).toThrow(`can have ${MAX_FRAME_BYTES} bytes`);
  expect(push(Buffer.alloc(8))).toThrow('malformed');
});

test('a buffer is kept while messages are large, and given up once they have long been small', () => {
  const reused = new ReusedBuffer();
  const large = reused.take(3_000_000);
  for (let count = 0; count < 100; count++)
    expect(reused.take(count % 10 ? 10 : 2_000_000) === large).toBe(true);
  for (let count = 0; count < 100; count++) reused.take(10);
  expect(reused.take(10).length).toBe(64 * 1024);
});

test('a sender may reuse its bytes at once, before the upgrade and while the socket is backed up', async () => {
  const { channel, received } = open((await mirror()).address);
  const source = Buffer.alloc(3_000_000);
  const sizes = [0, 10, 400_000, source.length, ...Array(20).fill(400_000), 1];
  for (const round of [1, 2]) {
    for (const [index, size] of sizes.entries())
      channel.send({ index }, [source.fill(index, 0, size).subarray(0, size)]);
    await until(() => expect(received.length).toBe(round * sizes.length));
  }
  for (const [at, [message, bytes]] of received.entries()) {
    const index = at % sizes.length;
    expect([message, bytes.equals(Buffer.alloc(sizes[index], index))]).toEqual([{ index }, true]);
  }
});

test.each(['caller', 'callee', "caller's transport", "callee's transport"])(
  'both ends hear once that the %s has closed',
  async (closer) => {
    const { server, accepted, address } = await mirror();
    const { client, channel, received, closed } = open(address);
    channel.send({});
    await until(() => expect(received).toHaveLength(1));
    const ends = {
      caller: channel,
      callee: accepted[0].channel,
      "caller's transport": client,
      "callee's transport": server,
    };
    await ends[closer].close();
    await until(() =>
      expect([...closed, ...accepted[0].closed]).toEqual(Array(2).fill(expect.any(HighwaterError))),
    );
    expect(() => channel.send({})).not.toThrow();
  },
);

test('a wrong secret, an unknown route and a dead address each close the channel, and say why', async () => {
  const { server, accepted, address } = await mirror();
  const causeOf = async ({ channel, closed }: ReturnType<typeof open>) => {
    channel.send({});
    await until(() => expect(closed).toHaveLength(1));
    return closed[0].message;
  };
  const stranger = transport();
  stranger.credential.secret = 'wrong';
  expect(await causeOf(open(address, { client: stranger }))).toContain('HTTP 403');
  expect(await causeOf(open(address, { route: { name: 'other' } }))).toContain('HTTP 404');
  expect(accepted).toEqual([]);
  await server.close();
  expect(await causeOf(open(address))).toContain('ECONNREFUSED');
});

test('an open channel takes no message once the secret has been replaced', async () => {
  const { server, address } = await mirror();
  const { channel, received, closed } = open(address);
  channel.send({});
  await until(() => expect(received).toHaveLength(1));
  server.credential.secret = 'another';
  channel.send({});
  await until(() => expect(closed).toHaveLength(1));
  expect(received).toHaveLength(1);
});

test.each([
  ['refusal', 0],
  ['bug', 1],
])("a listener's %s closes the channel, and is logged %i times", async (throws, logged) => {
  const { server, address } = await mirror();
  const { channel, received, closed } = open(address);
  channel.send({ throws });
  channel.send({});
  await until(() => expect(closed).toHaveLength(1));
  expect(received).toEqual([]);
  expect(server.logger.error).toHaveBeenCalledTimes(logged);
});

test('closing a channel whose peer never answers the upgrade frees its connection', async () => {
  const silent = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void silent.close());
  await once(silent, 'listening');
  const { channel } = open(`127.0.0.1:${(silent.address() as AddressInfo).port}`);
  channel.send({}, [randomBytes(10)]);
  const [socket] = await once(silent, 'connection');
  await once(socket, 'data');
  channel.close();
  await once(socket, 'close');
  expect(socket.destroyed).toBe(true);
});
