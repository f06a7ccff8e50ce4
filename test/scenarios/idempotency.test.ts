import { expect, test } from 'vitest';
import { simulateGroup } from '../simulation/member.ts';

const VALUES = Array.from({ length: 12 }, (_, index) => `value ${index}`.padEnd(100));

async function setUp(options = {}) {
  const world = await simulateGroup({
    partitions: 3,
    topic: { config: { 'max.message.bytes': '400' } },
    ...options,
  });
  const { cluster, partitions } = world;
  const send = (key: string, via: number, values = VALUES) => {
    const timestampMs = cluster.time.wallMs();
    const records = values.map((value, index) => ({
      key: index % 2 ? Buffer.from(`key ${index}`) : null,
      value: Buffer.from(value),
      headers: [],
      timestampMs,
      partition: undefined,
    }));
    return cluster.ask(via, (broker) =>
      broker.write('orders', records, 'all', { kind: 'key', key, fingerprint: values.join() }),
    );
  };
  const stored = async () => {
    const logs: string[][] = [];
    for (const partition of partitions) logs.push(await partition.read());
    return logs;
  };
  return {
    ...world,
    send,
    write: (...args: Parameters<typeof send>) => cluster.time.settle(send(...args)),
    stored,
  };
}

test('a half-stored write, sent again after its broker died and the topic grew, stores only what is missing', async () => {
  const { cluster, network, time, partitions, send, write, stored } = await setUp();
  const mend = network.impose(
    'drop',
    ({ from, to, route }) => route === 'append' && from === 'broker-1' && to === 'broker-2',
  );
  const lost = send('k', 1).catch(() => 'lost');
  await time.runFor(500);
  const before = await stored();
  expect(before.flat().length).toBeGreaterThan(0);
  expect(before.flat().length).toBeLessThan(VALUES.length);
  cluster.kill(1);
  mend();
  expect(await lost).toBe('lost');
  await cluster.call((broker) => broker.alterTopic('orders', { partitions: 7 }));

  const result = await write('k', 2);
  const after = await stored();
  expect(after.flat().sort()).toEqual([...VALUES].sort());
  expect(result.offsets.map((offset, index) => after[result.partitions[index]][offset])).toEqual(VALUES);
  for (const { partition } of partitions)
    expect(after[partition].slice(0, before[partition].length)).toEqual(before[partition]);
  expect(await write('k', 3)).toEqual(result);
});

test('the same key at the same time through every broker is stored once', async () => {
  const { time, send, stored } = await setUp();
  const [first, ...others] = await time.settle(Promise.all([1, 2, 3, 1].map((via) => send('k', via))));
  expect(others).toEqual([first, first, first]);
  expect((await stored()).flat()).toHaveLength(VALUES.length);
});

test('a use that is overtaken by later keys still gets the first offsets', async () => {
  const { network, time, send, write, stored } = await setUp();
  const holdFinish = network.impose('hold', ({ route }) => route === 'finish-pin');
  const first = await write('k', 1);
  const holdAppends = network.impose(
    'hold',
    ({ from, route, isReply }) => from === 'broker-2' && route === 'append' && !isReply,
  );
  const slow = send('k', 2);
  await time.runFor(100);
  holdFinish();
  await time.runFor(100);
  await write('other', 1);
  holdAppends();
  expect(await time.settle(slow)).toEqual(first);
  expect((await stored()).flat()).toHaveLength(2 * VALUES.length);
});

test('a key is remembered through the loss of every coordinator, and refused with another body', async () => {
  const { cluster, write } = await setUp();
  const first = await write('k', 1);
  cluster.kill(...cluster.coordinatorNames);
  await cluster.start(...cluster.coordinatorNames);
  expect(await write('k', 2)).toEqual(first);
  await expect(write('k', 2, ['other'])).rejects.toMatchObject({ code: 'IDEMPOTENCY_KEY_REUSED' });
});

test.each([{ 'idempotency.key.retention.ms': '2000' }, { 'idempotency.max.keys': '1' }])(
  'a key is forgotten past %o',
  async (config) => {
    const { time, write, stored } = await setUp({ config });
    await write('k', 1, ['a']);
    await write('other', 1, ['b']);
    await time.runFor(3000);
    await write('k', 1, ['c']);
    expect((await stored()).flat().sort()).toEqual(['a', 'b', 'c']);
  },
);
