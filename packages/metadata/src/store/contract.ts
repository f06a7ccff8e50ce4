export interface StorePosition {
  /** Changes whenever the store may have forgotten something: a restart, a failover or a flush. */
  readonly instance: string;
  /** 0 in an empty store. Each transaction adds exactly one; leases add nothing. */
  readonly revision: number;
}

export interface StoreCursor extends StorePosition {
  /** Changes when a lease is released or gets a new holder. */
  readonly leaseRevision: number;
}

/** Keys are paths such as `/brokers/topics/orders`. Null removes the key. */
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
   * The changes are the store's whole content, because `after` was missing, of another instance,
   * ahead of the store, or older than the history that it keeps.
   */
  readonly snapshot: boolean;
  readonly changes: readonly Change[];
  /** The unexpired leases whose names start with one of the prefixes. */
  readonly leases: ReadonlyMap<string, Lease>;
}

export interface LeaseRequest extends Lease {
  readonly name: string;
  readonly ttlMs: number;
  /** Takes the lease from this holder without waiting for it to expire. */
  readonly replaces?: string;
}

/** The store answers, and turns writes down until an operator mends it. */
export class WriteRefusedError extends Error {}

/**
 * ZooKeeper's role. While the store cannot be reached, each call rejects within a few seconds, and
 * none is queued or sent again later. A rejected transaction may still have happened.
 */
export interface MetadataStore {
  /** The address without credentials, for messages. */
  readonly description: string;
  /** One call at a time. */
  read(request: ReadRequest): Promise<StoreUpdate>;
  /** Applies all the changes if the store is exactly at `expected`; else none, and resolves to false. */
  transact(expected: StorePosition, changes: readonly Change[]): Promise<boolean>;
  /** Takes a free lease, or renews one's own with a new value. Resolves to whoever holds it now. */
  acquireLease(claim: LeaseRequest): Promise<Lease>;
  releaseLease(name: string, holder: string): Promise<void>;
  /** Also ends a waiting `read`, which rejects. */
  close(): Promise<void>;
}
