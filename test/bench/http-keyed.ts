import { type ModelledCluster, startModelledCluster } from './disk/cluster.ts';
import { type DiskCosts, describeCosts, withDiskCosts } from './disk/costs.ts';
import { DISKS, type DiskName } from './disk/model.ts';
import { type Load, requestsPerSecond, startYardstick } from './load.ts';
import type { Options } from './options.ts';
import { orderOf } from './orders.js';
import { cpuMeter } from './processes.ts';
import { figure, median, type Row, ratioRow, spread, whole } from './report.ts';
import { alternate, alternateWarm } from './rounds.ts';
import { temporaryTopic } from './topic.ts';

const RECORD_COUNT = 100;
const CONNECTIONS = 32;
const MANY_PARTITIONS = 96;
const FEW_PARTITIONS = 6;
/** The least share of the unsynced rate, on each disk. */
const SYNCED_SHARES = { cloud: 0.8, laptop: 0.5 };
/** How many syncs' time a write alone may take beyond an unsynced one. */
const EXTRA_SYNCS = 3;
const ALONE_SHARE_OF_A_RUN = 0.2;
const BARE_SHARE = 0.32;

const WRITES = `HTTP writes of ${RECORD_COUNT} keyed records`;
/** The bodies differ in their keys, so that every partition is written. */
export const KEYED_BODIES = Array.from({ length: 100 }, (_, body) =>
  JSON.stringify({
    records: Array.from({ length: RECORD_COUNT }, (_, index) => orderOf(body * RECORD_COUNT + index)),
  }),
);

interface Workload extends Pick<Load, 'urls' | 'connections'> {
  partitions: number;
  disk: DiskName;
  syncs: boolean;
}

interface Run extends DiskCosts {
  rate: number;
  medianMs: number;
}

const ratesOf = (runs: { rate: number }[]) => runs.map(({ rate }) => rate);

async function write(cluster: ModelledCluster, workload: Workload, seconds: number, purpose: string) {
  const { partitions, disk, syncs, urls, connections } = workload;
  await using topic = await temporaryTopic(cluster, partitions, syncs);
  const path = `/v1/topics/${topic.name}/records`;
  const timesMs: number[] = [];
  const onReply = (ms: number) => timesMs.push(ms);
  const cpuSeconds = cpuMeter(cluster.pids());
  const { result: rate, ...costs } = await withDiskCosts(cluster, { topic: topic.name, disk }, () =>
    requestsPerSecond({ urls, connections, path, body: KEYED_BODIES, durationMs: seconds * 1000, onReply }),
  );
  const cpuMicros = (cpuSeconds() * 1e6) / timesMs.length;
  await topic.expectReplicated(timesMs.length * RECORD_COUNT);
  const run: Run = { rate, medianMs: median(timesMs), ...costs };
  console.log(
    `  ${purpose}: ${disk} disk, ${syncs ? 'syncing' : 'not syncing'}, ${connections} at once: ${whole(rate)} requests/s, ` +
      `p50 ${figure(run.medianMs)} ms, ${whole(cpuMicros)} CPU µs each, ${describeCosts(costs)}`,
  );
  return run;
}

/** Adds the median costs of the runs to a row's result. */
function withCosts(row: Row, runs: Run[]): Row {
  const costs = describeCosts({
    syncsPerSecond: median(runs.map((run) => run.syncsPerSecond)),
    writtenPerStored: median(runs.map((run) => run.writtenPerStored)),
  });
  return { ...row, result: `${row.result}; ${costs}` };
}

/** What syncing costs writes that each go to most of a topic's partitions, on a slow disk. */
export async function httpSynced(disk: keyof typeof SYNCED_SHARES, options: Options): Promise<Row[]> {
  await using cluster = await startModelledCluster();
  const workloads = (connections: number) =>
    [true, false].map((syncs) => ({
      urls: cluster.urls,
      connections,
      partitions: MANY_PARTITIONS,
      disk,
      syncs,
    }));
  const busy = await alternateWarm(workloads(CONNECTIONS), options, (...run) => write(cluster, ...run));
  const alone = await alternate(workloads(1), options.rounds, (workload) =>
    write(cluster, workload, options.seconds * ALONE_SHARE_OF_A_RUN, 'run'),
  );

  const [syncedMs, unsyncedMs] = alone.map((runs) => runs.map(({ medianMs }) => medianMs));
  const limitMs = median(unsyncedMs) + EXTRA_SYNCS * DISKS[disk].syncMs;
  const measure = `${WRITES}, ${MANY_PARTITIONS} partitions, ${CONNECTIONS} connections, ${disk}: synced to unsynced`;
  return [
    withCosts(ratioRow(measure, busy.map(ratesOf), 'requests/s', { atLeast: SYNCED_SHARES[disk] }), busy[0]),
    {
      measure: `One such write alone, ${disk}`,
      result: `${spread(syncedMs, figure)} ms, and ${spread(unsyncedMs, figure)} ms unsynced`,
      target: `≤ ${figure(limitMs)} ms: unsynced plus ${EXTRA_SYNCS} syncs`,
      met: median(syncedMs) <= limitMs,
    },
  ];
}

/** Synced writes through one broker, which leads a third of the partitions, against a server that only parses them. */
export async function httpBare(options: Options): Promise<Row[]> {
  await using cluster = await startModelledCluster();
  using bare = await startYardstick('bare-http.js');
  const workload: Workload = {
    urls: [cluster.url],
    connections: CONNECTIONS,
    partitions: FEW_PARTITIONS,
    disk: 'own',
    syncs: true,
  };
  const runs = await alternateWarm(['highwater', 'bare'], options, async (side, seconds, purpose) => {
    if (side === 'highwater') return write(cluster, workload, seconds, purpose);
    const load = { urls: [bare.url], connections: CONNECTIONS, path: '/', body: KEYED_BODIES };
    const rate = await requestsPerSecond({ ...load, durationMs: seconds * 1000 });
    console.log(`  ${purpose}: bare server: ${whole(rate)} requests/s`);
    return { rate };
  });
  const measure = `${WRITES}, ${FEW_PARTITIONS} partitions, through one broker, to a bare node:http server`;
  return [
    withCosts(ratioRow(measure, runs.map(ratesOf), 'requests/s', { atLeast: BARE_SHARE }), runs[0] as Run[]),
  ];
}
