import type { Broker } from '@highwater/broker';
import { DELIVER_AT_HEADER, type QueueChange, type SettleBody, stateTopicName } from '@highwater/protocol';
import type { ReceiveRequest } from '../../packages/broker/src/core/queues/api.ts';
import { parseDeadLetter } from '../history/queue-workload.ts';
import type { SimulatedCluster } from './cluster.ts';
import { recordsIn, SimulatedPartition, simulatePartition } from './partition.ts';

interface NewJob {
  value: string;
  key?: string | null;
  partition?: number;
  deliverAtMs?: number;
}

export function writeJobs(
  cluster: SimulatedCluster,
  topic: string,
  jobs: NewJob[],
  via = cluster.someBroker(),
) {
  const records = jobs.map(({ value, key, partition = 0, deliverAtMs }) => ({
    key: key ? Buffer.from(key) : null,
    value: Buffer.from(value),
    headers:
      deliverAtMs === undefined
        ? []
        : [{ key: Buffer.from(DELIVER_AT_HEADER), value: Buffer.from(`${deliverAtMs}`) }],
    timestampMs: cluster.time.wallMs(),
    partition,
  }));
  return cluster.ask(via, (broker) => broker.write(topic, records, 'all'));
}

/** As the HTTP front does, it gives back the records of a worker that has gone. */
export async function receiveFrom(
  { queues }: Broker,
  request: Omit<ReceiveRequest, 'maxBytes'>,
  signal?: AbortSignal,
) {
  const { deliveries, lockMs } = await queues.receive({ maxBytes: 2 ** 24, ...request }, signal);
  if (signal?.aborted) await queues.giveBack(request.queue, deliveries);
  const records = deliveries.flatMap(({ partition, batches, receipts, attempts }) =>
    recordsIn(Buffer.concat(batches)).map(({ offset, value }, index) => ({
      partition,
      offset,
      value: String(value),
      receipt: receipts[index],
      attempt: attempts[index],
    })),
  );
  return { records, lockMs };
}

/** None if no running broker knows the topic. */
export function partitionsOf(cluster: SimulatedCluster, name: string) {
  const topic = cluster.brokerIds
    .map((id) => cluster.broker(id)?.metadata.image.topics.get(name))
    .find(Boolean);
  return Array.from(
    { length: topic?.partition_count ?? 0 },
    (_, index) => new SimulatedPartition(cluster, topic, index),
  );
}

export function statePartitionsOf(cluster: SimulatedCluster, queue: string, topic: string) {
  const { image } = cluster.broker(cluster.someBroker()).metadata;
  return partitionsOf(cluster, stateTopicName(image.queues.get(queue).id, image.topics.get(topic).id));
}

export async function readWithHeaders(partitions: SimulatedPartition[]) {
  const pages = await Promise.all(partitions.map((partition) => partition.fetch('earliest')));
  return pages
    .flatMap(({ records }) => records)
    .map(({ value, headers }) => ({
      value: String(value),
      headers: Object.fromEntries(headers.map((header) => [String(header.key), String(header.value)])),
    }));
}

type ReceiveOptions = Partial<ReceiveRequest> & { via?: number };

/** A cluster whose queue `work` reads the topic `orders`. Broker 1 leads the first partition, and its state. */
export async function simulateQueue(
  settings: QueueChange = {},
  options: Parameters<typeof simulatePartition>[0] = {},
) {
  const world = await simulatePartition(options);
  const { cluster, time } = world;
  const queue = 'work';
  await cluster.call(({ queues }) => queues.alter(queue, { topics: ['orders'], ...settings }));
  await time.runFor(50);
  const [state] = statePartitionsOf(cluster, queue, 'orders');
  await time.runUntil(() => state.isHealthy);

  /** This and `beginSettle` do not run the simulation. */
  async function beginReceive({ via = cluster.someBroker(), ...more }: ReceiveOptions = {}) {
    const request = { queue, topics: ['orders'], maxRecords: 10_000, waitMs: 1000, ...more };
    return (await cluster.ask(via, (broker) => receiveFrom(broker, request))).records;
  }
  /** Resolves to the codes of the refusals. */
  async function beginSettle(body: SettleBody, via = cluster.someBroker()) {
    const { refused } = await cluster.ask(via, ({ queues }) => queues.settle(queue, body));
    return refused.map(({ code }) => code);
  }
  const receive = (more?: ReceiveOptions) => time.settle(beginReceive(more), 120_000);
  const settle = (body: SettleBody, via?: number) => time.settle(beginSettle(body, via));
  const describe = () => cluster.call(({ queues }) => queues.describe(queue));
  return {
    ...world,
    state,
    beginReceive,
    beginSettle,
    receive,
    settle,
    describe,
    add: (jobs: NewJob[]) => time.settle(writeJobs(cluster, 'orders', jobs)),
    redrive: async () => (await cluster.call(({ queues }) => queues.redrive(queue))).redriven,
    /** Accepts all that comes until a receive finds nothing, and resolves to it. */
    async drain(more?: ReceiveOptions) {
      const all = [];
      for (let records = await receive(more); records.length > 0; records = await receive(more)) {
        const refused = await settle({ accept: records.map(({ receipt }) => receipt) });
        if (refused.length > 0) throw new Error(`An acceptance was refused with ${refused[0]}.`);
        all.push(...records);
      }
      return all;
    },
    async deadLetters(topic = `${queue}.dead-letters`) {
      return (await time.settle(readWithHeaders(partitionsOf(cluster, topic)))).map(parseDeadLetter);
    },
    /** Kills the leader of the first partition, and brings it back as a follower. */
    async failOver() {
      const { leader } = world.orders.state;
      cluster.kill(leader);
      await time.runUntil(() =>
        [world.orders, state].every((one) => ![leader, null].includes(one.state.leader)),
      );
      await cluster.start(leader);
      await time.runUntil(() => world.orders.isHealthy && state.isHealthy);
    },
  };
}

/** Such as `a#1`, for the first attempt at the value `a`. */
export const attemptsIn = (records: { value: string; attempt: number }[]) =>
  records.map(({ value, attempt }) => `${value}#${attempt}`);

export const receiptsOf = (records: { receipt: string }[]) => records.map(({ receipt }) => receipt);

/** Notes how a request ends, without waiting for it. */
export function watch<T>(request: Promise<T>) {
  const seen: { ended: boolean; reply?: T; error?: { code: string; retriable: boolean } } = { ended: false };
  request.then(
    (reply) => Object.assign(seen, { ended: true, reply }),
    (error) => Object.assign(seen, { ended: true, error }),
  );
  return seen;
}
