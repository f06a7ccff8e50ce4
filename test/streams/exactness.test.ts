import { crc32 } from 'node:zlib';
import { expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { range, sharedCluster } from '../support/client.ts';
import { eventually } from '../support/commands.ts';
import { readTopic, startStreams, valuesByKey } from '../support/streams.ts';

const shared = sharedCluster({ brokers: 1 });
const PARTITIONS = 3;

const write = (topic: string, records: object[]) =>
  api(shared.cluster.url, `/topics/${topic}/records`, { records });
const start = (input: string, build, options = {}) => startStreams(shared.cluster, input, build, options);
const expectOutput = (input: string, expected: object) =>
  eventually(async () => expect(await valuesByKey(shared.cluster.url, `${input}-out`)).toEqual(expected));

async function topicOf(records: object[], partitions = PARTITIONS) {
  const topic = await shared.topicWith(0, partitions, { 'cleanup.policy': 'compact' });
  await write(topic, records);
  return topic;
}

async function textsOf(topic: string) {
  const path = `/topics/${topic}/partitions/0/records?offset=earliest&valueFormat=text`;
  return (await api(shared.cluster.url, path)).records;
}

const joining =
  (table: string, options = {}) =>
  (stream, topology) =>
    stream.leftJoin(topology.table(table, options), (value, row) => [value, row]);

/** Waits until each input `n` of `count` has met the row `n`. */
const expectMatches = (input: string, count: number) =>
  eventually(async () => {
    const pairs = (await readTopic(shared.cluster.url, `${input}-out`)).map(({ value }) => value);
    expect(pairs.sort(([a], [b]) => a - b)).toEqual(range(count).map((n) => [n, n]));
  });

test('keys, values and headers come out of a filter with the bytes that they had', async () => {
  const headers = [
    { key: '/w==', keyFormat: 'base64', value: 'a name that is not UTF-8' },
    { key: 'a', value: '/w==', valueFormat: 'base64' },
    { key: 'a', value: null },
  ];
  const input = await topicOf(
    [
      { key: '', value: '{"id":9007199254740993}', valueFormat: 'text', headers },
      { key: '/wA=', keyFormat: 'base64', value: ' {"a": 1.0, "a": "\\u0061"}\n', valueFormat: 'text' },
      { key: 'text', value: 'null', valueFormat: 'text' },
      { key: 'tombstone', value: null },
    ],
    1,
  );
  await shared.admin.createTopic({ name: `${input}-out`, partitions: 1 });
  start(input, (stream) => stream.filter(() => true));
  const bytesIn = async (topic: string) =>
    (await textsOf(topic)).map(({ topic, offset, timestamp, ...bytes }) => bytes);
  await eventually(async () => expect(await bytesIn(`${input}-out`)).toEqual(await bytesIn(input)));
});

test('a bigint total is restored from the changelog as a bigint', async () => {
  const record = { key: 'a', value: '9007199254740993', valueFormat: 'text' };
  const input = await topicOf([record], 1);
  await shared.admin.createTopic({ name: `${input}-out`, partitions: 1 });
  const sum = (stream) =>
    stream
      .groupBy(() => 'all')
      .aggregate(
        'n',
        () => -9007199254740992n,
        (total, n) => total + n,
      );
  const totals = async () => (await textsOf(`${input}-out`)).map(({ value }) => value);
  const first = start(input, sum);
  await eventually(async () => expect(await totals()).toEqual(['1']));
  await first.stop();
  await write(input, [record]);
  start(input, sum);
  await eventually(async () => expect(await totals()).toEqual(['1', '9007199254740994']));
});

test('an event 50 minutes in the future makes no later one late', async () => {
  const nowMs = Date.now();
  const input = await topicOf([nowMs, nowMs + 50 * 60_000, nowMs].map((value) => ({ key: 'a', value })));
  const count = (stream) =>
    stream
      .groupByKey()
      .windowedBy({ sizeMs: 60_000, graceMs: 60_000 })
      .count('n')
      .map(({ value }) => value);
  start(input, count, { source: { timestamp: (timeMs) => timeMs } });
  await expectOutput(input, { a: [1, 1, 2] });
});

test('odd keys match themselves and nothing else, through a repartition', async () => {
  const long = 'k'.repeat(3000);
  const keys = ['', '\0', '\0\0', 'a\0b', 'a', '\ufeffa', '\ufffd', 'é', 'e\u0301', long, `${long}2`];
  const table = await topicOf(keys.map((key, value) => ({ key, value })));
  const input = await topicOf(keys.map((_, value) => ({ key: 'x', value })));
  start(input, (stream, topology) =>
    joining(table)(
      stream.keyBy((index) => keys[index]),
      topology,
    ),
  );
  await expectMatches(input, keys.length);
});

const idBytes = (id: number) => Buffer.from([0xff, id]);
const binaryKeyed = range(20).map((id) => ({
  key: idBytes(id).toString('base64'),
  keyFormat: 'base64',
  value: id,
}));
const textKeyed = range(20).map((id) => ({ key: String(id), value: id }));
const keyDeserializer = (bytes: Uint8Array) => String(bytes[1]);

test.each([
  ['binary keys', binaryKeyed, {}, binaryKeyed, {}],
  ['decoded keys with the same bytes', binaryKeyed, { keyDeserializer }, binaryKeyed, {}],
  ['decoded keys with the same text', binaryKeyed, { keyDeserializer }, textKeyed, {}],
  [
    'text keys with a serializer',
    textKeyed,
    {},
    binaryKeyed,
    { keySerializer: (key) => idBytes(Number(key)) },
  ],
])('a join matches %s', async (_, records, source, rows, tableOptions) => {
  const [input, table] = [await topicOf(records), await topicOf(rows)];
  start(input, joining(table, tableOptions), { source });
  await expectMatches(input, records.length);
});

test('a key that is not UTF-8 fails the code that needs its text', async () => {
  const input = await topicOf(binaryKeyed);
  await expect(start(input, (stream) => stream.groupByKey().count('n')).ended).rejects.toThrow(
    'Its key cannot be read by the keyDeserializer',
  );
});

const byDefault = (count: number) => range(count).map((value) => ({ key: `key-${value}`, value }));
/** As librdkafka places them by default. */
const byCrc32 = (count: number) =>
  byDefault(count).map((record) => ({ ...record, partition: crc32(record.key) % PARTITIONS }));

test.each([
  ['a small table', byDefault(6), byCrc32(6)],
  ['a large table', byDefault(400), byCrc32(400)],
  ['the stream', byCrc32(400), byDefault(400)],
  ['both', byCrc32(400), byCrc32(400)],
])('a join finds its rows when another partitioner placed %s', async (_, records, rows) => {
  const [input, table] = [await topicOf(records), await topicOf(rows)];
  // Instances that start together share the partitions, so each has rows that another needs.
  for (const _ of range(2)) start(input, joining(table));
  await expectMatches(input, records.length);
});

test("an instance holds other instances' rows only while it may need them", async () => {
  const [input, table] = [await shared.topicWith(0, PARTITIONS), await topicOf(byDefault(1))];
  const instances = range(PARTITIONS).map(() => start(input, joining(table)));
  await eventually(async () => {
    const { members } = await shared.admin.describeGroup(`${input}-app`);
    expect(members.map(({ assignment }) => assignment.length)).toEqual([1, 1, 1]);
  });
  await write(table, byDefault(400));
  await write(input, byDefault(400));
  await expectMatches(input, 400);
  expect(Math.min(...instances.map(({ stats }) => stats.restored))).toBeLessThan(200);

  await write(input, byCrc32(400));
  await eventually(async () => {
    const pairs = (await readTopic(shared.cluster.url, `${input}-out`)).map(({ value }) => value);
    expect([pairs.length, pairs.filter(([value, row]) => value !== row)]).toEqual([800, []]);
  });
});

test('a key with rows in two other partitions is an error', async () => {
  const table = await topicOf([1, 2].map((partition) => ({ key: 'a', value: partition, partition })));
  const input = await topicOf([{ key: 'a', value: 1, partition: 0 }]);
  await expect(start(input, joining(table)).ended).rejects.toThrow(/has its key in partitions [12] and [12]/);
});

test('groupByKey takes any one partitioner, and refuses a key that two have split', async () => {
  const input = await topicOf([...byCrc32(20), ...byCrc32(20)]);
  const count = (stream) => stream.groupByKey().count('n');
  const first = start(input, count);
  await expectOutput(input, Object.fromEntries(byDefault(20).map(({ key }) => [key, [1, 2]])));
  await first.stop();
  await write(input, byDefault(20));
  await expect(start(input, count).ended).rejects.toThrow(
    /is also in partition \d, so "n" would have two totals/,
  );
});
