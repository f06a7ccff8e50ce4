import { randomInt } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { parseStateTopicName } from '@highwater/protocol';
import { api, isFullyReplicated } from '../../support/api.ts';
import { until } from '../../support/time.ts';
import { BROKERS } from '../disk/cluster.ts';
import { orderOf } from '../orders.js';
import { startJobTimer } from '../queues/fresh-jobs.js';
import { LIBRARIES } from '../queues/libraries.js';
import { figure, hundredths, median, type Row, ratioRow, whole } from '../report.ts';
import { alternate } from '../rounds.ts';
import { type InspectedCluster, startInspected } from './processes.ts';

const COUNTS = [100_000, 1_000_000];
/** Each is a topic of one partition, so that one leader has all the jobs, and a queue of the same name. */
const [DELAYED, EMPTY] = ['delayed', 'empty'];
const HOUR_MS = 3_600_000;
const JOBS_PER_WRITE = 5000;
const KILLS = 3;
const LATENCY = { rounds: 5, seconds: 0.5 };
const WAIT_MS = 180_000;
const MOST_GROWTH = { memory: 1.5, failover: 2, latency: 1.25 };

const leaderOf = async ({ url }: InspectedCluster, topic: string): Promise<number> =>
  (await api(url, `/topics/${topic}`)).partitions[0].leader;

async function workerAt(cluster: InspectedCluster, brokerId: number, name: string) {
  const queue = await LIBRARIES.Highwater(cluster.urlOf(brokerId), name);
  const timer = await startJobTimer(queue);
  return {
    ...timer,
    async [Symbol.asyncDispose]() {
      await timer.close();
      await queue.close();
    },
  };
}

function untilDelayed({ url }: InspectedCluster, count: number) {
  return until(async () => {
    const { delayed } = await api(url, `/queues/${DELAYED}`);
    if (delayed !== count) throw new Error(`The queue counts ${delayed} of ${count} delayed jobs.`);
  }, WAIT_MS);
}

/** Adds jobs with keys of their own, which are due at random in 2 to 24 hours. */
async function addDelayed(cluster: InspectedCluster, from: number, to: number) {
  const queue = await LIBRARIES.Highwater(cluster.bootstrap, DELAYED);
  for (let first = from; first < to; first += JOBS_PER_WRITE) {
    const jobs = Array.from({ length: JOBS_PER_WRITE }, (_, index) => ({
      key: `job-${first + index}`,
      value: orderOf(first + index).value,
      delayMs: randomInt(2 * HOUR_MS, 24 * HOUR_MS),
    }));
    await queue.addBulk(jobs);
  }
  await queue.close();
}

/** A fresh job's median time to its handler in each round, in the queue with delayed jobs and in the one without. */
async function latenciesMs(cluster: InspectedCluster) {
  await using delayed = await workerAt(cluster, await leaderOf(cluster, DELAYED), DELAYED);
  await using empty = await workerAt(cluster, await leaderOf(cluster, EMPTY), EMPTY);
  return await alternate([delayed, empty], LATENCY.rounds, async (worker) =>
    median(await worker.timeJobs(LATENCY.seconds, { keyed: true })),
  );
}

/** The time from `kill -9` of the leader until a fresh job's acceptance is confirmed, through another broker. */
async function failoverMs(cluster: InspectedCluster) {
  const leader = await leaderOf(cluster, DELAYED);
  const survivor = (leader % BROKERS.length) + 1;
  await using worker = await workerAt(cluster, survivor, DELAYED);
  const startMs = performance.now();
  // The job is added once the leader is gone, so that only its successor can deliver it.
  await cluster.kill(leader);
  const killMs = performance.now() - startMs;
  const { confirmedMs } = await worker.timeJob({ keyed: true });

  await cluster.restart(leader);
  const stateTopics = readdirSync(cluster.logDirOf(survivor))
    .map((folder) => folder.replace(/-0$/, ''))
    .filter(parseStateTopicName);
  await until(async () => {
    for (const topic of [DELAYED, EMPTY, ...stateTopics])
      if (!(await isFullyReplicated(cluster.url, topic))) throw new Error(`${topic} is not in sync.`);
  }, WAIT_MS);
  return killMs + confirmedMs;
}

async function measure(cluster: InspectedCluster, from: number, count: number) {
  let catchUpMs: number;
  {
    await using worker = await workerAt(cluster, await leaderOf(cluster, DELAYED), DELAYED);
    await addDelayed(cluster, from, count);
    catchUpMs = (await worker.timeJob({ keyed: true })).handledMs;
  }
  await untilDelayed(cluster, count);
  const latencies = await latenciesMs(cluster);
  const memory = await cluster.memoryOf(await leaderOf(cluster, DELAYED));
  const failoversMs = [];
  for (let kill = 0; kill < KILLS; kill++) failoversMs.push(await failoverMs(cluster));
  await untilDelayed(cluster, count);
  const successor = await cluster.memoryOf(await leaderOf(cluster, DELAYED));
  console.log(`  ${whole(count)} delayed jobs: failovers of ${failoversMs.map(whole).join(', ')} ms.`);
  return { catchUpMs, latencies, memory, successor, failoverMs: median(failoversMs) };
}

async function rowsOf(orderByKey: boolean): Promise<Row[]> {
  await using cluster = await startInspected({
    topics: [DELAYED, EMPTY].map((name) => ({ name, partitions: 1 })),
    config: { 'auto.leader.rebalance.enable': false },
  });
  for (const name of [DELAYED, EMPTY])
    await api(cluster.url, `/queues/${name}`, { topics: [name], orderByKey }, 'PUT');
  const few = await measure(cluster, 0, COUNTS[0]);
  const many = await measure(cluster, COUNTS[0], COUNTS[1]);

  const jobs = `delayed jobs${orderByKey ? ' with orderByKey' : ''}`;
  function growth(
    measure: string,
    unit: string,
    pick: (figures: typeof few) => number,
    atMost?: number,
  ): Row {
    const ratio = pick(many) / pick(few);
    return {
      measure: `${COUNTS.map(whole).join(' → ')} ${jobs}: ${measure}`,
      result: `${hundredths(ratio)}: ${figure(pick(few))} → ${figure(pick(many))} ${unit}`,
      ...(atMost && { target: `≤ ${atMost}`, met: ratio <= atMost }),
    };
  }
  return [
    growth("the leader's heap and buffers", 'MB', ({ memory }) => memory.liveMb, MOST_GROWTH.memory),
    growth("the leader's resident memory", 'MB', ({ memory }) => memory.residentMb),
    growth("a new leader's heap and buffers", 'MB', ({ successor }) => successor.liveMb, MOST_GROWTH.memory),
    growth("a new leader's resident memory", 'MB', ({ successor }) => successor.residentMb),
    growth('from kill -9 to a worked job', 'ms', ({ failoverMs }) => failoverMs, MOST_GROWTH.failover),
    growth('a job right behind their burst', 'ms', ({ catchUpMs }) => catchUpMs),
    ...[few, many].map(({ latencies }, index) =>
      ratioRow(
        `A fresh job's latency beside ${whole(COUNTS[index])} ${jobs}, to that beside none`,
        latencies,
        'ms',
        { atMost: MOST_GROWTH.latency },
        figure,
      ),
    ),
  ];
}

/** What a queue's delayed jobs cost its leader. */
export async function delayed(): Promise<Row[]> {
  return [...(await rowsOf(false)), ...(await rowsOf(true))];
}
