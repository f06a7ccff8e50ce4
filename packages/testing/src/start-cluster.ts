import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf, StartupError } from '@highwater/protocol';
import { awaitCoordinatorTopic } from './await-coordinator-topic.ts';
import type { Cluster, ClusterOptions, ServiceId } from './cluster.ts';
import { controlsOf } from './running-cluster.ts';
import {
  ensureTopics,
  LISTENER_NAME,
  MAX_SERVICES_OF_A_KIND,
  PLANNED_KEYS,
  reservePorts,
  Supervisor,
} from './supervisor/index.ts';

const START_TIMEOUT_MS = 45_000;
const SHOWN_LOG_LINES = 5;

/** What to do for each cluster that is still up when the process exits. */
const abandoners = new Set<() => void>();
process.on('exit', () => {
  for (const abandon of abandoners) abandon();
});

/** Starts a cluster on free loopback ports, and resolves once it takes writes. */
export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  const { brokers = 3, controllers = 1, coordinators = 1, topics = [], config = {}, metadataUrl } = options;
  checkOptions({ brokers, controllers, coordinators, topics, config });

  const settings = { ...securitySettings(options), ...config };

  const { ports, release } = await reservePorts(brokers);
  const temporary = options.dir === undefined;
  const dir = resolve(options.dir ?? mkdtempSync(join(tmpdir(), 'highwater-')));
  const supervisor = new Supervisor({
    dir,
    ports,
    controllers,
    coordinators,
    metadataUrl,
    overrides: Object.entries(settings).map(([key, value]) => `${key}=${value}`),
    // The shell's settings may be those of a real cluster.
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('HIGHWATER_'))),
  });

  function abandon(): void {
    void supervisor.kill();
    if (temporary) rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
    release();
    abandoners.delete(abandon);
  }
  abandoners.add(abandon);
  const cluster = controlsOf(supervisor, dir, async () => {
    // Data that is about to be removed is not worth a graceful stop.
    await (temporary ? supervisor.kill() : supervisor.stop());
    abandon();
  });

  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>((_, reject) => {
    const error = new StartupError(`The cluster did not start within ${START_TIMEOUT_MS} ms.`);
    timer = setTimeout(reject, START_TIMEOUT_MS, error);
  });
  try {
    await Promise.race([supervisor.start(), timeout]);
    await ensureTopics(
      cluster.connection,
      topics.map((topic) => (typeof topic === 'string' ? { name: topic } : topic)),
    );
    await awaitCoordinatorTopic(cluster.connection, brokers);
    return cluster;
  } catch (error) {
    const logs = supervisor.services.flatMap(({ spec: { name } }) =>
      cluster
        .logOf(name as ServiceId)
        .slice(-SHOWN_LOG_LINES)
        .map((line) => `${name}: ${line}`),
    );
    await cluster.stop();
    // The caller gets no cluster to read the logs from.
    if (error instanceof StartupError) error.message = [messageOf(error), ...logs].join('\n');
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

function securitySettings({ auth, tls }: ClusterOptions): Record<string, string> {
  if (auth && !(auth.username && auth.password)) throw new TypeError('auth needs a username and a password.');
  if (tls && !(tls.certificateFile && tls.keyFile))
    throw new TypeError('tls needs a certificateFile and a keyFile.');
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

function checkOptions({
  topics,
  config,
  ...counts
}: Required<Omit<ClusterOptions, 'dir' | 'metadataUrl' | 'auth' | 'tls'>>): void {
  for (const [name, count] of Object.entries(counts)) {
    if (Number.isInteger(count) && count >= 1 && count <= MAX_SERVICES_OF_A_KIND) continue;
    throw new RangeError(`${name} is ${count}. Use a whole number from 1 to ${MAX_SERVICES_OF_A_KIND}.`);
  }
  if (!Array.isArray(topics)) {
    throw new TypeError("topics must be a list, such as ['audit', { name: 'orders', partitions: 3 }].");
  }
  const planned = PLANNED_KEYS.find((key) => Object.hasOwn(config, key));
  if (planned)
    throw new TypeError(`startCluster sets ${planned} itself. See the options dir and metadataUrl.`);
}
