import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { StartupError } from '@highwater/protocol/portable';
import {
  brokersIn,
  ClusterLayout,
  checkPorts,
  ensureTopics,
  LISTENER_NAME,
  type Reservation,
  reservePorts,
  Supervisor,
} from '@highwater/supervisor';
import { awaitCoordinatorTopic } from './await-coordinator-topic.ts';
import { checkOptions } from './check-options.ts';
import type { Cluster, ClusterOptions, ServiceId } from './cluster.ts';
import { controlsOf } from './running-cluster.ts';

const START_TIMEOUT_MS = 45_000;
const SHOWN_LOG_LINES = 5;

/** A clean-up function for each running cluster, to call if the process exits before the cluster is stopped. */
const cleanUps = new Set<() => void>();
process.on('exit', () => {
  for (const cleanUp of cleanUps) cleanUp();
});

/** Starts a cluster on loopback ports, and resolves once it takes writes. */
export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  checkOptions(options);
  const { singleProcess, controllers, coordinators, topics = [], config = {}, metadataUrl } = options;
  const brokers = options.brokers ?? defaultBrokers(options);
  const settings = { ...securitySettings(options), ...config };

  const { ports, release } = await choosePorts(options.port, brokers);
  const temporary = options.dir === undefined;
  const dir = resolve(options.dir ?? mkdtempSync(join(tmpdir(), 'highwater-')));
  const layout = new ClusterLayout({
    dir,
    ports,
    controllers,
    coordinators,
    metadataUrl,
    overrides: Object.entries(settings).map(([key, value]) => `${key}=${value}`),
    // `HIGHWATER_*` variables are dropped, since the shell's may point at a real cluster.
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('HIGHWATER_'))),
  });
  const supervisor = new Supervisor(layout, { singleProcess });

  function cleanUp(): void {
    void supervisor.kill();
    if (temporary) rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
    release();
    cleanUps.delete(cleanUp);
  }
  cleanUps.add(cleanUp);
  const cluster = controlsOf(layout, supervisor, dir, async () => {
    // Data that is about to be removed is not worth a graceful stop.
    await (temporary ? supervisor.kill() : supervisor.stop());
    cleanUp();
  });

  try {
    const timeout = delay(START_TIMEOUT_MS, 'late', { ref: false });
    if ((await Promise.race([supervisor.start(), timeout])) === 'late')
      throw new StartupError(`The cluster did not start within ${START_TIMEOUT_MS} ms.`);
    await ensureTopics(
      cluster.connection,
      topics.map((topic) => (typeof topic === 'string' ? { name: topic } : topic)),
    );
    await awaitCoordinatorTopic(cluster.connection, brokers);
    return cluster;
  } catch (error) {
    const logs = layout.services.flatMap(({ name }) =>
      cluster
        .logOf(name as ServiceId)
        .slice(-SHOWN_LOG_LINES)
        .map((line) => `${name}: ${line}`),
    );
    await cluster.stop();
    // The logs go into the error, since the caller gets no cluster to read them from.
    if (error instanceof StartupError) error.message = [error.message, ...logs].join('\n');
    throw error;
  }
}

/** Leaving out a broker that the folder holds would take its partitions offline. */
function defaultBrokers({ singleProcess, dir }: ClusterOptions): number {
  return Math.max(singleProcess ? 1 : 3, dir === undefined ? 0 : brokersIn(dir));
}

async function choosePorts(first: number | undefined, count: number): Promise<Reservation> {
  if (first === undefined) return reservePorts(count);
  const ports = Array.from({ length: count }, (_, index) => first + index);
  await checkPorts(ports, 'port');
  return { ports, release() {} };
}

function securitySettings({ auth, tls }: ClusterOptions): Record<string, string> {
  const protocol = `${auth ? 'SASL_' : ''}${tls ? 'SSL' : 'PLAINTEXT'}`;
  return {
    ...((auth ?? tls) && { 'listener.security.protocol.map': `${LISTENER_NAME}:${protocol}` }),
    ...(auth && { 'admin.username': auth.username, 'admin.password': auth.password }),
    ...(tls && {
      'security.inter.broker.protocol': 'SSL',
      'ssl.certificate.location': tls.certificateFile,
      'ssl.key.location': tls.keyFile,
      'ssl.truststore.location': tls.caFile ?? tls.certificateFile,
    }),
  };
}
