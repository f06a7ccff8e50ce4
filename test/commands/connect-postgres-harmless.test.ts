import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { GUARD } from '../../packages/connect/src/postgres/guard.ts';
import { eventually } from '../support/commands.ts';
import { describeWithPostgres } from '../support/postgres.ts';
import { postgresFixture } from '../support/postgres-source.ts';

const GUARD_FILE = readFileSync(
  new URL('../../docs/examples/connect/postgres-guard.sql', import.meta.url),
  'utf8',
);

test("the manual's guard is the one that the source installs", () => expect(GUARD_FILE).toBe(GUARD));

describeWithPostgres("the PostgreSQL source and the user's writes", (build) => {
  const fixture = postgresFixture(build);
  const { sql, capture, following, equalsTable } = fixture;
  const is18 = build.version >= 18;
  const create = (table: string, more = '', url?: string) =>
    sql(
      `CREATE TABLE ${table} (id int PRIMARY KEY, n int); INSERT INTO ${table} VALUES (1, 1), (2, 2); ${more}`,
      url,
    );
  const write = (table: string, url?: string) =>
    sql(`UPDATE ${table} SET n = n + 1; DELETE FROM ${table} WHERE id = 2`, url);
  const generated = (kind: string) => `ADD twice int GENERATED ALWAYS AS (n * 2) ${kind}`;

  /** A database with no guard, and its owner, who is no superuser. */
  async function unguarded(name: string) {
    await sql(`CREATE ROLE ${name} LOGIN REPLICATION`);
    await sql(`CREATE DATABASE ${name} OWNER ${name}`);
    return fixture.db.urlOf(name, name);
  }

  test.each([['STORED', 'FULL'], ['STORED', 'DEFAULT'], ...(is18 ? [['VIRTUAL', 'DEFAULT']] : [])])(
    'a table with a %s generated column and replica identity %s is captured',
    async (kind, identity) => {
      const table = `${kind}_${identity}`.toLowerCase();
      await create(table, `ALTER TABLE ${table} ${generated(kind)}, REPLICA IDENTITY ${identity}`);
      await following(table);
      await write(table);
      await equalsTable(table);
    },
  );

  test('a stored generated column can be added later', async () => {
    await create('later', 'ALTER TABLE later REPLICA IDENTITY FULL');
    await following('later');
    await sql(`ALTER TABLE later ${generated('STORED')}`);
    await write('later');
    await equalsTable('later');
  });

  test.runIf(is18)(
    'a virtual column under REPLICA IDENTITY FULL is refused before anything is published',
    async () => {
      await create('whole', `ALTER TABLE whole ${generated('VIRTUAL')}, REPLICA IDENTITY FULL`);
      await expect(following('whole')).rejects.toThrow('ALTER TABLE public.whole REPLICA IDENTITY DEFAULT;');
      await write('whole');
    },
  );

  test.each([
    ['keyless', 'DROP CONSTRAINT keyless_pkey', /no primary key/, 'ADD PRIMARY KEY (id)'],
    ['nameless', 'REPLICA IDENTITY NOTHING', /lacks its primary key/, 'REPLICA IDENTITY DEFAULT'],
    ...(is18
      ? [
          [
            'computed',
            `REPLICA IDENTITY FULL, ${generated('VIRTUAL')}`,
            /virtual/,
            'REPLICA IDENTITY DEFAULT',
          ],
        ]
      : []),
  ])('writes to %s work after %s while no worker runs', async (table: string, ddl, reason, remedy) => {
    await create(table);
    await (await following(table)).stop();
    await sql(`ALTER TABLE ${table} ${ddl}; UPDATE ${table} SET n = 7`);
    await write(table);
    await expect(capture(table).ended).rejects.toThrow(reason);
    await sql(`ALTER TABLE ${table} ${remedy}`);
    capture(table);
    await equalsTable(table);
  });

  test('with no guard, a worker warns, and itself takes a table that lost its key out of the publication', async () => {
    const url = await unguarded('plain');
    await create('bare', '', url);
    const worker = await following('bare', { url });
    await worker.logs(/is not guarded/);
    await sql('ALTER TABLE bare DROP CONSTRAINT bare_pkey', url);
    await expect(worker.ended).rejects.toThrow(/no primary key/);
    await write('bare', url);
  });

  test.runIf(is18)(
    'with no guard, REPLICA IDENTITY FULL is refused until a superuser installs one',
    async () => {
      const url = await unguarded('modest');
      await create('risky', 'ALTER TABLE risky REPLICA IDENTITY FULL', url);
      await expect(following('risky', { url })).rejects.toThrow(/adding a virtual generated column/);
      await sql(GUARD_FILE, fixture.db.urlOf('postgres', 'modest'));
      const worker = await following('risky', { url });
      await sql(`ALTER TABLE risky ${generated('VIRTUAL')}; UPDATE risky SET n = 7`, url);
      await expect(worker.ended).rejects.toThrow(/virtual generated column/);
    },
  );

  test("the user's own publication is never altered, and its faults are named", async () => {
    await create('theirs', 'CREATE PUBLICATION mine FOR TABLE theirs');
    const worker = await following('theirs', { publication: 'mine' });
    await sql('ALTER TABLE theirs REPLICA IDENTITY NOTHING');
    await expect(worker.ended).rejects.toThrow('ALTER TABLE public.theirs REPLICA IDENTITY DEFAULT;');
    expect(await sql("SELECT FROM pg_publication_tables WHERE pubname = 'mine'")).toHaveLength(1);
    if (!is18) return;
    await sql(`ALTER TABLE theirs REPLICA IDENTITY FULL, ${generated('STORED')}`);
    await expect(capture('theirs', { publication: 'mine' }).ended).rejects.toThrow(
      /mine makes PostgreSQL refuse/,
    );
  });

  test('it refuses to be taken for a synchronous standby', async () => {
    await create('waited');
    const setStandbys = async (names: string) => {
      await sql(`ALTER SYSTEM SET synchronous_standby_names = '${names}'`);
      await sql('SELECT pg_reload_conf()');
    };
    const worker = await following('waited');
    onTestFinished(() => setStandbys(''));
    await setStandbys('ANY 1 (*)');
    await expect(worker.ended).rejects.toThrow(/make commits wait/);
  });

  test.each(['fast', 'smart'] as const)('a %s shutdown ends while the brokers are down', async (mode) => {
    await create(mode);
    const outage = await fixture.outageAt('insert');
    await following(mode, {}, { bootstrap: outage.bootstrap });
    // The larger insert fills the queue, so that the worker stops reading.
    await sql(`INSERT INTO ${mode} SELECT n, n FROM generate_series(3, ${mode === 'fast' ? 12_000 : 3}) n`);
    await outage.began;
    await fixture.db.shutDown(mode);
    await fixture.db.start();
    outage.end();
    await equalsTable(mode);
  });

  test("a snapshot that waits for the brokers gives way to the user's DDL", async () => {
    await create('locked');
    const outage = await fixture.outageAt('snapshot');
    const worker = capture('locked', {}, { bootstrap: outage.bootstrap });
    await outage.began;
    await sql("SET lock_timeout = '10s'; ALTER TABLE locked ADD note text DEFAULT 'new'");
    outage.end();
    await worker.logs(/gave way/);
    await equalsTable('locked');
  });

  test.runIf(is18)('a snapshot that waits for the brokers stops holding back VACUUM', async () => {
    await create('bloated');
    const outage = await fixture.outageAt('snapshot');
    capture('bloated', {}, { bootstrap: outage.bootstrap });
    await outage.began;
    const holders = () =>
      sql("SELECT FROM pg_stat_activity WHERE backend_type = 'walsender' AND backend_xmin IS NOT NULL");
    expect(await holders()).toHaveLength(1);
    await expect.poll(holders, { timeout: 45_000, interval: 1_000 }).toHaveLength(0);
    outage.end();
    await equalsTable('bloated');
  });

  test("the server's timeouts and defaults do not end or alter a snapshot", async () => {
    const settings = {
      ...(build.version >= 17 && { transaction_timeout: '300ms' }),
      ...(build.version >= 14 && { idle_session_timeout: '300ms' }),
      statement_timeout: '300ms',
      lock_timeout: '100ms',
      idle_in_transaction_session_timeout: '300ms',
      wal_sender_timeout: '300ms',
      default_transaction_read_only: 'on',
      default_transaction_isolation: 'serializable',
      quote_all_identifiers: 'on',
      extra_float_digits: '-10',
    };
    await sql(`CREATE ROLE hurried LOGIN SUPERUSER; CREATE TABLE slow (id int PRIMARY KEY, ratio float8);
      INSERT INTO slow VALUES (1, pi())`);
    for (const [name, value] of Object.entries(settings))
      await sql(`ALTER ROLE hurried SET ${name} = '${value}'`);
    const outage = await fixture.outageAt('snapshot');
    const worker = capture('slow', { url: fixture.db.urlOf('hurried') }, { bootstrap: outage.bootstrap });
    await Promise.race([outage.began, worker.ended]);
    const hasLasted = (since: string) =>
      eventually(async () =>
        expect(
          await sql(`SELECT FROM pg_stat_activity WHERE usename = 'hurried' AND backend_type = 'walsender'
            AND ${since} < now() - interval '1.5 s'`),
        ).toHaveLength(1),
      );
    await hasLasted('backend_xmin IS NOT NULL AND backend_start');
    outage.end();
    await worker.logs(/Following/);
    await hasLasted('backend_start');
    await sql('INSERT INTO slow VALUES (2, exp(1))');
    await equalsTable('slow');
    expect(worker.logged.join('\n')).not.toMatch(/failed/);
    expect((await fixture.records('slow')).map(({ headers }) => headers['postgres.table'])).toEqual([
      'public.slow',
      'public.slow',
    ]);
  });

  test('a row security policy stops the worker, where it would hide rows', async () => {
    await create(
      'hidden',
      `CREATE ROLE limited LOGIN REPLICATION; GRANT SELECT ON hidden TO limited; CREATE PUBLICATION shown FOR TABLE hidden;
        ALTER TABLE hidden ENABLE ROW LEVEL SECURITY; CREATE POLICY one ON hidden USING (id = 1)`,
    );
    const options = { url: fixture.db.urlOf('limited'), publication: 'shown' };
    await expect(capture('hidden', options).ended).rejects.toThrow(/row-level security/);
  });
});
