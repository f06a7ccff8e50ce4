import type { Broker } from '@highwater/broker';
import {
  DEAD_JOBS_TOPIC,
  JOB_PARTITIONS,
  JOBS_TOPIC,
  QUEUE_NAMES,
  type QueueFront,
  QueueWorkload,
} from '../../history/queue-workload.ts';
import type { SimulatedCluster } from '../cluster.ts';
import { createPartitions, type SimulatedPartition } from '../partition.ts';
import { readWithHeaders, receiveFrom, statePartitionsOf, writeJobs } from '../queue.ts';
import { expected, type Load } from './load.ts';

const WORKERS_A_QUEUE = 2;
/** Retention would delete most jobs before their turn, if it did not wait for the queues. */
const BRIEF_RETENTION = { 'retention.ms': '300', 'segment.bytes': '256' };
const DRAIN_MS = 60_000;

function frontOf(cluster: SimulatedCluster, deadLetters: SimulatedPartition[]): QueueFront {
  const { random, time } = cluster;
  const ask = <T>(request: (broker: Broker) => Promise<T>) =>
    cluster.ask(random.pick(cluster.brokerIds), request);
  return {
    random,
    nowMs: time.wallMs,
    sleep: (durationMs) => new Promise((resolve) => time.after(durationMs, resolve)),
    excuse: expected,
    async write(jobs) {
      const { offsets, failures } = await writeJobs(
        cluster,
        JOBS_TOPIC,
        jobs,
        random.pick(cluster.brokerIds),
      );
      return offsets.map((offset, index) => {
        if (!failures?.[index]) return offset;
        return failures[index].outcome === 'rejected' ? 'refused' : undefined;
      });
    },
    alter: (queue, change) => ask(({ queues }) => queues.alter(queue, change)),
    describe: (queue) => ask(({ queues }) => queues.describe(queue)),
    receive(queue, request, signal) {
      const via = random.pick(cluster.brokerIds);
      const process = cluster.process(via);
      // A broker that is frozen or dead must not hear that the connection has closed.
      const connection = new AbortController();
      signal.addEventListener('abort', () => process.defer(() => connection.abort()));
      return cluster.ask(via, (broker) => receiveFrom(broker, { queue, ...request }, connection.signal));
    },
    settle: (queue, body) => ask(({ queues }) => queues.settle(queue, body)),
    redrive: async (queue) => (await ask(({ queues }) => queues.redrive(queue))).redriven,
    readDeadLetters: () => readWithHeaders(deadLetters),
  };
}

/** Two queues work through one topic, while retention deletes what both have settled. */
export async function createQueues(cluster: SimulatedCluster, replicationFactor: number, config: object) {
  const { random, time } = cluster;
  const jobs = await createPartitions(cluster, {
    name: JOBS_TOPIC,
    partitions: JOB_PARTITIONS.length,
    replicationFactor,
    config: { ...config, ...BRIEF_RETENTION },
  });
  const deadLetters = await createPartitions(cluster, {
    name: DEAD_JOBS_TOPIC,
    replicationFactor,
    config: { ...config },
  });
  const workload = new QueueWorkload(frontOf(cluster, deadLetters));
  await time.settle(workload.createQueues());
  await time.runUntil(() =>
    cluster.brokerIds.every((id) => {
      const names = [...cluster.broker(id).metadata.image.topics.keys()];
      return names.filter((name) => name.startsWith('__queue-')).length === QUEUE_NAMES.length;
    }),
  );

  function start(load: Load) {
    load.repeat(400, () => workload.addJobs());
    for (const history of workload.histories)
      for (let count = 0; count < WORKERS_A_QUEUE; count++) load.repeat(150, () => workload.work(history));
    // Without redrives, the checker knows that each job dies at most once.
    if (random.below(2)) load.repeat(2500, () => workload.redrive());
  }

  async function drain() {
    for (const deadlineMs = time.nowMs + DRAIN_MS; ; ) {
      await Promise.all(workload.histories.map((history) => workload.work(history)));
      const trouble = await workload.checkDrained().catch((error) => error);
      if (!trouble) return;
      if (time.nowMs > deadlineMs) throw trouble;
    }
  }

  const hasExpired = (partition: SimulatedPartition) => {
    const log = partition.logOn(partition.state.leader);
    return log && log.startOffset === log.endOffset;
  };

  async function check(load: Load) {
    workload.isCalm = true;
    const violations = await time.settle(
      drain().then(() => workload.check(drain)),
      3 * DRAIN_MS,
    );
    for (const { deliveries } of workload.histories) load.deliveries += deliveries.length;
    // Retention must go on once nothing holds it.
    if (violations.length === 0) await time.runUntil(() => jobs.every(hasExpired));
    return violations.map(({ kind, detail }) => `${kind}: ${detail}`);
  }
  return {
    partitions: [...jobs, ...deadLetters],
    statePartitions: QUEUE_NAMES.flatMap((queue) => statePartitionsOf(cluster, queue, JOBS_TOPIC)),
    start,
    check,
  };
}
