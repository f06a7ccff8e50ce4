import { join } from 'node:path';
import type { ConnectionOptions } from '@highwater/client';
import { Access, LISTENER_NAME } from './access.ts';
import { HOST } from './ports.ts';
import { SERVICE_KINDS, type ServiceKind, ServiceProcess } from './service-process.ts';

export interface ClusterPlan {
  /** An absolute path. */
  readonly dir: string;
  /** One for each broker. */
  readonly ports: readonly number[];
  readonly controllers: number;
  readonly coordinators: number;
  /** Without it, the embedded store under `dir`. */
  readonly metadataUrl: string | undefined;
  /** As `key=value`, for every service. */
  readonly overrides: readonly string[];
  readonly env: NodeJS.ProcessEnv;
}

export interface LocalBroker {
  readonly id: number;
  readonly address: string;
  readonly logDir: string;
}

/** The keys that the plan decides. One value for all the services would break the cluster. */
export const PLANNED_KEYS = [
  'broker.id',
  'node.id',
  'log.dir',
  'log.dirs',
  'listeners',
  'advertised.listeners',
  'metadata.url',
];

/** More processes than this on one machine is a slip of the finger. */
export const MAX_SERVICES_OF_A_KIND = 32;

const DEFAULT_REPLICATION_FACTOR = 3;

/** The processes of a cluster on this machine. */
export class Supervisor {
  readonly brokers: readonly LocalBroker[];
  readonly services: readonly ServiceProcess[];
  readonly access: Access;

  constructor({
    dir,
    ports,
    controllers,
    coordinators,
    metadataUrl,
    overrides,
    env: inherited,
  }: ClusterPlan) {
    this.brokers = ports.map((port, index) => ({
      id: index + 1,
      address: `${HOST}:${port}`,
      logDir: join(dir, `broker-${index + 1}`),
    }));
    const env = {
      HIGHWATER_DEFAULT_REPLICATION_FACTOR: String(Math.min(DEFAULT_REPLICATION_FACTOR, ports.length)),
      ...inherited,
      // Not arguments, because these may hold passwords and `ps` shows arguments to everyone.
      HIGHWATER_SUPERVISOR_OVERRIDES: JSON.stringify(overrides),
      HIGHWATER_METADATA_URL: metadataUrl ?? `file:${join(dir, 'metadata')}`,
    };
    this.access = new Access(overrides, env);
    const service = (kind: ServiceKind, id: number, own: string[] = []) =>
      new ServiceProcess({ kind, name: `${kind}-${id}`, overrides: own, env });

    this.services = [
      ...this.brokers.map(({ id, address, logDir }) =>
        service('broker', id, [
          `broker.id=${id}`,
          `log.dirs=${logDir}`,
          `listeners=${LISTENER_NAME}://${address}`,
          `advertised.listeners=${LISTENER_NAME}://${address}`,
        ]),
      ),
      ...Array.from({ length: controllers }, (_, index) => service('controller', index + 1)),
      ...Array.from({ length: coordinators }, (_, index) => service('coordinator', index + 1)),
    ];
  }

  get bootstrap(): string {
    return this.brokers.map(({ address }) => address).join(',');
  }

  /** As the super user, if the brokers want a login. */
  get connection(): ConnectionOptions {
    return this.access.connectionTo(this.bootstrap);
  }

  /**
   * Starts the services together, except that brokers after `firstBrokers` wait until the others serve.
   * Rejects with the first that fails, and leaves the rest to `stop`.
   */
  async start({ firstBrokers = this.brokers.length } = {}): Promise<void> {
    const later = this.services.slice(firstBrokers, this.brokers.length);
    const first = this.services.filter((service) => !later.includes(service));
    for (const services of [first, later]) await Promise.all(services.map((service) => service.start()));
  }

  async stop(): Promise<void> {
    for (const kind of SERVICE_KINDS) {
      const services = this.services.filter(({ spec }) => spec.kind === kind);
      await Promise.all(services.map((service) => service.kill('SIGTERM')));
    }
  }

  /** Every signal is sent before this returns, so it also serves a process that is exiting. */
  async kill(): Promise<void> {
    await Promise.all(this.services.map((service) => service.kill('SIGKILL')));
  }
}
