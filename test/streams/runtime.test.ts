import { expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { range, sharedCluster } from '../support/client.ts';
import { eventually, temporaryDirectory } from '../support/commands.ts';
import { gate, startProxy } from '../support/proxy.ts';
import { readTopic, startStreams, valuesByKey } from '../support/streams.ts';

const shared = sharedCluster({
  brokers: 1,
  config: { 'log.cleaner.backoff.ms': '50' },
});
const COMPACT = { 'cleanup.policy': 'compact' };

const write = (topic: string, records: object[]) =>
  api(shared.cluster.url, `/topics/${topic}/records`, { records });
const keyed = (...keys: string[]) => keys.map((key) => ({ key, value: 1 }));
const expectOutput = (input: string, expected: object) =>
  eventually(async () => expect(await valuesByKey(shared.cluster.url, `${input}-out`)).toEqual(expected));

const start = (input: string, build, options = {}) => startStreams(shared.cluster, input, build, options);
const count = (stream) => stream.groupByKey().count('n');

test('a restart replays only what its checkpoint lacks', async () => {
  const input = await shared.topicWith(0, 2);
  const stateDir = temporaryDirectory();
  async function countMore(keys: string[], options) {
    await write(input, keyed(...keys));
    const streams = start(input, count, options);
    await eventually(() => expect(streams.stats.processed).toBe(keys.length));
    await streams.stop();
    await streams.ended;
    return streams.stats.restored;
  }
  await countMore(['a', 'b', 'c'], { stateDir });
  expect(await countMore(['a'], {})).toBe(3 + 2);
  expect(await countMore(['a', 'b'], { stateDir })).toBe(1);
  await expectOutput(input, { a: [1, 2, 3], b: [1, 2], c: [1] });
  expect((await shared.admin.describeGroup(`${input}-app`)).members).toEqual([]);

  await shared.admin.deleteTopic(`${input}-app.n.changelog`);
  const warnings = [];
  await countMore(['c'], { stateDir, onWarning: ({ message }) => warnings.push(message) });
  expect(warnings).toEqual([
    expect.stringContaining('changelog" is new, and the application has run before'),
  ]);
  await expectOutput(input, { a: [1, 2, 3], b: [1, 2], c: [1, 1] });
});

test('lost transactions, lost replies and late arrivals change no count', async () => {
  const input = await shared.topicWith(0);
  await write(input, keyed(...Array(12).fill('a')));
  const faults = [undefined, 'lose-reply', 'lose-request', undefined, 'lose-reply'];
  const late = [];
  const proxy = await startProxy(shared.cluster.url, async (seen) => {
    if (seen.url !== '/v1/transactions') return undefined;
    for (const lost of late.splice(0)) await (await proxy.forward(lost)).body.dump();
    if (faults[0] === 'lose-request') late.push(seen);
    return faults.shift();
  });
  start(input, count, { bootstrap: proxy.address, maxPollRecords: 2, onWarning() {} });
  await expectOutput(input, { a: range(12, 1) });
  expect(faults).toEqual([]);
});

test("a transaction whose reply is lost counts once in the instance's stats", async () => {
  const [input, table] = [await shared.topicWith(0), await shared.topicWith(0, 1, COMPACT)];
  await write(input, keyed('a', 'b', 'c'));
  const faults = ['lose-reply', undefined, 'lose-request'];
  const proxy = await startProxy(shared.cluster.url, ({ url }) =>
    url === '/v1/transactions' ? faults.shift() : undefined,
  );
  const join = (stream, topology) => stream.join(topology.table(table), String, { name: 'rows' });
  const streams = start(input, join, { bootstrap: proxy.address, maxPollRecords: 1 });
  await eventually(() => expect(streams.stats).toMatchObject({ processed: 3, dropped: { rows: 3 } }));
  expect(faults).toEqual([]);
});

test('an instance that was dropped while it worked commits nothing, and then takes up the newer state', async () => {
  const input = await shared.topicWith(0);
  await write(input, keyed('a', 'a'));
  const [held, released] = [gate(), gate()];
  const proxy = await startProxy(shared.cluster.url, ({ url }) => {
    if (url !== '/v1/transactions') return undefined;
    held.open();
    return released.opened;
  });
  start(input, count, { bootstrap: proxy.address });
  await held.opened;
  const [{ name }] = (await shared.admin.describeGroup(`${input}-app`)).members;
  await fetch(`${shared.cluster.url}/v1/groups/${input}-app/members/${name}`, { method: 'DELETE' });
  const other = start(input, count);
  await eventually(() => expect(other.stats.processed).toBe(2));
  await other.stop();
  released.open();
  await write(input, keyed('a'));
  await expectOutput(input, { a: [1, 2, 3] });
});

test("a restore does not stop at a new leader's high watermark, which can be behind", async () => {
  const input = await shared.topicWith(0);
  await write(input, keyed('a', 'a'));
  const first = start(input, count);
  await eventually(() => expect(first.stats.processed).toBe(2));
  await first.stop();

  await write(input, keyed('a'));
  // With too few replicas in sync, it serves reads by offset, and holds back only "latest".
  const stale = [{ answer: { records: [], nextOffset: 0, highWatermark: 0 } }];
  const proxy = await startProxy(shared.cluster.url, ({ url }) =>
    /changelog\/partitions.*offset=earliest/.test(url) ? stale.pop() : undefined,
  );
  const second = start(input, count, { bootstrap: proxy.address });
  await eventually(() => expect(second.stats.processed).toBe(1));
  expect([await valuesByKey(shared.cluster.url, `${input}-out`), stale]).toEqual([{ a: [1, 2, 3] }, []]);
});

test('a result with no key for a compacted topic fails as its own record', async () => {
  const input = await shared.topicWith(0);
  await shared.admin.createTopic({ name: `${input}-out`, config: COMPACT });
  await write(input, [...keyed('a'), { value: 1 }, ...keyed('b')]);
  await expect(start(input, (stream) => stream).ended).rejects.toThrow(
    `offset 1 of ${input}-0 failed: It makes a record with no key for "${input}-out"`,
  );
  start(input, (stream) => stream, { onFailedRecord() {} });
  await expectOutput(input, { a: [1], b: [1] });
});

test('heartbeats keep an instance in its group through a restore that outlasts its session', async () => {
  const input = await shared.topicWith(0);
  await write(input, keyed('a'));
  const sent = (suffix) => proxy.requests.filter(({ url }) => url.endsWith(suffix));
  const proxy = await startProxy(shared.cluster.url, async ({ url }) => {
    if (url.includes('.changelog/partitions/'))
      await eventually(() => expect(sent('/heartbeat').length).toBeGreaterThan(4));
  });
  start(input, count, { bootstrap: proxy.address, sessionTimeoutMs: 1500 });
  await expectOutput(input, { a: [1] });
  expect(sent('/v1/transactions')).toHaveLength(1);
});

test('output that is too large for one transaction is split', async () => {
  const input = await shared.topicWith(0, 2);
  await write(input, keyed(...range(40).map((index) => 'abcd'[index % 4])));
  const proxy = await startProxy(shared.cluster.url);
  const padded = (stream) => count(stream).map((n) => `${n}`.padEnd(9000));
  start(input, padded, { bootstrap: proxy.address, maxTransactionBytes: 65_536 });
  const values = range(10, 1).map((n) => `${n}`.padEnd(9000));
  await expectOutput(input, { a: values, b: values, c: values, d: values });
  expect(Math.max(...proxy.requests.map(({ body }) => body.length))).toBeLessThan(65_536);
});

test('a record that fails stops the instance at that record, until a handler skips it', async () => {
  const input = await shared.topicWith(0);
  await write(input, [
    ...keyed('a'),
    { key: 'a', value: null },
    { key: 'a', value: '{', valueFormat: 'text' },
    ...keyed('a'),
  ]);
  const build = (stream) => count(stream.map((value) => value.toFixed()));
  await expect(start(input, build).ended).rejects.toThrow(
    `The record at offset 1 of ${input}-0 failed: Cannot read`,
  );
  expect(await shared.committed(`${input}-app`)).toEqual([1]);
  const refuse = () => Promise.reject(new Error('No dead letters today.'));
  await expect(start(input, build, { onFailedRecord: refuse }).ended).rejects.toThrow('No dead letters');

  const failed = [];
  const streams = start(input, build, {
    onFailedRecord: ({ record }) => failed.push([record.offset, `${record.value}`]),
  });
  await eventually(() => expect(streams.stats).toMatchObject({ processed: 3, skipped: 2 }));
  await expectOutput(input, { a: [1, 2] });
  expect(failed).toEqual([
    [1, 'null'],
    [2, '{'],
  ]);
});

test('an async callback that rejects ends the run with its error', async () => {
  const onAssignment = () => Promise.reject(new Error('No lease.'));
  await expect(start(await shared.topicWith(0), count, { onAssignment }).ended).rejects.toThrow('No lease.');
});

test('stream time survives the loss of local state, so a closed window stays closed', async () => {
  const input = await shared.topicWith(0);
  const at = (...seconds) =>
    write(
      input,
      seconds.map((second) => ({ key: 'a', value: 1, timestamp: base + second * 1000 })),
    );
  const base = Math.floor(Date.now() / 10_000) * 10_000 - 60_000;
  const windowed = (sizeMs, graceMs) => (stream) =>
    stream
      .groupByKey()
      .windowedBy({ sizeMs, graceMs })
      .count('n')
      .map(({ start, value }) => [(start - base) / 1000, value]);
  await at(1, 14, 2, 15);
  const first = start(input, windowed(10_000, 5000));
  await eventually(async () =>
    expect((await readTopic(shared.cluster.url, `${input}-app.n.changelog`)).at(-1).value).toBeNull(),
  );
  await first.stop();

  await at(3, 16);
  const late = [];
  const second = start(input, windowed(10_000, 60_000), { onLateRecord: (record) => late.push(record) });
  await eventually(() => expect(second.stats).toMatchObject({ processed: 2, late: 1 }));
  await expectOutput(input, {
    a: [
      [0, 1],
      [10, 1],
      [0, 2],
      [10, 2],
      [10, 3],
    ],
  });
  expect(late).toMatchObject([{ topic: input, partition: 0, offset: 4, aggregation: 'n' }]);
  await second.stop();
  await expect(start(input, windowed(20_000, 0)).ended).rejects.toThrow(
    /holds the state of "count over 10000 ms/,
  );
});

test('a join sees all that its table held before the record, and says when partitions do not match', async () => {
  const [input, table] = [await shared.topicWith(0, 2), await shared.topicWith(0, 3, COMPACT)];
  const join = (stream, topology) => stream.leftJoin(topology.table(table), (_, name) => ({ name }));
  await expect(start(input, join).ended).rejects.toThrow(
    `"${input}" has 2 partitions, and table "${table}" has 3`,
  );

  await write(input, keyed('a', 'b', 'c'));
  await write(table, [
    { key: 'a', value: 'Ada' },
    { key: 'b', value: 'Bo' },
  ]);
  const streams = start(input, (stream, topology) =>
    join(
      stream.keyBy((_, { key }) => key),
      topology,
    ),
  );
  await eventually(() => expect(streams.stats.processed).toBe(6));
  await write(table, [
    { key: 'a', value: null },
    { key: 'c', value: 'Cy' },
  ]);
  await write(input, keyed('a', 'c'));
  await expectOutput(input, {
    a: [{ name: 'Ada' }, { name: null }],
    b: [{ name: 'Bo' }],
    c: [{ name: null }, { name: 'Cy' }],
  });

  await shared.admin.alterTopic(table, { partitions: 4 });
  await expect(streams.ended).rejects.toThrow(`"${table}" has grown from 3 to 4 partitions`);
});

test('a row whose tombstone was compacted away while the instance was down is gone', async () => {
  const config = {
    ...COMPACT,
    'segment.ms': '20',
    'delete.retention.ms': '0',
    'min.cleanable.dirty.ratio': '0',
  };
  const [input, table] = [await shared.topicWith(0), await shared.topicWith(0, 1, config)];
  const join = (stream, topology) => stream.leftJoin(topology.table(table), (_, row) => [row]);
  const stateDir = temporaryDirectory();
  await write(table, keyed('a', 'b'));
  await write(input, keyed('a'));
  const first = start(input, join, { stateDir });
  await expectOutput(input, { a: [[1]] });
  await first.stop();

  await write(table, [{ key: 'a', value: null }]);
  await eventually(async () => expect(await valuesByKey(shared.cluster.url, table)).toEqual({ b: [1] }));
  await write(input, keyed('a', 'b'));
  start(input, join, { stateDir });
  await expectOutput(input, { a: [[1], [null]], b: [[1]] });
});

test('topics that cannot give right results are refused at the start', async () => {
  await expect(start('missing', count).ended).rejects.toThrow('reads topic "missing", which does not exist');
  const input = await shared.topicWith(0, 2);
  const join = (stream, topology) => stream.join(topology.table(input), String);
  await expect(start(input, join).ended).rejects.toThrow('Set its cleanup.policy to compact');
  const name = `${input}-app.n.changelog`;
  await shared.admin.createTopic({ name, partitions: 1 });
  await expect(start(input, count).ended).rejects.toThrow('has cleanup.policy=delete');
  await shared.admin.alterTopic(name, { config: COMPACT });
  await expect(start(input, count).ended).rejects.toThrow(
    'has 2 partitions, and the state of "n" was built for 1',
  );
});
