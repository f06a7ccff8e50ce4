import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ConnectionOptions } from '@highwater/client';
import { ClusterAccess, LISTENER_NAME } from './cluster-access.ts';
import { HOST } from './ports.ts';

/** What `highwater start` or `startCluster` asks for. */
export interface ClusterPlan {
  /** The absolute path of the folder for the cluster's data. */
  readonly dir: string;
  /** The public port of each broker. */
  readonly ports: readonly number[];
  /** A cluster has one controller and one coordinator by default. */
  readonly controllers?: number | undefined;
  readonly coordinators?: number | undefined;
  /** Undefined selects the embedded store under `dir`. */
  readonly metadataUrl: string | undefined;
  /** Settings for every service, as `key=value`. */
  readonly overrides: readonly string[];
  readonly env: NodeJS.ProcessEnv;
}

/**
 * The kinds of service, in the order in which they stop. A broker needs a controller to hand its leaderships over.
 */
export const SERVICE_KINDS = ['coordinator', 'broker', 'controller'] as const;
export type ServiceKind = (typeof SERVICE_KINDS)[number];

export interface PlannedService {
  readonly kind: ServiceKind;
  /** A name such as `broker-1`. */
  readonly name: string;
  /** The settings of this service alone, as `key=value`. */
  readonly overrides: readonly string[];
}

export interface LocalBroker {
  readonly id: number;
  readonly address: string;
  readonly logDir: string;
}

/**
 * The settings that the layout chooses itself. Users may not override them for all services, which would break the
 * cluster.
 */
export const PLANNED_KEYS = [
  'broker.id',
  'node.id',
  'log.dir',
  'log.dirs',
  'listeners',
  'advertised.listeners',
  'metadata.url',
];

/** A larger count on one machine is probably a typing error. */
export const MAX_SERVICES_OF_A_KIND = 32;

const DEFAULT_REPLICATION_FACTOR = 3;

/** The names, addresses, folders and settings of a local cluster's services, whichever processes run them. */
export class ClusterLayout {
  readonly brokers: readonly LocalBroker[];
  /** The brokers come first, in order of id. */
  readonly services: readonly PlannedService[];
  /** The environment variables of every service. */
  readonly env: NodeJS.ProcessEnv;
  readonly access: ClusterAccess;

  constructor({ dir, ports, controllers = 1, coordinators = 1, metadataUrl, overrides, env }: ClusterPlan) {
    this.brokers = ports.map((port, index) => ({
      id: index + 1,
      address: `${HOST}:${port}`,
      logDir: join(dir, `broker-${index + 1}`),
    }));
    this.env = {
      HIGHWATER_DEFAULT_REPLICATION_FACTOR: String(Math.min(DEFAULT_REPLICATION_FACTOR, ports.length)),
      ...env,
      // Overrides travel in a variable, because they may hold passwords and `ps` shows arguments to everyone.
      HIGHWATER_SUPERVISOR_OVERRIDES: JSON.stringify(overrides),
      HIGHWATER_METADATA_URL: metadataUrl ?? `file:${join(dir, 'metadata')}`,
    };
    this.access = new ClusterAccess(overrides, this.env);
    const service = (kind: ServiceKind, id: number, own: string[] = []): PlannedService => ({
      kind,
      name: `${kind}-${id}`,
      overrides: own,
    });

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

  /** A client's options, with the super user's login if the brokers require one. */
  get connection(): ConnectionOptions {
    return this.access.connectionTo(this.bootstrap);
  }
}

/**
 * Splits the services into groups that start in order. Brokers after the first `firstBrokers` wait until the rest
 * serve.
 */
export function startingOrder<Service extends { readonly kind: string }>(
  services: readonly Service[],
  firstBrokers: number = services.length,
): Service[][] {
  const later = services.filter(({ kind }) => kind === 'broker').slice(firstBrokers);
  return [services.filter((service) => !later.includes(service)), later];
}

/** How many brokers have run from this directory before. */
export function brokersIn(dir: string): number {
  const ids = Array.from({ length: MAX_SERVICES_OF_A_KIND }, (_, index) => index + 1);
  return ids.findLast((id) => existsSync(join(dir, `broker-${id}`, 'meta.properties'))) ?? 0;
}
