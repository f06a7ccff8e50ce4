import { sleep } from '@highwater/protocol';
import { type SimulatedCluster, simulateCluster } from './cluster.ts';
import { FAULTS } from './faults.ts';
import { createPartitions, type SimulatedPartition } from './partition.ts';

const SHAPES = [
  { replicas: 3, minimum: 2 },
  { replicas: 2, minimum: 1 },
  { replicas: 5, minimum: 3 },
];
const FAULT_COUNT = 12;

/** Writes and reads through random brokers while faults overlap, then heals, and lists the broken promises. */
export async function randomRun(seed: number) {
  const { replicas, minimum } = SHAPES[seed % SHAPES.length] as (typeof SHAPES)[number];
  const config = {
    'request.timeout.ms': '8000',
    'replica.lag.time.max.ms': '3000',
    'log.segment.bytes': '4096',
  };
  const cluster = await simulateCluster({ seed, brokers: Math.max(3, replicas), controllers: 2, config });
  const topic = {
    name: 'orders',
    partitions: 2,
    replicationFactor: replicas,
    config: { 'min.insync.replicas': `${minimum}` },
  };
  const partitions = await createPartitions(cluster, topic);
  const { time, random } = cluster;

  const load = new AbortController();
  const histories = partitions.map((partition) => startLoad(cluster, partition, load.signal));
  let unended = 0;
  for (let count = 0; count < FAULT_COUNT; count++) {
    await time.runFor(random.fraction() ** 2 * 4000);
    const name = random.pick(Object.keys(FAULTS));
    const end = FAULTS[name]?.(cluster);
    const durationMs = random.fraction() ** 2 * 10_000;
    cluster.logs.push({
      atMs: time.nowMs,
      service: 'faults',
      level: 'info',
      message: name,
      fields: { durationMs },
    });
    unended++;
    time.after(durationMs, () => {
      end?.();
      unended--;
    });
  }
  await time.runUntil(() => unended === 0);
  load.abort();
  await time.settle(Promise.all(histories.map(({ done }) => done)));
  await time.runUntil(
    () => cluster.brokerIds.every((id) => cluster.isReady(id)) && partitions.every((p) => p.isHealthy),
  );

  const violations: string[] = [];
  for (const [index, partition] of partitions.entries()) {
    if (typeof (await partition.write('last')) !== 'number') violations.push('no write after healing');
    await time.runUntil(() => partition.isHealthy);
    violations.push(...(await check(partition, histories[index] as History)));
  }
  const acknowledged = histories.reduce((sum, history) => sum + history.acknowledged.size, 0);
  return { violations, acknowledged, logs: cluster.logs };
}

type History = ReturnType<typeof startLoad>;

function startLoad(cluster: SimulatedCluster, partition: SimulatedPartition, signal: AbortSignal) {
  const { time, random } = cluster;
  const acknowledged = new Map<string, number>();
  const rejected = new Set<string>();
  const seen: [value: string, offset: number][] = [];

  async function write(writer: number) {
    for (let count = 0; !signal.aborted; count++) {
      const value = `${writer}:${count}`;
      const result = await partition
        .send(value, { via: random.pick(cluster.brokerIds) })
        .catch(() => undefined);
      if (typeof result === 'number') acknowledged.set(value, result);
      else if (result?.outcome === 'rejected') rejected.add(value);
      await sleep(time, random.below(300));
    }
  }
  async function read() {
    for (let next = 0; !signal.aborted; await sleep(time, random.below(300))) {
      const result = await partition
        .fetch(next, { via: random.pick(cluster.brokerIds), waitMs: 500 })
        .catch(() => undefined);
      for (const { offset, value } of result?.records ?? []) {
        seen.push([String(value), offset]);
        next = offset + 1;
      }
    }
  }
  return { acknowledged, rejected, seen, done: Promise.all([write(1), write(2), write(3), read()]) };
}

async function check(partition: SimulatedPartition, { acknowledged, rejected, seen }: History) {
  const violations: string[] = [];
  const values = await partition.read();
  for (const [value, offset] of acknowledged)
    if (values[offset] !== value) violations.push(`lost ${value} at ${offset}`);
  for (const [value, offset] of seen)
    if (values[offset] !== value) violations.push(`read ${value} at ${offset}, now gone`);
  for (const value of values) if (rejected.has(value)) violations.push(`stored the rejected ${value}`);
  if (new Set(values).size < values.length) violations.push('a value is stored twice');

  const [first, ...others] = partition.state.replicas as number[];
  const bytes = await partition.bytesOn(first as number);
  for (const id of others)
    if (!bytes.equals(await partition.bytesOn(id))) violations.push(`replicas ${first} and ${id} differ`);
  return violations;
}
