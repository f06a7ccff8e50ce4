import type { NewTopic } from '@highwater/broker';
import type { MoveOptions } from '@highwater/protocol';
import { type SimulationOptions, simulateCluster } from './cluster.ts';
import { coordinatorPartition, SimulatedPartition } from './partition.ts';
import { STORE } from './world/network.ts';

/** A cluster whose topic `orders` is on the given brokers, with ways to move its partitions. */
export async function simulateMoves(
  assignments: number[][],
  options: SimulationOptions & { topic?: Partial<NewTopic> } = {},
) {
  const config = { 'auto.leader.rebalance.enable': 'false', ...options.config };
  const cluster = await simulateCluster({ brokers: 4, ...options, config });
  const { time, network } = cluster;
  const topic = { name: 'orders', partitions: assignments.length, replicationFactor: assignments[0].length };
  const { id } = await cluster.call(({ admin }) =>
    admin.createWith({ ...topic, assignments, ...options.topic }),
  );
  const partitions = assignments.map(
    (_, index) => new SimulatedPartition(cluster, { name: 'orders', id }, index),
  );
  const coordinator = await coordinatorPartition(cluster);
  const settled = (limitMs?: number) =>
    time.runUntil(() => [...partitions, coordinator].every(({ isHealthy }) => isHealthy), limitMs);
  await settled();
  return {
    cluster,
    time,
    network,
    partitions,
    orders: partitions[0],
    coordinator,
    settled,
    /** Moves the first partitions, one for each list of replicas. */
    move: (targets: number[][], moveOptions?: MoveOptions, via?: number) =>
      cluster.call(
        ({ moves }) =>
          moves.reassign(
            targets.map((replicas, partition) => ({ topic: 'orders', partition, replicas })),
            moveOptions,
          ),
        via,
      ),
    listMoves: () => cluster.call(({ moves }) => moves.list()),
    /** These brokers read nothing from the store, until the result is called. They keep their leases. */
    deafen: (...ids: number[]) =>
      network.impose(
        'hold',
        ({ from, to, route }) =>
          from === STORE && route === 'read' && ids.some((broker) => to === `broker-${broker}`),
      ),
  };
}

/** In batches of about a kilobyte. */
export async function fill(partition: SimulatedPartition, kilobytes: number) {
  for (let count = 0; count < kilobytes; count++) await partition.write('x'.repeat(930));
}
