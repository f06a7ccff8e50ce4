// The replies of the public HTTP API, shared by the broker that sends them and the clients that read them.

export interface BrokerDescription {
  id: number;
  host: string;
  port: number;
  rack: string | null;
  live: boolean;
}

export interface ClusterDescription {
  clusterId: string;
  brokers: BrokerDescription[];
  /** The active controller, or null while there is none. */
  controller: { id: string; epoch: number } | null;
  coordinator: { id: string } | null;
}

export interface TopicSummary {
  name: string;
  id: string;
  partitionCount: number;
  replicationFactor: number;
}

export interface ReplicaDescription {
  broker: number;
  /** Null when the leader has not heard from it. */
  endOffset: number | null;
  inSync: boolean;
  /** Why it is out of sync. */
  reason?: string;
}

export interface PartitionDescription {
  partition: number;
  leader: number | null;
  leaderEpoch: number;
  replicas: number[];
  isr: number[];
  /** Out of the ISR, yet sure to hold every committed record. */
  eligible: number[];
  minInsyncReplicas: number;
  /** The offsets are null while no leader answers. */
  startOffset: number | null;
  highWatermark: number | null;
  endOffset: number | null;
  replicaStates: ReplicaDescription[];
  /** With no leader: the brokers that it waits for, and why. */
  offline?: { waitingFor: number[]; reason: string };
  /** The last leader epoch that began on a replica which may have lacked committed records. */
  uncleanLeaderEpoch?: number;
}

export interface TopicDescription {
  name: string;
  id: string;
  /** The settings that this topic overrides. */
  config: Record<string, string>;
  partitions: PartitionDescription[];
}
