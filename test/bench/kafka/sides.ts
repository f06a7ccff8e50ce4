import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startKafka } from '../../interop/peers/kafka-cluster.ts';
import { BROKERS, onDiskModel, startModelledCluster } from '../disk/cluster.ts';
import type { DiskModel, DiskName } from '../disk/model.ts';
import { KAFKA_JVM } from './client.ts';

export const SIDE_NAMES = ['highwater', 'kafka'] as const;
export type SideName = (typeof SIDE_NAMES)[number];

/** A cluster of three brokers. */
export interface Side extends AsyncDisposable {
  name: SideName;
  bootstrap: string;
  /** Every server process, controllers and coordinators included. */
  pids(): number[];
  pidOf(brokerId: number): number | undefined;
  logDirs: string[];
  diskModel: DiskModel;
  restart(brokerId: number): Promise<void>;
  /** The topic settings that make replicas sync before they acknowledge, or not. */
  syncSettings(syncs: boolean): string[];
  /** The broker whose process is also the active controller, if there is one. */
  controllerBroker(): number | undefined;
}

export interface Setting {
  title: string;
  syncs: Record<SideName, boolean>;
  disk: DiskName;
  partitions: number;
  /** Settings of Kafka's producer beside acks=all. */
  producer: string[];
}

/** At its defaults Highwater syncs and Kafka does not. */
export const DEFAULTS: Setting = {
  title: 'each at its defaults',
  syncs: { highwater: true, kafka: false },
  disk: 'own',
  partitions: 6,
  producer: [],
};
export const UNSYNCED: Setting = {
  ...DEFAULTS,
  title: 'neither syncing',
  syncs: { highwater: false, kafka: false },
};
export const SYNCED: Setting = {
  ...DEFAULTS,
  title: 'both syncing',
  syncs: { highwater: true, kafka: true },
};
export const CLOUD: Setting = {
  ...DEFAULTS,
  title: 'cloud, round-robin over 96 partitions',
  disk: 'cloud',
  partitions: 96,
  producer: ['partitioner.class=org.apache.kafka.clients.producer.RoundRobinPartitioner'],
};
export const LARGE_BATCHES: Setting = {
  ...DEFAULTS,
  title: 'full batches of 1 MB',
  producer: ['batch.size=1000000', 'linger.ms=1000'],
};

async function highwater(): Promise<Side> {
  return {
    ...(await startModelledCluster()),
    name: 'highwater',
    syncSettings: (syncs) => (syncs ? [] : ['flush.before.ack=false']),
    controllerBroker: () => undefined,
  };
}

async function kafka(): Promise<Side> {
  const cluster = await onDiskModel(() =>
    startKafka({
      brokers: BROKERS.length,
      // The heap of kafka-server-start.sh. The last flag keeps the JIT's threads, whose CPU time is read.
      jvm: ['-Xms1G', '-Xmx1G', ...KAFKA_JVM, '-XX:-UseDynamicNumberOfCompilerThreads'],
      // A deleted topic would otherwise stay for a minute, and be written to disk during later runs.
      config: { 'log.segment.delete.delay.ms': 250, 'log.initial.task.delay.ms': 1000 },
    }),
  );
  const quorumState = join(cluster.logDirOf(1), '__cluster_metadata-0', 'quorum-state');
  return {
    ...cluster,
    name: 'kafka',
    pids: () => BROKERS.map(cluster.pidOf),
    syncSettings: (syncs) => (syncs ? ['flush.messages=1'] : []),
    controllerBroker: () => JSON.parse(readFileSync(quorumState, 'utf8')).leaderId,
  };
}

export const startSide = (name: SideName) => ({ highwater, kafka })[name]();
