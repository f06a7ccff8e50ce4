import { startCluster } from '@highwater/testing';
import { withEnvironment } from '../environment.ts';
import { createDiskModel } from './model.ts';

export const BROKERS = [1, 2, 3];

interface Startable extends AsyncDisposable {
  logDirOf(brokerId: number): string;
}

/** Starts three brokers, and whatever else their cluster has, on a disk model of their own. */
export async function onDiskModel<Cluster extends Startable>(start: () => Promise<Cluster>) {
  const diskModel = await createDiskModel(BROKERS);
  const cluster = await withEnvironment(diskModel.env, start);
  return {
    ...cluster,
    diskModel,
    logDirs: BROKERS.map(cluster.logDirOf),
    async [Symbol.asyncDispose]() {
      await cluster[Symbol.asyncDispose]();
      diskModel[Symbol.dispose]();
    },
  };
}

export type ModelledCluster = Awaited<ReturnType<typeof startModelledCluster>>;

export async function startModelledCluster() {
  const cluster = await onDiskModel(() => startCluster({ brokers: BROKERS.length }));
  return {
    ...cluster,
    pids: () => [...BROKERS, 'controller-1' as const, 'coordinator-1' as const].map(cluster.pidOf),
  };
}
