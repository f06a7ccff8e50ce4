import { parseStampedKey } from '../../cluster/keys.ts';
import type {
  Change,
  Lease,
  LeaseRequest,
  ReadRequest,
  StoreCursor,
  StorePosition,
  StoreUpdate,
} from '../contract.ts';
import { checkKeys, HISTORY_BYTES, HISTORY_TRANSACTIONS } from '../limits.ts';

/** The part of `Map` that LMDB can also offer. */
export interface Table<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): void;
  delete(key: Key): void;
  entries(): Iterable<readonly [Key, Value]>;
}

interface Head extends StoreCursor {
  /** The history holds the transactions after this revision. */
  readonly historyStart: number;
  readonly historyBytes: number;
  /** The device of the file system that held the file when it was last opened. */
  readonly device?: string;
}

interface StoredLease extends Lease {
  readonly renewedMs: number;
  readonly ttlMs: number;
}

export interface Tables {
  readonly head: Table<'head', Head>;
  readonly values: Table<string, string>;
  /** Each transaction's changes as JSON, by the revision that it made. */
  readonly history: Table<number, string>;
  readonly leases: Table<string, StoredLease>;
}

const EMPTY_HEAD: Head = { instance: '', revision: 0, leaseRevision: 0, historyStart: 0, historyBytes: 0 };

/**
 * Implements transactions, history and leases for the embedded and in-memory stores. The caller makes each call
 * atomic.
 */
export class TableStore {
  readonly #tables: Tables;
  readonly #nowMs: () => number;

  constructor(tables: Tables, nowMs: () => number) {
    this.#tables = tables;
    this.#nowMs = nowMs;
  }

  get cursor(): StoreCursor {
    const { instance, revision, leaseRevision } = this.#head;
    return { instance, revision, leaseRevision };
  }

  get #head(): Head {
    return this.#tables.head.get('head') ?? EMPTY_HEAD;
  }

  becomeInstance(instance: string): void {
    this.#tables.head.set('head', { ...this.#head, instance });
  }

  /**
   * Makes the store a new instance if its file is a copy, because a copy may lack what the original went on to store.
   * A copy has another inode or, if it is a file system's snapshot, another device.
   *
   * The copy's leases are dropped, since their holders follow the original. So are the log directories' epochs, which
   * may be from a later moment than the directories that were copied with the file.
   */
  bindToFile({ device, inode }: { device: string; inode: string }, newId: string): void {
    const { head, leases, values } = this.#tables;
    if (!this.#head.instance.endsWith(`:${inode}`) || (this.#head.device ?? device) !== device) {
      this.becomeInstance(`${newId}:${inode}`);
      for (const [name] of [...leases.entries()]) leases.delete(name);
      for (const [key] of [...values.entries()])
        if (parseStampedKey(key)?.kind === 'directory') values.delete(key);
    }
    if (this.#head.device !== device) head.set('head', { ...this.#head, device });
  }

  readNow({ after, leasePrefixes }: ReadRequest): StoreUpdate {
    const { instance, revision, historyStart } = this.#head;
    const leases = new Map<string, Lease>();
    for (const [name, lease] of this.#tables.leases.entries()) {
      if (this.#isLive(lease) && leasePrefixes.some((prefix) => name.startsWith(prefix))) {
        leases.set(name, { holder: lease.holder, value: lease.value });
      }
    }
    if (after?.instance !== instance || after.revision > revision || after.revision < historyStart) {
      return { cursor: this.cursor, snapshot: true, changes: [...this.#tables.values.entries()], leases };
    }
    const changes = Array.from(
      { length: revision - after.revision },
      (_, index) => after.revision + index + 1,
    ).flatMap((made) => JSON.parse(this.#tables.history.get(made) as string) as Change[]);
    return { cursor: this.cursor, snapshot: false, changes, leases };
  }

  transact(expected: StorePosition, changes: readonly Change[]): boolean {
    checkKeys(changes);
    const { values, history } = this.#tables;
    const head = this.#head;
    if (head.instance !== expected.instance || head.revision !== expected.revision) return false;
    for (const [key, value] of changes) {
      if (value === null) values.delete(key);
      else values.set(key, value);
    }
    const revision = head.revision + 1;
    const json = JSON.stringify(changes);
    history.set(revision, json);
    let { historyStart, historyBytes } = head;
    historyBytes += Buffer.byteLength(json);
    while (revision - historyStart > HISTORY_TRANSACTIONS || historyBytes > HISTORY_BYTES) {
      historyBytes -= Buffer.byteLength(history.get(++historyStart) as string);
      history.delete(historyStart);
    }
    this.#tables.head.set('head', { ...head, revision, historyStart, historyBytes });
    return true;
  }

  acquireLease({ name, holder, value, ttlMs, replaces }: LeaseRequest): Lease {
    const current = this.#liveLease(name);
    if (current && current.holder !== holder && current.holder !== replaces) {
      return { holder: current.holder, value: current.value };
    }
    this.#tables.leases.set(name, { holder, value, ttlMs, renewedMs: this.#nowMs() });
    if (current?.holder !== holder) this.#noteLeaseChange();
    return { holder, value };
  }

  releaseLease(name: string, holder: string): void {
    if (this.#liveLease(name)?.holder !== holder) return;
    this.#tables.leases.delete(name);
    this.#noteLeaseChange();
  }

  /** Returns the lease if it has not expired, and deletes every lease that has. */
  #liveLease(name: string): StoredLease | undefined {
    const { leases } = this.#tables;
    for (const [other, lease] of [...leases.entries()]) {
      if (!this.#isLive(lease)) leases.delete(other);
    }
    return leases.get(name);
  }

  #isLive({ renewedMs, ttlMs }: StoredLease): boolean {
    // A renewal in the future dates from before a reboot, which started the clock again.
    const ageMs = this.#nowMs() - renewedMs;
    return ageMs >= 0 && ageMs < ttlMs;
  }

  #noteLeaseChange(): void {
    const head = this.#head;
    this.#tables.head.set('head', { ...head, leaseRevision: head.leaseRevision + 1 });
  }
}
