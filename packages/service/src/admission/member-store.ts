import { hostname } from 'node:os';
import {
  type Change,
  type ClusterRecord,
  KEYS,
  LEASES,
  type Lease,
  type LeaseRequest,
  type MetadataStore,
  PROTOCOL_VERSION,
  type ReadRequest,
  type StorePosition,
  type StoreUpdate,
} from '@highwater/metadata';
import { StartupError } from '@highwater/protocol';
import { sleep } from '@highwater/runtime';
import type { Environment } from '../environment.ts';
import { readUntil } from './read-until.ts';

const RETRY_DELAY_MS = 100;
const ALL_LEASES = [LEASES.controller, LEASES.coordinator, LEASES.brokerPrefix];

/** The fields that every lease's stored value has. Protocol version 1 wrote only the address. */
export interface LeaseOrigin {
  readonly address: string;
  readonly protocol_version?: number;
  readonly hostname?: string;
}

/**
 * The metadata store as one service of a running cluster sees it. Services of two protocol versions cannot
 * work together, so the store belongs to one version at a time: the `format_version` in its cluster record.
 * A release raises that number only when no other version holds a lease, and older services exit on reading it.
 */
export class MemberStore implements MetadataStore {
  readonly description: string;
  readonly #environment: Environment;
  readonly #store: MetadataStore;
  readonly #leaseMs: number;
  /** Whether this process has seen the store at its own version. From then on, older services have no right to it. */
  #hasTakenOver = false;

  /** Wraps `environment.store`. */
  constructor(environment: Environment, leaseMs: number) {
    this.#environment = environment;
    this.#store = environment.store;
    this.#leaseMs = leaseMs;
    this.description = this.#store.description;
  }

  /**
   * Resolves once this protocol version may use the store, and upgrades the store if it is older. Call this before
   * the service writes anything. While services of another version run, it throws `StartupError` and changes
   * nothing.
   */
  async admit(): Promise<void> {
    await readUntil(this.#environment, ALL_LEASES, async ({ update, header, watchedMs }) => {
      const { cluster } = header;
      this.#hasTakenOver = cluster?.format_version === PROTOCOL_VERSION;
      if (this.#hasTakenOver) return true;
      const others = [...update.leases].filter(([, lease]) => versionOf(lease) !== PROTOCOL_VERSION);
      if (!cluster && others.length === 0) return true;
      // In one lease period a killed service's lease runs out, and a running one renews a lease that it lost.
      if (watchedMs <= this.#leaseMs) return false;
      if (others.length > 0) throw this.#refusal(others);
      if (cluster) await this.#upgrade(update.cursor, cluster);
      return false;
    });
  }

  /** The update never shows an older format, or a lease of another protocol version. */
  async read(request: ReadRequest): Promise<StoreUpdate> {
    for (;;) {
      const update = await this.#store.read(request);
      const cluster = clusterRecordIn(update);
      const isOlder = cluster !== undefined && cluster.format_version < PROTOCOL_VERSION;
      const leases = new Map([...update.leases].filter(([, lease]) => versionOf(lease) === PROTOCOL_VERSION));
      this.#hasTakenOver ||= cluster !== undefined && !isOlder;
      if (!this.#hasTakenOver && (isOlder || leases.size < update.leases.size)) {
        // The store was empty at the start only because another version's services had yet to register again.
        await this.#admitOrFail();
      } else if (isOlder) {
        // The store was restored from before the upgrade, or an older controller found it empty.
        await this.#upgrade(update.cursor, cluster);
      } else {
        this.#environment.transport.credential.addStoreInstance(update.cursor.instance);
        return { ...update, leases };
      }
    }
  }

  transact(expected: StorePosition, changes: readonly Change[]): Promise<boolean> {
    return this.#store.transact(expected, changes);
  }

  acquireLease(request: LeaseRequest): Promise<Lease> {
    const value = { ...JSON.parse(request.value), protocol_version: PROTOCOL_VERSION, hostname: hostname() };
    return this.#store.acquireLease({ ...request, value: JSON.stringify(value) });
  }

  releaseLease(name: string, holder: string): Promise<void> {
    return this.#store.releaseLease(name, holder);
  }

  close(): Promise<void> {
    return this.#store.close();
  }

  /** Ends the process on a refusal. A caller of `read` treats any error as an outage, and would retry for ever. */
  async #admitOrFail(): Promise<void> {
    try {
      await this.admit();
    } catch (error) {
      this.#environment.fail(error);
      throw error;
    }
  }

  /** Tries to raise the store's format version. The next read shows whether this or another service succeeded. */
  async #upgrade(position: StorePosition, cluster: ClusterRecord): Promise<void> {
    const record: ClusterRecord = { ...cluster, format_version: PROTOCOL_VERSION };
    const changes: Change[] = [[KEYS.cluster, JSON.stringify(record)]];
    if (!(await this.#store.transact(position, changes).catch(() => false))) {
      return sleep(this.#environment.clock, RETRY_DELAY_MS);
    }
    const versions = { from: cluster.format_version, to: PROTOCOL_VERSION };
    this.#environment.logger.info(versions, 'upgraded the metadata store');
  }

  #refusal(leases: readonly (readonly [name: string, lease: Lease])[]): StartupError {
    const services = leases.map(([name, lease]) => {
      const { address } = JSON.parse(lease.value) as LeaseOrigin;
      const service = name.replace(LEASES.brokerPrefix, 'broker ').replace('/', 'the ');
      return `${service} at ${address} (version ${versionOf(lease)})`;
    });
    return new StartupError(
      `This release speaks protocol version ${PROTOCOL_VERSION}, and services of another release are running on ${this.description}: ` +
        `${services.sort().join(', ')}. To change the release, stop every broker, controller and coordinator first, ` +
        'as the changelog describes. To keep it, start this service from the same release as the others.',
    );
  }
}

function versionOf({ value }: Lease): number {
  return (JSON.parse(value) as LeaseOrigin).protocol_version ?? 1;
}

function clusterRecordIn({ changes }: StoreUpdate): ClusterRecord | undefined {
  const value = changes.findLast(([key]) => key === KEYS.cluster)?.[1];
  return value ? JSON.parse(value) : undefined;
}
