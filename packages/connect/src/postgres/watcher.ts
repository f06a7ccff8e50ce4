import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { type Config, refuse } from './config.ts';
import { inspect, type Table } from './inspect.ts';
import { publicationFault, releaseBlockedTables } from './publication.ts';
import { Session, sqlStateOf } from './session.ts';
import { checkFingerprints } from './versions.ts';

const TICK_MS = 250;
const CATALOG_INTERVAL_MS = 1_000;
/** With many tables, reads of the catalog are spaced out so that they take no more than this share of the time. */
const MAX_CATALOG_SHARE = 0.05;
/** A smart shutdown waits for ordinary sessions to end, so each is replaced after this long. */
const SESSION_LIFE_MS = 10_000;
/** An open snapshot keeps VACUUM from removing dead rows, so one that makes no progress for this long is given up. */
const MAX_STALL_MS = 30_000;
const CANNOT_CONNECT_NOW = '57P03';

const WAITS_FOR_CLIENT = "SELECT FROM pg_stat_activity WHERE pid = $1 AND wait_event_type = 'Client'";
const BLOCKED_BY = `SELECT relation::regclass::text AS name
  FROM pg_locks waiter JOIN pg_locks holder USING (locktype, database, relation)
  WHERE locktype = 'relation' AND NOT waiter.granted AND waiter.mode = 'AccessExclusiveLock'
    AND holder.granted AND holder.pid = $1`;

/**
 * Watches the database on a connection of its own, even while the source waits for the brokers. It aborts `signal`,
 * which cuts every connection of the source, in three cases:
 * - A table can no longer be captured.
 * - A snapshot blocks DDL, or has stalled.
 * - The server is shutting down, and would wait for its replication clients.
 */
export class Watcher {
  readonly #config: Config;
  readonly #fingerprints: readonly string[];
  readonly #ended = new AbortController();
  #session: Session | undefined;
  #renewAtMs = 0;
  #catalogDueMs = 0;
  /** Queries run one at a time, so that an earlier read of the catalog never replaces a later one. */
  readonly #queue = pLimit(1);
  #snapshot: { pid: number; progressMs: number } | undefined;
  /** The tables as of the last read of the catalog. */
  tables: readonly Table[] = [];

  constructor(config: Config, fingerprints: readonly string[], signal: AbortSignal) {
    this.#config = config;
    this.#fingerprints = fingerprints;
    signal.throwIfAborted();
    signal.addEventListener('abort', () => this.#ended.abort(signal.reason), { signal: this.signal });
    this.#watch().catch((error) => this.#ended.abort(error));
  }

  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  /** Reads the tables from the catalog, and throws if one can no longer be captured. */
  readCatalog(): Promise<readonly Table[]> {
    return this.#withSession(async (session) => {
      const beganMs = performance.now();
      const { tables, faults } = await inspect(session, this.#config);
      if (tables.some(({ membership }) => membership?.blocksWrites))
        await releaseBlockedTables(session, this.#config);
      refuse(faults);
      checkFingerprints(tables, this.#fingerprints);
      refuse(tables.map((table) => publicationFault(table, this.#config)));
      this.#catalogDueMs =
        beganMs + Math.max(CATALOG_INTERVAL_MS, (performance.now() - beganMs) / MAX_CATALOG_SHARE);
      this.tables = tables;
      return tables;
    });
  }

  /** Watches the backend that holds a snapshot, until the result is disposed of. */
  watchSnapshot(pid: number): Disposable {
    this.#snapshot = { pid, progressMs: performance.now() };
    return {
      [Symbol.dispose]: () => {
        this.#snapshot = undefined;
      },
    };
  }

  noteProgress(): void {
    if (this.#snapshot) this.#snapshot.progressMs = performance.now();
  }

  [Symbol.dispose](): void {
    this.#ended.abort();
  }

  async #watch(): Promise<void> {
    for (;;) {
      await sleep(TICK_MS, undefined, { signal: this.signal });
      this.#session?.throwIfFailed();
      if (this.#snapshot) await this.#checkSnapshot(this.#snapshot);
      if (performance.now() >= this.#catalogDueMs) await this.readCatalog();
    }
  }

  async #checkSnapshot({ pid, progressMs }: { pid: number; progressMs: number }): Promise<void> {
    const isStalled = performance.now() - progressMs > MAX_STALL_MS;
    if (isStalled && (await this.#withSession((session) => session.hasRows(WAITS_FOR_CLIENT, [pid]))))
      throw new Error(`The snapshot was given up, since it got no further for ${MAX_STALL_MS / 1000} s.`);
    // Every other query of the table would queue behind the statement that waits.
    const [blocked] = await this.#withSession((session) =>
      session.query<{ name: string }>(BLOCKED_BY, [pid]),
    );
    if (blocked) throw new Error(`The snapshot gave way to a statement that needs to lock ${blocked.name}.`);
  }

  #withSession<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.#queue(async () => work(await this.#connect()));
  }

  async #connect(): Promise<Session> {
    const old = this.#session;
    if (old && performance.now() < this.#renewAtMs) return old;
    this.#renewAtMs = performance.now() + SESSION_LIFE_MS;
    try {
      this.#session = await Session.open(this.#config.url, this.signal);
      old?.close();
      return this.#session;
    } catch (error) {
      // A server that is merely out of connections is no reason to give up a long snapshot.
      if (!old || sqlStateOf(error) === CANNOT_CONNECT_NOW) throw error;
      return old;
    }
  }
}
