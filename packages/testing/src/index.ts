export type { Cluster, ClusterOptions, KillSignal, ServiceId } from './cluster.ts';
export { type Reservation, reservePorts } from './reserve-ports.ts';
export { startCluster } from './start-cluster.ts';
