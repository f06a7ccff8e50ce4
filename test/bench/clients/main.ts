import { api } from '../../support/api.ts';
import { type Child, startChild } from '../child.ts';
import { type ModelledCluster, startModelledCluster } from '../disk/cluster.ts';
import type { Options } from '../options.ts';
import { orderOf } from '../orders.js';
import { cpuMeter } from '../processes.ts';
import { figure, median, type Row, ratioRow, spread, whole } from '../report.ts';
import { alternateWarm, READ_SHARE_OF_A_RUN, type Transfer } from '../rounds.ts';
import { temporaryTopic } from '../topic.ts';
import { LIBRARIES } from './libraries.js';

const PARTITIONS = 6;
const TARGET = { atLeast: 1.5 };
/** The size of the topic that is read, for each of --seconds. */
const STORED_RECORDS_PER_SECOND = 400_000;
const STORED_RECORDS_PER_WRITE = 5000;
/**
 * A reader stops this far through the topic. Near the end some partitions have run dry, and a library that
 * waits for all brokers' replies together would stand still until their fetches time out.
 */
const READ_SHARE_OF_A_TOPIC = 0.8;

const WORKER = new URL('worker.js', import.meta.url);

/** Measures the rate of `transfer` with each library, and compares ours, which is first, with the faster other. */
async function compare(
  cluster: ModelledCluster,
  work: string,
  options: Options,
  transfer: (worker: Child, seconds: number) => Promise<Transfer>,
): Promise<Row[]> {
  const names = Object.keys(LIBRARIES).slice(0, options.only === 'highwater' ? 1 : undefined);
  const workers = await Promise.all(names.map((name) => startChild(WORKER, name, cluster.bootstrap)));
  const rates = await alternateWarm(workers, options, async (worker, seconds, purpose) => {
    const meters = [[worker.pid], cluster.pids()].map(cpuMeter);
    const done = await transfer(worker, seconds);
    const [client, servers] = meters.map((meter) => figure((meter() * 1e6) / done.records));
    console.log(
      `  ${purpose}: ${worker.name}: ${whole(done.records / done.seconds)} records/s for ${done.seconds.toFixed(1)} s. ` +
        `CPU µs a record: client ${client}, servers ${servers}`,
    );
    return done.records / done.seconds;
  }).finally(() => {
    for (const worker of workers) worker.stop();
  });

  const rows = names.map((name, index) => ({
    measure: `${work} with ${name}`,
    result: `${spread(rates[index])} records/s`,
  }));
  const [ours, ...others] = rates;
  const [faster] = others.toSorted((a, b) => median(b) - median(a));
  if (!faster) return rows;
  return [...rows, ratioRow(`${work}: ${names[0]} to the faster other`, [ours, faster], 'records/s', TARGET)];
}

export async function clientWrites(options: Options): Promise<Row[]> {
  await using cluster = await startModelledCluster();
  return await compare(cluster, 'Keyed JSON writes', options, async (worker, seconds) => {
    await using topic = await temporaryTopic(cluster, PARTITIONS);
    const done = await worker.run({ kind: 'write', topic: topic.name, seconds });
    await topic.expectReplicated(done.records);
    return done;
  });
}

/** One member of a group reads all partitions, and commits as its library does by default. */
export async function clientReads(options: Options): Promise<Row[]> {
  await using cluster = await startModelledCluster();
  const { name: topic } = await temporaryTopic(cluster, PARTITIONS);
  const records = Array.from({ length: STORED_RECORDS_PER_WRITE }, (_, index) => orderOf(index));
  const writes = Math.ceil((STORED_RECORDS_PER_SECOND * options.seconds) / records.length);
  for (let count = 0; count < writes; count++)
    await api(cluster.url, `/topics/${topic}/records`, { records });
  const limit = writes * records.length * READ_SHARE_OF_A_TOPIC;

  const shorter = { ...options, seconds: options.seconds * READ_SHARE_OF_A_RUN };
  return await compare(cluster, 'Keyed JSON reads', shorter, (worker, seconds) =>
    worker.run({ kind: 'read', topic, seconds, limit }),
  );
}
