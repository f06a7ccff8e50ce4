import type { Duplex } from 'node:stream';
import pg from 'pg';
import { ConnectError } from '../errors.ts';

const CONNECT_TIMEOUT_MS = 10_000;
/** Past either of these two limits, the socket is paused until the queued items are taken. */
const MAX_QUEUED_BYTES = 512 * 1024;
const MAX_QUEUED_ITEMS = 2_000;

/** These settings override the server's, the database's and the role's. Those that a version lacks are skipped. */
const SETTINGS = {
  // A snapshot may run for a long time, and must wait for its locks.
  transaction_timeout: '0',
  lock_timeout: '0',
  idle_in_transaction_session_timeout: '0',
  idle_session_timeout: '0',
  // The server still drops a worker that has frozen or vanished, and sooner than pg_ctl gives up on a shutdown.
  wal_sender_timeout: '30s',
  tcp_keepalives_idle: '30',
  tcp_user_timeout: '120s',
  // Values and names must read the same everywhere.
  DateStyle: 'ISO, YMD',
  TimeZone: 'UTC',
  IntervalStyle: 'iso_8601',
  extra_float_digits: '3',
  bytea_output: 'hex',
  client_encoding: 'UTF8',
  quote_all_identifiers: 'off',
  standard_conforming_strings: 'on',
  array_nulls: 'on',
  // With this off, a row security policy fails a snapshot, where it would otherwise hide rows.
  row_security: 'off',
  default_transaction_read_only: 'off',
  default_transaction_isolation: 'read committed',
  exit_on_error: 'off',
  // Compiling the catalog query takes far longer than running it.
  jit: 'off',
};
const SETUP = `SET statement_timeout = 0; SELECT set_config(key, value, false)
  FROM json_each_text('${JSON.stringify(SETTINGS)}') WHERE current_setting(key, true) IS NOT NULL`;

const AS_TEXT = { getTypeParser: () => (text: string) => text };

export type TextRow = (string | null)[];

/** What the driver's connection offers for the copy protocol, which its types leave out. */
interface Wire {
  stream: Duplex;
  on(event: 'copyData', listener: (message: { chunk: Buffer }) => void): void;
  once(event: 'replicationStart', listener: () => void): void;
  sendCopyFromChunk(chunk: Buffer): void;
}

/** One connection to PostgreSQL, which is cut when the signal aborts. */
export class Session {
  readonly #client: pg.Client;
  readonly #closed = new AbortController();
  #failure: unknown;
  #isConnected = false;

  private constructor(url: string, signal: AbortSignal, isReplication: boolean) {
    this.#client = new pg.Client({
      connectionString: url,
      fallback_application_name: 'highwater-connect',
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_TIMEOUT_MS,
      ...(isReplication && { replication: 'database' }),
    });
    // The error is kept, so that the current query, or else the next, fails with it.
    this.#client.on('error', (error) => {
      this.#failure ??= error;
    });
    signal.addEventListener('abort', () => this.close(), { signal: this.#closed.signal });
  }

  static async open(url: string, signal: AbortSignal, { isReplication = false } = {}): Promise<Session> {
    signal.throwIfAborted();
    const session = new Session(url, signal, isReplication);
    try {
      await session.#client.connect();
      session.#isConnected = true;
      await session.#client.query(SETUP);
      return session;
    } catch (error) {
      session.close();
      throw explain(error);
    }
  }

  get wire(): Wire {
    return this.#client.connection as unknown as Wire;
  }

  throwIfFailed(): void {
    if (this.#failure) throw this.#failure;
  }

  /** A replication connection takes no `values`. */
  async query<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    this.throwIfFailed();
    return (await this.#client.query(text, values)).rows;
  }

  /** Runs a query that always gives one row. */
  async queryOne<Row>(text: string): Promise<Row> {
    return (await this.query<Row>(text))[0] as Row;
  }

  async hasRows(text: string, values?: unknown[]): Promise<boolean> {
    return (await this.query(text, values)).length > 0;
  }

  /** Streams a query's rows as text, in batches, at the pace at which the caller takes them. */
  rows(text: string): AsyncGenerator<{ row: TextRow; fields: pg.FieldDef[] }[]> {
    const query = new pg.Query({ text, rowMode: 'array', types: AS_TEXT } as pg.QueryConfig);
    return this.receive(query, (push) =>
      query.on('row', (row: TextRow, result) => {
        const bytes = row.reduce((sum, value) => sum + 32 + (value?.length ?? 0), 0);
        push({ row, fields: result?.fields ?? [] }, bytes);
      }),
    );
  }

  /** Runs a query, and yields the items that `listen` pushes, in batches. A slow caller pauses the socket. */
  async *receive<Item>(
    query: pg.Query,
    listen: (push: (item: Item, bytes: number) => void) => void,
  ): AsyncGenerator<Item[]> {
    const { stream } = this.wire;
    const queue = { items: [] as Item[], bytes: 0, isOver: false, wake: (): void => {} };
    const end = (error?: unknown): void => {
      this.#failure ??= error;
      queue.isOver = true;
      queue.wake();
    };
    listen((item, bytes) => {
      queue.bytes += bytes;
      if (queue.items.push(item) >= MAX_QUEUED_ITEMS || queue.bytes >= MAX_QUEUED_BYTES) stream.pause();
      queue.wake();
    });
    this.#client.query(query.on('end', () => end()).on('error', end));
    for (;;) {
      if (queue.items.length > 0) {
        queue.bytes = 0;
        stream.resume();
        yield queue.items.splice(0);
      } else if (this.#failure) throw this.#failure;
      else if (queue.isOver) return;
      else {
        await new Promise<void>((resolve) => {
          queue.wake = resolve;
        });
      }
    }
  }

  close(reason?: Error): void {
    this.#failure ??= reason;
    this.#closed.abort();
    // Ending a client that is still connecting would leave `connect` waiting for ever.
    if (this.#isConnected) this.#client.end().catch(() => {});
    // A paused or silent socket would never finish a graceful close.
    this.wire.stream.destroy();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

export function sqlStateOf(error: unknown): string {
  return error instanceof pg.DatabaseError ? (error.code ?? '') : '';
}

/**
 * Turns an error that shows a wrong set-up into a `ConnectError`. Any other error is returned as it is, and retried.
 */
export function explain(error: unknown): unknown {
  const state = sqlStateOf(error);
  const { message } = error as Error;
  if (/^(28|3D)/.test(state) || /^SASL|SSL connections/.test(message))
    return new ConnectError(`PostgreSQL refuses the connection: ${message}. Check url, and pg_hba.conf.`);
  if (state === '53400' && /slots/.test(message))
    return new ConnectError(
      `PostgreSQL says: ${message}. Drop an unused one, or raise max_replication_slots.`,
    );
  if (state === '22021' || state === '22P05')
    return new ConnectError(
      `PostgreSQL says: ${message}. A captured row has text that is not UTF-8. Mend the row, and give snapshot.id a new value.`,
    );
  return /^(42|22|0A)/.test(state) ? new ConnectError(`PostgreSQL says: ${message}.`) : error;
}
