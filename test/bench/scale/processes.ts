import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Cluster, type ClusterOptions, type ServiceId, startCluster } from '@highwater/testing';
import { until } from '../../support/time.ts';
import { BROKERS } from '../disk/cluster.ts';
import { withEnvironment } from '../environment.ts';

/** Of all the service's threads. */
export function cpuMs(cluster: Cluster, id: ServiceId): number {
  const tasks = `/proc/${cluster.pidOf(id)}/task`;
  const nanoseconds = readdirSync(tasks).map((task) =>
    Number.parseInt(readFileSync(`${tasks}/${task}/schedstat`, 'utf8'), 10),
  );
  return nanoseconds.reduce((sum, time) => sum + time) / 1e6;
}

/** The CPU time that each of the services spends during the work. */
export async function cpuMsDuring(cluster: Cluster, ids: ServiceId[], work: () => Promise<unknown>) {
  const before = ids.map((id) => cpuMs(cluster, id));
  await work();
  return ids.map((id, index) => cpuMs(cluster, id) - before[index]);
}

/** The most that any of the services has had resident. */
export function peakMb(cluster: Cluster, ids: ServiceId[] = BROKERS): number {
  const kib = ids.map((id) =>
    Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${cluster.pidOf(id)}/status`, 'utf8'))?.[1]),
  );
  return (Math.max(...kib) * 1024) / 1e6;
}

/** The most descriptors that a broker is seen to hold during the work. */
export async function peakDescriptors(cluster: Cluster, work: () => Promise<unknown>): Promise<number> {
  let peak = 0;
  const timer = setInterval(() => {
    for (const id of BROKERS) peak = Math.max(peak, readdirSync(`/proc/${cluster.pidOf(id)}/fd`).length);
  }, 50);
  await work().finally(() => clearInterval(timer));
  return peak;
}

/** Makes the next reads of the files go to the disk. */
export function dropFromPageCache(folder: string): void {
  for (const name of readdirSync(folder))
    execFileSync('dd', [`if=${folder}/${name}`, 'iflag=nocache', 'count=0', 'status=none']);
}

/** A cluster whose services first load a script from this folder, which reads the variables. */
function startWithScript(script: string, variables: Record<string, string>, options?: ClusterOptions) {
  const NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ''} --import=${new URL(script, import.meta.url)}`;
  return withEnvironment({ NODE_OPTIONS, ...variables }, () => startCluster(options));
}

/** A cluster whose brokers have this hard limit on descriptors, to which Node.js raises the soft one as it starts. */
export function startWithDescriptors(descriptors: number, options?: ClusterOptions): Promise<Cluster> {
  return startWithScript('limit-descriptors.js', { BENCH_DESCRIPTORS: String(descriptors) }, options);
}

export type InspectedCluster = Awaited<ReturnType<typeof startInspected>>;

/** A cluster that can tell a service's memory after a garbage collection. */
export async function startInspected(options?: ClusterOptions) {
  const file = join(tmpdir(), `highwater-memory-${randomUUID()}`);
  const cluster = await startWithScript('report-memory.js', { BENCH_MEMORY_FILE: file }, options);
  return {
    ...cluster,
    async memoryOf(id: ServiceId) {
      process.kill(cluster.pidOf(id), 'SIGUSR2');
      const { heapUsed, arrayBuffers, rss } = JSON.parse(
        await until(() => readFileSync(file, 'utf8'), 30_000),
      );
      rmSync(file);
      return { liveMb: (heapUsed + arrayBuffers) / 1e6, residentMb: rss / 1e6 };
    },
  };
}
