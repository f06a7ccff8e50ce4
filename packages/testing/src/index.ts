export type { Cluster, ClusterOptions, KillSignal, ServiceId } from './cluster.ts';
export { startCluster } from './start-cluster.ts';
