import { setTimeout as delay } from 'node:timers/promises';
import { Produce } from '@highwater/protocol/kafka';
import type { Cluster, ServiceId } from '@highwater/testing';
import { api } from '../../support/api.ts';
import { batchOf } from '../../support/kafka-records.ts';
import { WireClient } from '../../support/kafka-wire.ts';
import { BROKERS } from '../disk/cluster.ts';
import { bodyOf } from '../http-produce.ts';
import { requestsPerSecond } from '../load.ts';
import { median, type Row, spread, whole } from '../report.ts';
import { cpuMsDuring, peakDescriptors, peakMb, startWithDescriptors } from './processes.ts';

const SIZES = [300, 3000];
const PARTITIONS_PER_TOPIC = 3;
const DESCRIPTORS = 4096;
const SERVICES: ServiceId[] = [...BROKERS, 'controller-1', 'coordinator-1'];
/** Logs tidy themselves once, five seconds after their last write. */
const SETTLE_MS = 7000;
const IDLE_MS = 5000;
const ROUNDS = 5;
const ROUND_MS = 1000;
const GIVE_UP_MS = 60_000;

const sum = (values: number[]) => values.reduce((total, value) => total + value);
const growth = (values: number[], format = whole) => values.map(format).join(' → ');
const tenths = (value: number) => value.toFixed(1);

/** Resolves once every partition of the topics has acknowledged a record, through whichever broker leads it. */
async function writeToAll(cluster: Cluster, brokers: number[], topics: string[]): Promise<void> {
  const clients = await Promise.all(brokers.map((id) => WireClient.connect(cluster.urlOf(id))));
  const indexes = Array.from({ length: PARTITIONS_PER_TOPIC }, (_, index) => index);
  const unwritten = new Map(topics.map((name) => [name, new Set(indexes)]));
  const records = batchOf(['x']);
  const deadlineMs = performance.now() + GIVE_UP_MS;
  while (unwritten.size > 0) {
    if (performance.now() > deadlineMs) throw new Error(`${unwritten.size} topics take no write.`);
    const topicData = Array.from(unwritten, ([name, left]) => ({
      name,
      partitionData: Array.from(left, (index) => ({ index, records })),
    }));
    const request = { acks: -1, timeoutMs: 30_000, topicData };
    const replies = await Promise.all(clients.map((client) => client.call(Produce, 11, request)));
    for (const { name, partitionResponses } of replies.flatMap(({ responses }) => responses)) {
      for (const { index, errorCode } of partitionResponses)
        if (errorCode === 0) unwritten.get(name)?.delete(index);
      if (unwritten.get(name)?.size === 0) unwritten.delete(name);
    }
    if (unwritten.size > 0) await delay(10);
  }
  for (const client of clients) client.close();
}

async function fill(cluster: Cluster, partitionCount: number) {
  const topics = Array.from({ length: partitionCount / PARTITIONS_PER_TOPIC }, (_, index) => `t${index}`);
  const creationMs = await cpuMsDuring(cluster, SERVICES, async () => {
    for (const name of topics) await api(cluster.url, '/topics', { name, partitions: PARTITIONS_PER_TOPIC });
  });
  const descriptors = await peakDescriptors(cluster, () => writeToAll(cluster, BROKERS, topics));
  return { topics, descriptors, topicMs: sum(creationMs) / topics.length };
}

async function idlePercent(cluster: Cluster): Promise<number> {
  return (100 * Math.max(...(await cpuMsDuring(cluster, SERVICES, () => delay(IDLE_MS))))) / IDLE_MS;
}

async function busyRatios(clusters: Cluster[]): Promise<number[]> {
  const load = { path: '/v1/topics/busy/records', body: bodyOf(10), connections: 48, durationMs: ROUND_MS };
  const ratios: number[] = [];
  // The first rounds warm both clusters up, and are dropped.
  for (let round = -2; round < ROUNDS; round++) {
    const rates: number[] = [];
    for (const { urls } of clusters) rates.push(await requestsPerSecond({ ...load, urls }));
    if (round >= 0) ratios.push(rates[1] / rates[0]);
  }
  return ratios;
}

/** From `kill -9` of a broker until every partition has taken a write again. */
async function failoverMs(cluster: Cluster, topics: string[]): Promise<number> {
  const startMs = performance.now();
  await cluster.kill(1);
  await writeToAll(cluster, [2, 3], topics);
  return performance.now() - startMs;
}

/** Two clusters side by side, in which every broker holds every partition. */
export async function partitions(): Promise<Row[]> {
  const start = () => startWithDescriptors(DESCRIPTORS, { topics: ['busy'] });
  await using small = await start();
  await using large = await start();
  const clusters = [small, large];
  const filled = [await fill(small, SIZES[0]), await fill(large, SIZES[1])];
  await delay(SETTLE_MS);
  const idle = await Promise.all(clusters.map(idlePercent));
  const memoryMb = clusters.map((cluster) => peakMb(cluster));
  const ratios = await busyRatios(clusters);
  const pausesMs = [await failoverMs(small, filled[0].topics), await failoverMs(large, filled[1].topics)];

  const topicMs = filled.map((result) => result.topicMs);
  const shortages = BROKERS.flatMap((id) => large.logOf(id)).filter((line) => line.includes('EMFILE'));
  const name = `${growth(SIZES)} partitions`;
  return [
    {
      measure: `${name}: CPU to create a topic`,
      result: `${growth(topicMs)} ms`,
      target: '≤ 1.2×',
      met: topicMs[1] <= 1.2 * topicMs[0],
    },
    {
      measure: `${name}: idle CPU of the busiest process`,
      result: `${growth(idle, tenths)}% of a core`,
      target: '< 5%',
      met: idle[1] < 5,
    },
    {
      measure: `${name}: rate of one busy partition`,
      result: `${spread(ratios, (ratio) => ratio.toFixed(2))}×`,
      target: '≥ 0.8×',
      met: median(ratios) >= 0.8,
    },
    {
      measure: `${name}: failover`,
      result: `${growth(pausesMs)} ms`,
      target: '< 3,000 ms',
      met: pausesMs[1] < 3000,
    },
    {
      measure: `${name}: a write to all at once`,
      result: `${growth(filled.map(({ descriptors }) => descriptors))} descriptors, ${growth(memoryMb)} MB`,
      target: `no shortage at ${whole(DESCRIPTORS)}`,
      met: shortages.length === 0,
    },
  ];
}
