import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Streams, Topology } from '@highwater/streams';
import { startCluster } from '@highwater/testing';
import { api } from '../support/api.ts';
import { sleep } from '../support/time.ts';
import { median, type Row, spread, whole } from './report.ts';

const PARTITIONS = 6;
const BATCH = 5000;
const TEXT = 'x'.repeat(80);

export async function streams({
  recordCount = 300_000,
  rounds = 5,
  keyCount = 1_000_000,
} = {}): Promise<Row[]> {
  const names = ['rate', 'rate-out', 'keys', 'keys-out'];
  await using cluster = await startCluster({
    topics: names.map((name) => ({ name, partitions: PARTITIONS })),
  });
  return [await rates(cluster.url, recordCount, rounds), await memory(cluster.url, keyCount)];
}

export async function fill(url: string, topic: string, from: number, to: number) {
  for (let at = from; at < to; at += BATCH) {
    const ids = Array.from({ length: Math.min(BATCH, to - at) }, (_, index) => at + index);
    await api(url, `/topics/${topic}/records`, {
      records: ids.map((id) => ({ key: `key-${id}`, value: { id, text: TEXT } })),
    });
  }
}

const transform = (value) => ({ ...value, id: value.id + 1 });

/** Both sides take the same polls, and commit one transaction for each. */
async function rates(url: string, recordCount: number, rounds: number): Promise<Row> {
  await fill(url, 'rate', 0, recordCount);
  async function byHand(group: string) {
    for (let cursor: string | undefined, count = 0; count < recordCount; ) {
      const poll = { topics: ['rate'], cursor, autoCommit: false, maxRecords: BATCH };
      const reply = await api(url, `/groups/${group}/members/only/poll`, poll);
      cursor = reply.cursor;
      const records = reply.records.map(({ key, value }) => ({
        topic: 'rate-out',
        key,
        value: transform(value),
      }));
      await api(url, '/transactions', { records, commit: { group, member: 'only', cursor } });
      count += records.length;
    }
  }
  async function byStream(group: string) {
    const topology = new Topology(group);
    topology.stream('rate').map(transform).to('rate-out');
    await using instance = new Streams(topology, { bootstrap: url, maxPollRecords: BATCH });
    const running = instance.run();
    while (instance.stats.processed < recordCount) await Promise.race([running, sleep(5)]);
  }
  async function rateOf(side: typeof byHand, round: number) {
    const startMs = performance.now();
    await side(`${side.name}-${round}`);
    return (recordCount * 1000) / (performance.now() - startMs);
  }

  const results = [];
  for (let round = 0; round <= rounds; round++)
    results.push([await rateOf(byStream, round), await rateOf(byHand, round)]);
  const warm = results.slice(1);
  const ratios = warm.map(([stream, hand]) => stream / hand);
  const rate = (side: number) => whole(median(warm.map((result) => result[side])));
  return {
    measure: 'Stateless stream to a hand-written transactional loop',
    result: `${spread(ratios, (ratio) => ratio.toFixed(2))}: ${rate(0)} to ${rate(1)} records/s`,
    target: '≥ 0.5',
    met: median(ratios) >= 0.5,
  };
}

async function memory(url: string, keyCount: number): Promise<Row> {
  const stateDir = mkdtempSync(join(tmpdir(), 'highwater-bench-'));
  const child = fork(new URL('streams-counter.ts', import.meta.url), [url, stateDir], {
    execArgv: [...process.execArgv, '--expose-gc'],
  });
  const exited = once(child, 'exit');
  async function sizesAt(from: number, to: number) {
    await fill(url, 'keys', from, to);
    child.send(to);
    const [sizes] = await Promise.race([once(child, 'message'), exited]);
    if (!sizes?.ownMb) throw new Error('The counting instance has ended.');
    return sizes;
  }
  try {
    const few = await sizesAt(0, keyCount / 10);
    const many = await sizesAt(keyCount / 10, keyCount);
    const both = (name: string) => `${whole(few[name])} to ${whole(many[name])} MB`;
    return {
      measure: `Memory of a count, from ${whole(keyCount / 10)} to ${whole(keyCount)} keys`,
      result: `${both('ownMb')}; heap ${both('heapMb')}; with mapped files ${both('residentMb')}`,
      target: '≤ 1.25 ×',
      met: many.ownMb <= 1.25 * few.ownMb,
    };
  } finally {
    child.kill();
    await exited;
    rmSync(stateDir, { recursive: true });
  }
}
