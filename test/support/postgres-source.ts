import { postgresSource, runSource } from '@highwater/connect';
import { afterAll, beforeAll, expect } from 'vitest';
import { sharedCluster } from './client.ts';
import { eventually } from './commands.ts';
import { follow, inProcess } from './connect.ts';
import { LOGICAL, type PostgresBuild, startPostgres, type TestPostgres } from './postgres.ts';
import { gate, startProxy } from './proxy.ts';

/** SQL for a text that is too large, and too random, to stay in its row. */
export const largeText = (seed: string | number) =>
  `(SELECT string_agg(md5(${seed} || '/' || part), '') FROM generate_series(1, 200) part)`;

/** The rows that a reader of these records ends up with. */
export function replayed(records) {
  const rows = new Map<string, string>();
  for (const { key, value } of records) value === null ? rows.delete(key) : rows.set(key, value);
  return [...rows.values()].map((row) => JSON.parse(row)).sort((a, b) => a.id - b.id);
}

export const operationsOf = (records) => records.map(({ headers }) => headers['postgres.operation']);

/** A server and a cluster for one suite. A table's connector has the table's name, and its topic is public.TABLE. */
export function postgresFixture(build: PostgresBuild, settings = LOGICAL) {
  const shared = sharedCluster({ brokers: 1 });
  const readers = new Map<string, ReturnType<typeof follow>>();
  const fixture = {
    shared,
    db: undefined as TestPostgres,
    sql: (text: string, url?: string) => fixture.db.sql(text, url),

    capture(name: string, options = {}, workerOptions = {}) {
      const source = postgresSource({ url: fixture.db.url, tables: [name], ...options });
      return inProcess(runSource, source, { name, bootstrap: shared.cluster.bootstrap, ...workerOptions });
    },

    /** Starts a worker, and waits until it has taken any snapshot. */
    async following(name: string, options = {}, workerOptions = {}) {
      const worker = fixture.capture(name, options, workerOptions);
      await Promise.race([worker.logs(/Following/), worker.ended]);
      return worker;
    },

    records(table: string, topic = `public.${table}`) {
      if (!readers.has(topic)) readers.set(topic, follow(shared.cluster.url, topic));
      return readers.get(topic)();
    },

    async rowsOf(table: string, url?: string) {
      const [{ list }] = await fixture.sql(
        `SELECT string_agg(quote_ident(attname), ',' ORDER BY attnum) AS list FROM pg_attribute
          WHERE attrelid = '${table}'::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''`,
        url,
      );
      return fixture.sql(`SELECT ${list} FROM ${table} ORDER BY id`, url);
    },

    equalsTable: (table: string, { topic = undefined, url = undefined } = {}) =>
      eventually(async () =>
        expect(JSON.stringify(replayed(await fixture.records(table, topic)))).toBe(
          JSON.stringify(await fixture.rowsOf(table, url)),
        ),
      ),

    /** Stands in for brokers that go down as the first batch with this operation reaches them. */
    async outageAt(operation: string) {
      const [began, ended] = [gate(), gate()];
      const { address } = await startProxy(shared.cluster.url, ({ url, body }) => {
        if (url !== '/v1/transactions' || !body.includes(`"${operation}"`)) return;
        began.open();
        return ended.opened;
      });
      return { bootstrap: address, began: began.opened, end: ended.open };
    },
  };
  beforeAll(async () => {
    fixture.db = await startPostgres(build, settings);
  });
  afterAll(() => fixture.db?.stop());
  return fixture;
}
