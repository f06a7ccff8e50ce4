import { expect, test } from 'vitest';
import { simulateGroup } from '../simulation/member.ts';
import { createPartitions } from '../simulation/partition.ts';
import { transact } from '../simulation/transactions.ts';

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

test("a key's offsets are committed with the next key, or soon after, and cost no append of their own", async () => {
  const { cluster, network, time, write } = await setUp();
  await time.runFor(1000);
  const counts = { appends: 0, finished: 0 };
  network.onMessage = ({ route, from, isReply }) => {
    if (!cluster.coordinatorNames.includes(from)) return;
    if (route === 'append' && !isReply) counts.appends++;
    if (route === 'finish-binding') counts.finished++;
  };
  const startMs = time.monotonicMs();
  for (let count = 0; count < 20; count++) await write(`key ${count}`, 1, ['value']);
  const tickCount = Math.ceil((time.monotonicMs() - startMs) / 100) + 1;
  await time.runUntil(() => counts.finished === 20);
  expect(counts.appends).toBeLessThanOrEqual(20 + tickCount);
  expect(counts.appends).toBeLessThan(40);
});

test('a use that is overtaken by later keys still gets the first offsets', async () => {
  const { network, time, send, write, stored } = await setUp();
  const holdFinish = network.impose('hold', ({ route }) => route === 'finish-binding');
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

test('keys are kept for their whole time, and past the capacity new ones are refused until then', async () => {
  const config = { 'idempotency.key.retention.ms': '8000', 'idempotency.max.keys': '6' };
  const { cluster, time, partitions, write, stored } = await setUp({ config });
  const commit = (key: string) => time.settle(transact(cluster, [[partitions[0], key]], { key }));
  const useAll = async () => [
    await write('a', 1, ['a']),
    await commit('b'),
    await write('c', 2, ['c']),
    await commit('d'),
    await write('e', 3, ['e']),
    await write('f', 1, ['f']),
  ];
  const first = await useAll();
  const refusal = {
    code: 'THROTTLING_QUOTA_EXCEEDED',
    message: expect.stringContaining('idempotency.max.keys'),
  };
  await expect(write('g', 1, ['g'])).rejects.toMatchObject(refusal);
  await expect(commit('h')).rejects.toMatchObject({ ...refusal, outcome: 'aborted' });
  await time.settle(transact(cluster, [[partitions[0], 'keyless']]));

  await time.runFor(1000);
  expect(await useAll()).toEqual(first);
  cluster.kill(...cluster.coordinatorNames);
  await cluster.start(...cluster.coordinatorNames);
  expect(await useAll()).toEqual(first);
  await expect(write('a', 1, ['other'])).rejects.toMatchObject({ code: 'IDEMPOTENCY_KEY_REUSED' });
  expect((await stored()).flat().sort()).toEqual([...'abcdef', 'keyless']);

  await time.runFor(10_000);
  await write('a', 1, ['other']);
  await commit('h');
  expect((await stored()).flat().sort()).toEqual([...'abcdefh', 'keyless', 'other']);
});

test('a repeat waits while its key cannot be read from the log, and is not taken for new', async () => {
  const { network, time, send, write, stored } = await setUp({ config: { 'idempotency.max.keys': '10' } });
  const first = await write('k', 1, ['a']);
  await write('later', 1, ['b']);
  await time.runFor(500);
  const mend = network.impose('drop', ({ route }) => route === 'leader-read');
  const repeat = send('k', 2, ['a']);
  await write('new', 3, ['c']);
  await time.runFor(6000);
  mend();
  expect(await time.settle(repeat)).toEqual(first);
  expect((await stored()).flat().sort()).toEqual(['a', 'b', 'c']);
});

const FORGETFUL = {
  config: { 'producer.id.expiration.ms': '1000', 'log.retention.check.interval.ms': '500' },
};

test('a write of many batches is recognised after the partitions have forgotten its producers', async () => {
  const { time, write, stored } = await setUp(FORGETFUL);
  const values = Array.from({ length: 120 }, (_, index) => `${index}`.padEnd(100));
  const first = await write('k', 1, values);
  await time.runFor(3000);
  expect(await write('k', 2, values)).toEqual(first);
  expect((await stored()).flat()).toHaveLength(values.length);
});

test('a partly stored write is completed once after the partitions have forgotten its producers', async () => {
  const { network, time, write, stored } = await setUp({
    config: { ...FORGETFUL.config, 'request.timeout.ms': '1000' },
  });
  const mend = network.impose(
    'drop',
    ({ from, to, route }) => route === 'append' && from === 'broker-1' && to === 'broker-2',
  );
  expect((await write('k', 1)).failures).toBeDefined();
  mend();
  expect((await stored()).flat().length).toBeGreaterThan(0);
  await time.runFor(3000);
  expect((await write('k', 3)).failures).toBeUndefined();
  expect((await stored()).flat().sort()).toEqual([...VALUES].sort());
});

test('after its topic is made anew, a repeated write is stored there, and a repeated transaction is refused', async () => {
  const { cluster, time, partitions, write } = await setUp();
  const [audit] = await createPartitions(cluster, { name: 'audit', partitions: 1 });
  const commit = () =>
    time.settle(
      transact(
        cluster,
        [
          [audit, 'seen'],
          [partitions[0], 'order'],
        ],
        { key: 't' },
      ),
    );
  await commit();
  await write('k', 1, ['a']);
  await cluster.call((broker) => broker.deleteTopic('orders'));
  const [remade] = await createPartitions(cluster, { name: 'orders', partitions: 1 });
  await time.runUntil(() => remade.isHealthy);

  await expect(commit()).rejects.toMatchObject({
    code: 'IDEMPOTENCY_KEY_REUSED',
    message: expect.stringContaining('"orders" has since been deleted'),
  });
  await write('k', 1, ['a']);
  expect([await audit.read(), await remade.read()]).toEqual([['seen'], ['a']]);
});

test('a broker that has not heard of a deletion does not confirm a repeat', async () => {
  const { cluster, network, time, write } = await setUp({ config: { 'request.timeout.ms': '1000' } });
  await write('k', 3, ['a']);
  network.impose('drop', ({ from, to }) => [from, to].includes('broker-3') && [from, to].includes('store'));
  await cluster.call((broker) => broker.deleteTopic('orders'), 1);
  await time.runFor(100);
  await expect(write('k', 3, ['a'])).rejects.toMatchObject({ code: 'BROKER_NOT_AVAILABLE' });
});

test.each([{ 'max.message.bytes': '100' }, { 'cleanup.policy': 'compact' }])(
  'after the topic gets %o, a repeat still gets its first offsets, and a new key is refused',
  async (config) => {
    const { cluster, time, orders, write, stored } = await setUp();
    const commit = (key: string) => time.settle(transact(cluster, [[orders, VALUES[0]]], { via: 1, key }));
    const first = [await write('k', 1), await commit('t')];
    const before = await stored();
    await cluster.call((broker) => broker.alterTopic('orders', { config }), 1);

    expect([await write('k', 1), await commit('t')]).toEqual(first);
    const refusal = /max\.message\.bytes|needs a key/;
    await expect(write('new', 1)).rejects.toThrow(refusal);
    await expect(write('k', 1, VALUES.slice(0, 1))).rejects.toThrow(refusal);
    await expect(commit('new')).rejects.toThrow(refusal);
    expect(await stored()).toEqual(before);
  },
);
