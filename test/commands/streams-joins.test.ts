import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { COMMAND_PATH } from '@highwater/supervisor';
import { expect, test } from 'vitest';
import { joined, sessions, windowed } from '../../packages/streams/test/reference.ts';
import { api } from '../support/api.ts';
import { range, sharedCluster } from '../support/client.ts';
import { eventually, launch, temporaryDirectory } from '../support/commands.ts';
import { readTopic } from '../support/streams.ts';

const PARTITIONS = { a: 2, b: 3 };
const shared = sharedCluster({
  topics: Object.entries(PARTITIONS).map(([name, partitions]) => ({ name, partitions })),
});

const JOIN = { beforeMs: 20, afterMs: 60, graceMs: 50 };
const WINDOW = { sizeMs: 200, advanceMs: 100, graceMs: 0 };
const SESSION = { gapMs: 120, graceMs: 50 };

const PROGRAM = `
import { Streams, Topology } from 'highwater/streams';

const topology = new Topology('joins');
const [a, b] = ['a', 'b'].map((topic) => topology.stream(topic, { timestamp: ({ at }) => at }));
const pair = (left, right, { timestamp }) => ({ id: left?.id + '+' + right?.id, at: timestamp });
const add = (ids, { id }) => [...ids, id].sort();
const patient = { maxIdleMs: Infinity };
const pairs = a.outerJoin(b, pair, { name: 'pairs', ...${JSON.stringify(JOIN)}, ...patient });
pairs.to('pairs');
pairs.groupBy(() => 'all').windowedBy({ ...${JSON.stringify(WINDOW)}, emit: 'final' }).aggregate('windows', Array, add).to('windows');
a.merge(b)
  .groupByKey()
  .windowedBy({ ...${JSON.stringify(SESSION)}, emit: 'final', ...patient })
  .aggregate('sessions', Array, add, (earlier, later) => [...earlier, ...later].sort())
  .to('sessions');
await new Streams(topology, {
  bootstrap: process.env.BOOTSTRAP,
  sessionTimeoutMs: 2000,
  maxPollRecords: 50,
  onAssignment: (partitions) => partitions.length > 0 && console.log('Working.'),
  onLateRecord: (record) => Promise.reject(new Error('Late: ' + JSON.stringify(record))),
}).run();
`;

/** Ten milliseconds apart, and out of order by up to the grace period. */
const eventsOf = (topic: string, stride: number) =>
  range(600).map((index) => ({
    key: `key-${(index * index * stride + (index >> 2)) % 13}`,
    id: `${topic}${index}`,
    at: 10 * index - ((index * stride) % 51),
  }));

test('joins, sessions and final results are exact when instances and a broker are killed', async () => {
  const { cluster } = shared;
  // Beside the bundle, `highwater/streams` resolves to it.
  const program = join(dirname(COMMAND_PATH), 'streams-joins.js');
  writeFileSync(program, PROGRAM);
  const env = { ...process.env, BOOTSTRAP: cluster.bootstrap };
  const start = (cwd = temporaryDirectory()) => ({
    cwd,
    ...launch(process.execPath, [program], { cwd, env }),
  });
  const instances = [start(), start()];
  await Promise.all(instances.map(({ printed }) => printed(/Working/)));

  const events = { a: eventsOf('a', 7), b: eventsOf('b', 11) };
  // One write is atomic only in one partition, so each goes to one, and the topic's order holds.
  async function write(topic: string, from: number, to: number) {
    for (let at = from; at < to; at += 20) {
      const partition = (at / 20) % PARTITIONS[topic];
      const records = events[topic].slice(at, at + 20).map((value) => ({ key: value.key, value, partition }));
      await api(cluster.url, `/topics/${topic}/records`, { records });
    }
  }
  const read = async (topic: string) =>
    (await readTopic(cluster.url, topic)).map(({ key, value }) => ({ key, ...value }));
  async function replace(number: number, keepsDisk: boolean) {
    instances[number].signalGroup('SIGKILL');
    await instances[number].ended;
    instances[number] = start(keepsDisk ? instances[number].cwd : undefined);
  }

  await write('a', 0, 400);
  await write('b', 0, 100);
  await eventually(async () => expect((await read('windows')).length).toBeGreaterThan(0));
  await write('b', 100, 300);
  await replace(0, true);
  await write('b', 300, 600);
  await instances[0].printed(/Working/);
  await write('a', 400, 600);
  await replace(1, false);
  await instances[1].printed(/Working/);
  for (const topic of ['a', 'b'])
    await api(cluster.url, `/topics/${topic}/records`, {
      records: [{ key: topic, value: { id: 'last', at: 1e6 } }],
    });
  await cluster.kill('broker-2');
  await cluster.restart('broker-2');

  const pairs = joined('outerJoin', events.a, events.b, JOIN).results;
  const expected = {
    pairs,
    windows: windowed(
      pairs.map((pair) => ({ ...pair, key: 'all' })),
      WINDOW,
    ),
    sessions: sessions([...events.a, ...events.b], SESSION),
  };
  const sorted = (results: object[]) => results.map((result) => JSON.stringify(result)).sort();
  await eventually(async () => {
    for (const [topic, results] of Object.entries(expected))
      expect(sorted(await read(topic))).toEqual(sorted(results));
  }, 50_000);
  expect(instances.map(({ child }) => child.exitCode)).toEqual([null, null]);
}, 120_000);
