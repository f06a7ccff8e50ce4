export type { Cluster, ClusterOptions, ClusterTls, KillSignal, ServiceId } from './cluster.ts';
export { startCluster } from './start-cluster.ts';
