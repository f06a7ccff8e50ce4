import { startCluster } from '@highwater/testing';
import { Pool } from 'undici';
import { api } from '../support/api.ts';
import type { Options } from './options.ts';
import { median, type Row, ratioRow, spread, whole } from './report.ts';
import { alternateWarm, READ_SHARE_OF_A_RUN, repeatPasses } from './rounds.ts';

const PARTITIONS = 6;
const RECORD_COUNT = 600_000;
/** One poll's worth for each partition. */
const RECORDS_PER_WRITE = 3000;
/** The size of the topic in group-polls, for each of --seconds. */
const WRITES_PER_SECOND = 20;
const ROUNDS = 5;
const POLL_RECORDS = 500;
const VALUE = 'x'.repeat(98);

const poll = (url: string, group: string, member: string, more = {}) =>
  api(url, `/groups/${group}/members/${member}/poll`, { topics: ['bench'], ...more });

async function timeMs(work: () => Promise<unknown>) {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

async function startFilled(coordinators: number, recordCount: number) {
  const cluster = await startCluster({ coordinators, topics: [{ name: 'bench', partitions: PARTITIONS }] });
  for (let written = 0; written < recordCount; written += RECORDS_PER_WRITE) {
    await api(cluster.url, '/topics/bench/records', {
      records: Array(RECORDS_PER_WRITE).fill({ value: VALUE }),
    });
  }
  return cluster;
}

export async function groups(): Promise<Row[]> {
  await using cluster = await startFilled(2, RECORD_COUNT);
  return [await firstRecords(cluster.url), await recovery(cluster)];
}

/** One reader for each partition on both sides, so that they differ only in the group. */
export async function groupPolls(options: Options): Promise<Row[]> {
  const recordCount = Math.ceil(WRITES_PER_SECOND * options.seconds) * RECORDS_PER_WRITE;
  await using cluster = await startFilled(1, recordCount);
  const { urls } = cluster;
  const pools = urls.map((url) => new Pool(url));
  const call = async (reader: number, path: string, body?: object) => {
    const request = {
      method: body ? 'POST' : 'GET',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    };
    // Each reader uses the brokers in turn, as behind a load balancer.
    const response = await pools[(reader + turns[reader]++) % pools.length].request({
      path: `/v1${path}`,
      ...request,
    });
    const reply = await response.body.json();
    if (response.statusCode !== 200) throw new Error(reply.detail);
    return reply;
  };
  const readers = Array.from({ length: PARTITIONS }, (_, index) => index);
  const turns = readers.map(() => 0);
  const share = recordCount / PARTITIONS;
  const plain = async (partition: number) => {
    for (let offset = 0; offset < share; ) {
      offset = (
        await call(
          partition,
          `/topics/bench/partitions/${partition}/records?offset=${offset}&maxRecords=${POLL_RECORDS}`,
        )
      ).nextOffset;
    }
  };

  const plainPassMs = () => timeMs(() => Promise.all(readers.map(plain)));
  let groupCount = 0;
  async function groupPassMs() {
    const group = `rate-${++groupCount}`;
    const pathOf = (reader: number) => `/groups/${group}/members/${reader}/poll`;
    const paused = readers.map((partition) => ({ topic: 'bench', partition }));
    const cursors: string[] = [];
    for (const reader of [...readers, ...readers, ...readers]) {
      cursors[reader] = (
        await call(reader, pathOf(reader), { topics: ['bench'], cursor: cursors[reader], paused, waitMs: 0 })
      ).cursor;
    }
    const member = async (reader: number) => {
      for (let count = 0; count < share; ) {
        const { cursor, records } = await call(reader, pathOf(reader), {
          topics: ['bench'],
          cursor: cursors[reader],
          maxRecords: POLL_RECORDS,
        });
        cursors[reader] = cursor;
        count += records.length;
      }
    };
    return timeMs(() => Promise.all(readers.map(member)));
  }

  const sides = [
    { name: 'group polls', passMs: groupPassMs },
    { name: 'plain reads', passMs: plainPassMs },
  ];
  const shorter = { ...options, seconds: options.seconds * READ_SHARE_OF_A_RUN };
  const rates = await alternateWarm(sides, shorter, async ({ name, passMs }, seconds, purpose) => {
    const done = await repeatPasses(seconds, async () => ({
      records: recordCount,
      seconds: (await passMs()) / 1000,
    }));
    console.log(`  ${purpose}: ${name}: ${whole(done.records / done.seconds)} records/s`);
    return done.records / done.seconds;
  });
  await Promise.all(pools.map((pool) => pool.close()));
  return [
    ratioRow(`Group polls of ${POLL_RECORDS} × 100 B, to plain reads`, rates, 'records/s', { atLeast: 0.8 }),
  ];
}

/** The newcomer joins a group whose one member is reading, and so must wait for it to let go. */
async function firstRecords(url: string): Promise<Row> {
  const timesMs: number[] = [];
  for (let round = 0; round < 2 * ROUNDS; round++) {
    let { cursor } = await poll(url, `join-${round}`, 'old');
    let joined = false;
    const reading = (async () => {
      while (!joined) ({ cursor } = await poll(url, `join-${round}`, 'old', { cursor }));
    })();
    timesMs.push(await timeMs(() => expectRecords(poll(url, `join-${round}`, 'new'))));
    joined = true;
    await reading;
  }
  return {
    measure: "A new member's first records",
    result: `${spread(timesMs)} ms`,
    target: '< 200 ms',
    met: median(timesMs) < 200,
  };
}

async function recovery(cluster): Promise<Row> {
  const timesMs: number[] = [];
  const { cursor } = await poll(cluster.url, 'recovery', 'only');
  for (let round = 0; round < ROUNDS; round++) {
    const victim = await cluster.activeCoordinator();
    timesMs.push(
      await timeMs(async () => {
        await cluster.kill(victim);
        await expectRecords(poll(cluster.url, 'recovery', 'only', { cursor }));
      }),
    );
    await cluster.restart(victim);
  }
  return {
    measure: 'Group at work after kill -9 of the coordinator',
    result: `${spread(timesMs)} ms`,
    target: '< 2,000 ms',
    met: median(timesMs) < 2000,
  };
}

async function expectRecords(reply: Promise<{ records: unknown[] }>) {
  if ((await reply).records.length === 0) throw new Error('The poll came back empty.');
}
