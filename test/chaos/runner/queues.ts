import { readdirSync } from 'node:fs';
import { parseStateTopicName } from '@highwater/protocol';
import {
  DEAD_JOBS_TOPIC,
  JOBS_TOPIC,
  QUEUE_NAMES,
  type QueueFront,
  QueueWorkload,
} from '../../history/queue-workload.ts';
import { seededRandom } from '../../simulation/world/random.ts';
import { api, readPartition } from '../../support/api.ts';
import { repeat, sleep, until } from '../../support/time.ts';
import type { ChaosCluster } from './cluster/cluster.ts';
import { call } from './load/http.ts';
import { PLAIN_TIMEOUT_MS } from './load/http-writers.ts';
import type { Client } from './load/workload.ts';

const NAME = 'queue workers';
const WORKERS_A_QUEUE = 3;
const JOB_INTERVAL_MS = 200;
const WORK_INTERVAL_MS = 150;
const REDRIVE_INTERVAL_MS = 15_000;
const DRAIN_MS = 60_000;

/** Retention would delete jobs that are delayed or held up by a fault, if it did not wait for the queues. */
export const JOBS_CONFIG = { 'retention.ms': 1000, 'segment.ms': 1000 };

function frontOf({ brokers }: ChaosCluster, seed: number, meter: Client['meter']): QueueFront {
  const random = seededRandom(`${seed} ${NAME}`);
  const ask = (path: string, options?: Parameters<typeof call>[1]) =>
    call(`${random.pick(brokers).url}/v1${path}`, options);
  return {
    random,
    nowMs: Date.now,
    sleep,
    excuse(error) {
      if (error.problem?.retriable === false) throw error;
      meter.failed(NAME, error);
    },
    async write(jobs) {
      const records = jobs.map(({ partition, key, value, deliverAtMs }) => ({
        partition,
        key,
        value,
        deliverAt: deliverAtMs,
      }));
      return ask(`/topics/${JOBS_TOPIC}/records`, { body: { records }, timeoutMs: PLAIN_TIMEOUT_MS }).then(
        ({ offsets }) => offsets.map(({ offset }) => offset),
        (error) => {
          if (!error.problem?.records) throw error;
          meter.failed(NAME, error);
          return error.problem.records.map(
            ({ outcome, offset }) => ({ stored: offset, rejected: 'refused' })[outcome],
          );
        },
      );
    },
    alter: (queue, body) => ask(`/queues/${queue}`, { method: 'PUT', body, timeoutMs: PLAIN_TIMEOUT_MS }),
    describe: (queue) => ask(`/queues/${queue}`),
    async receive(queue, body, signal) {
      const reply = await ask(`/queues/${queue}/receive`, { body, signal });
      meter.tallyOf(NAME).records += reply.records.length;
      return reply;
    },
    settle: (queue, body, signal) => ask(`/queues/${queue}/settle`, { body, signal }),
    redrive: async (queue) => (await ask(`/queues/${queue}/redrive`, { method: 'POST' })).redriven,
    async readDeadLetters() {
      const [{ url }] = brokers;
      const { partitions } = await api(url, `/topics/${DEAD_JOBS_TOPIC}`);
      const pages = await Promise.all(
        partitions.map(({ partition }) => readPartition(url, DEAD_JOBS_TOPIC, partition)),
      );
      return pages.flat().map(({ value, headers }) => ({
        value,
        headers: Object.fromEntries(headers.map((header) => [header.key, header.value])),
      }));
    },
  };
}

/** The API names a state topic only while it is unhealthy, so this looks at the brokers' folders. */
function findStateTopics({ brokers }: ChaosCluster) {
  const names = brokers
    .flatMap(({ dataDir }) => readdirSync(dataDir))
    .map((folder) => folder.replace(/-\d+$/, ''));
  const found = [...new Set(names)].filter(parseStateTopicName);
  if (found.length !== QUEUE_NAMES.length) throw new Error(`The brokers have ${found.length} state topics.`);
  return found;
}

export type RunningQueues = Awaited<ReturnType<typeof startQueues>>;

/** Starts the queue workload over HTTP, on topics of its own. */
export async function startQueues(
  cluster: ChaosCluster,
  seed: number,
  { meter, fail }: Pick<Client, 'meter' | 'fail'>,
) {
  const workload = new QueueWorkload(frontOf(cluster, seed, meter));
  await workload.createQueues();
  const stateTopics = await until(() => findStateTopics(cluster), DRAIN_MS);
  const [producing, working] = [new AbortController(), new AbortController()];
  const keep = (intervalMs: number, { signal }: AbortController, step: () => Promise<unknown>) =>
    repeat(() => intervalMs, signal, step).catch((error) => fail(`The ${NAME} failed: ${error.stack}`));
  const producers = [
    keep(JOB_INTERVAL_MS, producing, () => workload.addJobs()),
    // Until the first redrive of a queue, the checker knows that each of its jobs dies at most once.
    keep(REDRIVE_INTERVAL_MS, producing, () => workload.redrive(workload.histories[seed % 2])),
  ];
  const workers = workload.histories.flatMap((history) =>
    Array.from({ length: WORKERS_A_QUEUE }, () =>
      keep(WORK_INTERVAL_MS, working, () => workload.work(history)),
    ),
  );

  return {
    stateTopics,
    /** The workers go on, and accept all that is left. */
    stopJobs() {
      workload.isCalm = true;
      producing.abort();
      return Promise.all(producers);
    },
    checkDrained: () => workload.checkDrained(),
    async check() {
      try {
        const violations = await workload.check(() => until(() => workload.checkDrained(), DRAIN_MS));
        if (meter.tallyOf(NAME).records === 0) fail(`The ${NAME} received nothing.`);
        return violations.map(({ kind, detail }) => ({ kind: `queues: ${kind}`, detail }));
      } finally {
        working.abort();
        await Promise.all(workers);
      }
    },
  };
}
