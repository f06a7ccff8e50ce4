export interface StorePosition {
  /** An id that changes whenever the store may have lost writes: at a restart, a failover or a flush. */
  readonly instance: string;
  /** The revision is 0 in an empty store. Each transaction adds exactly one, and leases add nothing. */
  readonly revision: number;
}

export interface StoreCursor extends StorePosition {
  /** A counter that changes when a lease is released or gets a new holder. */
  readonly leaseRevision: number;
}

/** Sets one key, which is a path such as `/brokers/topics/orders`. A null value removes the key. */
export type Change = readonly [key: string, value: string | null];

export interface Lease {
  readonly holder: string;
  readonly value: string;
}

export interface ReadRequest {
  readonly after: StoreCursor | undefined;
  /** How long to wait while the store is still at `after`. */
  readonly waitMs: number;
  readonly leasePrefixes: readonly string[];
}

/** One consistent view: the changes and the leases are of the same instant. */
export interface StoreUpdate {
  readonly cursor: StoreCursor;
  /**
   * If true, `changes` is the store's whole content. That happens when `after` was missing, of another instance,
   * ahead of the store, or older than the history that the store keeps.
   */
  readonly snapshot: boolean;
  readonly changes: readonly Change[];
  /** The unexpired leases whose names start with one of the prefixes. */
  readonly leases: ReadonlyMap<string, Lease>;
}

export interface LeaseRequest extends Lease {
  readonly name: string;
  readonly ttlMs: number;
  /** A holder from whom to take the lease without waiting for it to expire. */
  readonly replaces?: string;
}

/** The store answers, but refuses writes until an operator mends it. */
export class WriteRefusedError extends Error {}

/**
 * Holds the cluster's metadata and leases, as ZooKeeper does for Kafka. While the store cannot be reached, each call
 * rejects within a few seconds, and none is queued or sent again later. A rejected transaction may still have
 * committed.
 */
export interface MetadataStore {
  /** The address without credentials, for messages. */
  readonly description: string;
  /** Returns what has changed since `request.after`. Only one read may be in progress at a time. */
  read(request: ReadRequest): Promise<StoreUpdate>;
  /**
   * Applies all the changes if the store is exactly at `expected`. If it is not, applies none and resolves to false.
   */
  transact(expected: StorePosition, changes: readonly Change[]): Promise<boolean>;
  /**
   * Takes a free lease, or renews the caller's own with a new value. Resolves to the lease as it is now, whoever
   * holds it.
   */
  acquireLease(request: LeaseRequest): Promise<Lease>;
  releaseLease(name: string, holder: string): Promise<void>;
  /** Closes this client of the store. A `read` that is waiting rejects. */
  close(): Promise<void>;
}
