import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster } from '@highwater/testing';
import { startKafka } from '../../interop/peers/kafka-cluster.ts';
import { KAFKA_JVM } from './client.ts';

export const BROKERS = [1, 2, 3];
export const SIDE_NAMES = ['highwater', 'kafka'] as const;
export type SideName = (typeof SIDE_NAMES)[number];

/** A cluster of three brokers. */
export interface Side extends AsyncDisposable {
  name: SideName;
  bootstrap: string;
  /** Every server process, controllers and coordinators included. */
  pids(): number[];
  pidOf(brokerId: number): number | undefined;
  logDirOf(brokerId: number): string;
  restart(brokerId: number): Promise<void>;
  /** The topic settings that make replicas sync before they acknowledge, or not. */
  syncSettings(syncs: boolean): string[];
  /** The broker whose process is also the active controller, if there is one. */
  controllerBroker(): number | undefined;
}

/** Whether each side syncs. At its defaults Highwater does and Kafka does not. */
export const SETTINGS = {
  'neither syncing': { highwater: false, kafka: false },
  'both syncing': { highwater: true, kafka: true },
  'each at its defaults': { highwater: true, kafka: false },
};

async function highwater(): Promise<Side> {
  const cluster = await startCluster({ brokers: BROKERS.length });
  return {
    ...cluster,
    name: 'highwater',
    pids: () => [...BROKERS, 'controller-1' as const, 'coordinator-1' as const].map(cluster.pidOf),
    syncSettings: (syncs) => (syncs ? [] : ['flush.before.ack=false']),
    controllerBroker: () => undefined,
  };
}

async function kafka(): Promise<Side> {
  const cluster = await startKafka({
    brokers: BROKERS.length,
    // The heap of kafka-server-start.sh. The last flag keeps the JIT's threads, whose CPU time is read.
    jvm: ['-Xms1G', '-Xmx1G', ...KAFKA_JVM, '-XX:-UseDynamicNumberOfCompilerThreads'],
    // A deleted topic would otherwise stay for a minute, and be written to disk during later runs.
    config: { 'log.segment.delete.delay.ms': 250, 'log.initial.task.delay.ms': 1000 },
  });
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
