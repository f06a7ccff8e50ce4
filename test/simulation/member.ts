import type { PollRequest } from '@highwater/broker';
import type { PartitionOffset } from '@highwater/protocol';
import { type SimulatedCluster, type SimulationOptions, simulateCluster } from './cluster.ts';
import { coordinatorPartition, createPartitions, recordsIn } from './partition.ts';

const DEFAULTS = {
  topics: ['orders'],
  from: 'earliest',
  strategy: 'sticky',
  autoCommit: true,
  maxRecords: 500,
  maxBytes: 2 ** 20,
  minBytes: 1,
  waitMs: 0,
  sessionTimeoutMs: 45_000,
  maxPollIntervalMs: 300_000,
  seek: [],
  paused: [],
  clientId: 'test',
  host: 'test',
} as const;

export type PollOptions = Partial<PollRequest> & { via?: number; signal?: AbortSignal };

/** A member of a group, which holds its cursor as an HTTP client does. */
export class SimulatedMember {
  cursor: string | undefined;
  readonly cluster: SimulatedCluster;
  readonly ref: { group: string; member: string };
  readonly #options: PollOptions;

  constructor(cluster: SimulatedCluster, member: string, options: PollOptions = {}) {
    this.cluster = cluster;
    this.ref = { group: options.group ?? 'workers', member };
    this.#options = options;
  }

  /** Does not run the simulation. */
  async send(options: PollOptions = {}) {
    const request = { ...DEFAULTS, ...this.ref, cursor: this.cursor, ...this.#options, ...options };
    const result = await this.cluster.ask(request.via ?? this.cluster.someBroker(), ({ consumers }) =>
      consumers.poll(request, request.signal),
    );
    const records: { partition: number; offset: number; value: string }[] = [];
    const recordCounts: number[] = [];
    const nextOffsets = result.pages.map(({ partition, offset: start, batches }) => {
      const taken = recordsIn(batches)
        .filter(({ offset }) => offset >= start)
        .slice(0, request.maxRecords - records.length);
      records.push(...taken.map(({ offset, value }) => ({ partition, offset, value: String(value) })));
      recordCounts.push(taken.length);
      return (taken.at(-1)?.offset ?? start - 1) + 1;
    });
    this.cursor = result.cursorAfter(nextOffsets, recordCounts);
    const values = records.map(({ value }) => value);
    return {
      ...result,
      records,
      values,
      partitions: result.assignment.map(({ partition }) => partition).sort((a, b) => a - b),
    };
  }

  poll(options?: PollOptions) {
    return this.cluster.time.settle(this.send(options));
  }

  commit(offsets?: PartitionOffset[]) {
    return this.cluster.call(({ consumers }) => consumers.commit(this.ref, this.cursor as string, offsets));
  }

  leave() {
    return this.cluster.call(({ consumers }) => consumers.leave(this.ref, this.cursor, true));
  }
}

/** A cluster with two coordinators and the topic `orders`. */
export async function simulateGroup({
  partitions: count = 1,
  topic = {},
  ...options
}: SimulationOptions & { partitions?: number; topic?: object } = {}) {
  const cluster = await simulateCluster({ coordinators: 2, ...options });
  const partitions = await createPartitions(cluster, { name: 'orders', partitions: count, ...topic });
  const state = await coordinatorPartition(cluster);
  await cluster.time.runUntil(
    () =>
      state.state.replicas.length === 3 && [state, ...partitions].every((partition) => partition.isHealthy),
  );
  const member = (name: string, settings?: PollOptions) => new SimulatedMember(cluster, name, settings);
  const describe = (group = 'workers') => cluster.call(({ consumers }) => consumers.describeGroup(group));
  const committed = async (group?: string) => (await describe(group)).offsets.map(({ offset }) => offset);
  return {
    cluster,
    time: cluster.time,
    network: cluster.network,
    partitions,
    orders: partitions[0],
    state,
    member,
    describe,
    committed,
  };
}
