import { setTimeout as sleep } from 'node:timers/promises';
import { inspect, type Table } from './inspect.ts';
import { type Plan, refuse } from './plan.ts';
import { publicationFault, releaseBlockedTables } from './publication.ts';
import { Session, sqlStateOf } from './session.ts';
import { checkFingerprints } from './versions.ts';

const TICK_MS = 250;
const SURVEY_INTERVAL_MS = 1_000;
/** With many tables, surveys are spaced out so that they take no more than this share of the time. */
const MAX_SURVEY_SHARE = 0.05;
/** A smart shutdown waits for ordinary sessions to end, so each is replaced after this long. */
const SESSION_LIFE_MS = 10_000;
/** An open snapshot keeps VACUUM from removing dead rows, so one that gets nowhere is given up. */
const MAX_STALL_MS = 30_000;
const CANNOT_CONNECT_NOW = '57P03';

const WAITS_FOR_CLIENT = "SELECT FROM pg_stat_activity WHERE pid = $1 AND wait_event_type = 'Client'";
const BLOCKED_BY = `SELECT relation::regclass::text AS name
  FROM pg_locks waiter JOIN pg_locks holder USING (locktype, database, relation)
  WHERE locktype = 'relation' AND NOT waiter.granted AND waiter.mode = 'AccessExclusiveLock'
    AND holder.granted AND holder.pid = $1`;

/**
 * Watches the database on a connection of its own, also while the source is waiting for the brokers. It aborts
 * `signal`, and so cuts every connection of the source, when a table can no longer be captured, when the source is
 * in the database's way, and when the server shuts down, which waits for replication clients to confirm or leave.
 */
export class Watcher {
  readonly #plan: Plan;
  readonly #fingerprints: readonly string[];
  readonly #ended = new AbortController();
  #session: Session | undefined;
  #renewAtMs = 0;
  #surveyAtMs = 0;
  #turn: Promise<unknown> = Promise.resolve();
  #snapshot: { pid: number; progressMs: number } | undefined;
  /** As of the last survey. */
  tables: readonly Table[] = [];

  constructor(plan: Plan, fingerprints: readonly string[], signal: AbortSignal) {
    this.#plan = plan;
    this.#fingerprints = fingerprints;
    signal.throwIfAborted();
    signal.addEventListener('abort', () => this.#ended.abort(signal.reason), { signal: this.signal });
    this.#watch().catch((error) => this.#ended.abort(error));
  }

  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  /** Reads the tables from the catalog, and throws if one can no longer be captured. */
  survey(): Promise<readonly Table[]> {
    return this.#inTurn(async (session) => {
      const beganMs = performance.now();
      const { tables, faults } = await inspect(session, this.#plan);
      if (tables.some(({ membership }) => membership?.blocksWrites))
        await releaseBlockedTables(session, this.#plan);
      refuse(faults);
      checkFingerprints(tables, this.#fingerprints);
      refuse(tables.map((table) => publicationFault(table, this.#plan)));
      this.#surveyAtMs =
        beganMs + Math.max(SURVEY_INTERVAL_MS, (performance.now() - beganMs) / MAX_SURVEY_SHARE);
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
      if (performance.now() >= this.#surveyAtMs) await this.survey();
    }
  }

  async #checkSnapshot({ pid, progressMs }: { pid: number; progressMs: number }): Promise<void> {
    const ask = (sql: string): Promise<{ name: string }[]> =>
      this.#inTurn((session) => session.query(sql, [pid]));
    if (performance.now() - progressMs > MAX_STALL_MS && (await ask(WAITS_FOR_CLIENT)).length > 0)
      throw new Error(`The snapshot was given up, since it got no further for ${MAX_STALL_MS / 1000} s.`);
    // Every other query of the table would queue behind the statement that waits.
    const [blocked] = await ask(BLOCKED_BY);
    if (blocked) throw new Error(`The snapshot gave way to a statement that needs to lock ${blocked.name}.`);
  }

  /** One at a time, so that a survey never replaces a later one. */
  #inTurn<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const result = this.#turn.then(async () => work(await this.#connect()));
    this.#turn = result.catch(() => {});
    return result;
  }

  async #connect(): Promise<Session> {
    const old = this.#session;
    if (old && performance.now() < this.#renewAtMs) return old;
    this.#renewAtMs = performance.now() + SESSION_LIFE_MS;
    try {
      this.#session = await Session.open(this.#plan.url, this.signal);
      old?.close();
      return this.#session;
    } catch (error) {
      // A server that is merely out of connections is no reason to give up a long snapshot.
      if (!old || sqlStateOf(error) === CANNOT_CONNECT_NOW) throw error;
      return old;
    }
  }
}
