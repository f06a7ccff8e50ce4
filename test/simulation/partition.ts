import type { Acks, NewTopic, ReadPosition } from '@highwater/broker';
import type { PartitionState } from '@highwater/metadata';
import { COORDINATOR_TOPIC, compareStamps } from '@highwater/metadata';
import {
  BATCH_ATTRIBUTE,
  decodeRecords,
  NO_HEADERS,
  readBatchHeader,
  splitBatches,
} from '@highwater/protocol';
import { partitionKey } from '@highwater/rpc';
import { LOG_DIR, type SimulatedCluster, type SimulationOptions, simulateCluster } from './cluster.ts';

/** Other than markers. */
export const recordsIn = (batches: Buffer) =>
  [...splitBatches(batches)].flatMap((batch) =>
    readBatchHeader(batch).attributes & BATCH_ATTRIBUTE.control ? [] : decodeRecords(batch),
  );

/** One partition of a simulated cluster, as a test wants to see it. */
export class SimulatedPartition {
  readonly cluster: SimulatedCluster;
  readonly topic: string;
  readonly partition: number;
  readonly key;
  readonly folder: string;
  readonly #id;

  constructor(cluster: SimulatedCluster, topic: { name: string; id: string }, partition: number) {
    this.cluster = cluster;
    this.topic = topic.name;
    this.partition = partition;
    this.#id = { topic: topic.name, topicId: topic.id, partition };
    this.key = partitionKey(topic.id, partition);
    this.folder = `${LOG_DIR}/${topic.name}-${partition}`;
  }

  stateOn(id: number) {
    const image = this.cluster.broker(id)?.metadata.image;
    const topic = image?.topics.get(this.topic);
    return topic && image?.partition(topic, this.partition);
  }

  /** The newest that a running broker knows. */
  get state() {
    const states = this.cluster.brokerIds.flatMap((id) => this.stateOn(id) ?? []);
    return states.sort(compareStamps).at(-1) as PartitionState;
  }

  get isr() {
    return [...(this.state?.isr ?? [])].sort();
  }

  replicaOn(id: number) {
    return this.cluster.broker(id)?.replicas.get(this.key);
  }

  /** Undefined while the broker is down. */
  hasFolderOn(id: number) {
    return this.cluster.directories.get(id)?.has(this.#id);
  }

  logOn(id: number) {
    return this.replicaOn(id)?.storage.log;
  }

  /** It is not moving, and every replica is in sync with the leader's whole log, which is committed. */
  get isHealthy() {
    const { state } = this;
    const leadership = this.replicaOn(state?.leader ?? -1)?.leadership;
    if (!leadership || state.move || state.joint || state.isr.length < state.replicas.length) return false;
    return state.replicas.every(
      (id) =>
        compareStamps(this.stateOn(id) ?? { generation: -1, version: 0 }, state) === 0 &&
        this.logOn(id)?.endOffset === leadership.highWatermark,
    );
  }

  /** Does not run the simulation. Resolves to the first offset, or to the failure. */
  async send(
    values: string | null | string[],
    {
      via = this.cluster.someBroker(),
      acks = 'all' as Acks,
      ageMs = 0,
      key = undefined as string | undefined,
      idempotencyKey = undefined as string | undefined,
    } = {},
  ) {
    const timestampMs = this.cluster.time.wallMs() - ageMs;
    const records = [values].flat().map((value) => {
      return {
        key: key === undefined ? null : Buffer.from(key),
        value: value === null ? null : Buffer.from(value),
        headers: NO_HEADERS,
        timestampMs,
        partition: this.partition,
      };
    });
    const { offsets, failures } = await this.cluster.ask(via, (broker) =>
      broker.write(
        this.topic,
        records,
        acks,
        idempotencyKey && { kind: 'key', key: idempotencyKey, fingerprint: '' },
      ),
    );
    return failures?.find(Boolean) ?? (offsets[0] as number);
  }

  write(...args: Parameters<SimulatedPartition['send']>) {
    return this.cluster.time.settle(this.send(...args));
  }

  /** Does not run the simulation. */
  async fetch(
    position: ReadPosition,
    { via = this.cluster.someBroker(), waitMs = 0, minBytes = 1, maxBytes = 2 ** 26 } = {},
  ) {
    const request = {
      topic: this.topic,
      partition: this.partition,
      position,
      maxBytes,
      minBytes,
      waitMs,
    };
    const result = await this.cluster.ask(via, (broker) => broker.read(request));
    const records = recordsIn(result.batches).filter(({ offset }) => offset >= result.offset);
    return { ...result, records, values: records.map(({ value }) => String(value)) };
  }

  /** The committed values, as a client reads them. */
  async read(options?: { via: number }) {
    return (await this.cluster.time.settle(this.fetch('earliest', options))).values;
  }

  /** The whole log of one replica, committed or not. */
  async bytesOn(id: number, from?: number) {
    const log = this.logOn(id);
    if (!log) throw new Error(`Broker ${id} has no log for ${this.topic}-${this.partition}.`);
    const chunks: Buffer[] = [];
    for (let offset = from ?? log.startOffset; offset < log.endOffset; ) {
      const chunk = await this.cluster.time.settle(
        log.read({ offset, endOffset: log.endOffset, maxBytes: 2 ** 26, fromFile: true }),
      );
      chunks.push(chunk);
      offset =
        chunk.length > 0 ? readBatchHeader([...splitBatches(chunk)].at(-1)).lastOffset + 1 : log.endOffset;
    }
    return Buffer.concat(chunks);
  }

  async valuesOn(id: number) {
    return recordsIn(await this.bytesOn(id)).map(({ value }) => String(value));
  }
}

export async function createPartitions(cluster: SimulatedCluster, topic: NewTopic, via = 1) {
  const created = await cluster.time.settle(cluster.ask(via, (broker) => broker.createTopic(topic)));
  return created.partitions.map(({ partition }) => new SimulatedPartition(cluster, created, partition));
}

export async function coordinatorPartition(cluster: SimulatedCluster) {
  const find = () => cluster.broker(cluster.someBroker())?.metadata.image.topics.get(COORDINATOR_TOPIC);
  await cluster.time.runUntil(find);
  return new SimulatedPartition(cluster, find(), 0);
}

/** A cluster with one partition, `orders-0`, whose replicas are brokers 1 to n and whose leader stays where it is put. */
export async function simulatePartition(options: SimulationOptions & { topic?: Partial<NewTopic> } = {}) {
  const config = { 'auto.leader.rebalance.enable': 'false', ...options.config };
  const cluster = await simulateCluster({ ...options, config });
  const topic = { name: 'orders', replicationFactor: cluster.brokerIds.length, ...options.topic };
  const [orders] = (await createPartitions(cluster, topic)) as [SimulatedPartition];
  const haveFetched = () =>
    orders
      .replicaOn(orders.state.leader)
      .leadership.describeFollowers()
      .every(({ endOffset }) => endOffset !== null);
  await cluster.time.runUntil(() => orders.isHealthy && haveFetched());
  return { cluster, orders, time: cluster.time, network: cluster.network };
}
