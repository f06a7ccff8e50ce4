import { postgresSource, runSource } from '@highwater/connect';
import { beforeAll, expect, test } from 'vitest';
import { eventually, highwater } from '../support/commands.ts';
import { connector, follow, inProcess, stopCleanly } from '../support/connect.ts';
import { describeWithPostgres, type TestPostgres } from '../support/postgres.ts';
import { postgresFixture } from '../support/postgres-source.ts';
import { gate, startProxy } from '../support/proxy.ts';

describeWithPostgres('the PostgreSQL source', (build) => {
  const fixture = postgresFixture(build, []);
  const { shared, equalsTable } = fixture;
  let db: TestPostgres;
  let beforeSetUp: unknown;

  const capture = (name: string, tables: string[], options = {}) =>
    fixture.capture(name, { tables, ...options });

  beforeAll(async () => {
    ({ db } = fixture);
    await db.sql(
      `CREATE ROLE reader LOGIN; CREATE TABLE notes (id int PRIMARY KEY, body text); CREATE TABLE loose (n int)`,
    );
    const source = postgresSource({ url: db.urlOf('reader'), tables: ['notes', 'loose', 'absent'] });
    beforeSetUp = await runSource(source, {
      name: 'early',
      bootstrap: shared.cluster.bootstrap,
      log() {},
    }).catch((error) => error.message);
    // Values must not depend on how the server is set to print them.
    for (const setting of [
      'wal_level = logical',
      "timezone = 'Asia/Kolkata'",
      "datestyle = 'German'",
      'max_replication_slots = 20',
    ])
      await db.sql(`ALTER SYSTEM SET ${setting}`);
    await db.restart();
  });

  test('a database that is not set up is told everything to set', () => {
    for (const advice of [
      'ALTER SYSTEM SET wal_level = logical;',
      'ALTER ROLE reader REPLICATION;',
      'GRANT SELECT ON public.notes TO reader;',
      'public.loose has no primary key',
      'There is no table absent',
    ])
      expect(beforeSetUp).toContain(advice);
  });

  test('an unknown option is refused by name', () => {
    expect(() => postgresSource({ url: db.url, tables: ['notes'], slotName: 'mine' })).toThrow(
      /"slotName". Use slot/,
    );
  });

  test('values are exact, and the same from the snapshot as from the log', async () => {
    const table = `"Odd ""t""; --'"`;
    const insert = (id: string) =>
      db.sql(`INSERT INTO ${table} VALUES (${id}, 12345678901234567890.1234567890, '2030-01-31 12:00:00.000001+05:30',
        '2030-01-31 12:00:00.999999', NULL, 'null', 'NaN', 0.1, true, 7, '\\x00ff', U&'\\FEFFa''"\\\\',
        (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 50000) n))`);
    await db.sql(`CREATE DOMAIN quantity AS int;
      CREATE TABLE ${table} ("i'd""" bigint PRIMARY KEY, amount numeric, at timestamptz, local timestamp, nothing text,
        doc jsonb, nan float8, ratio float4, flag bool, count quantity, bytes bytea, "__proto__" text, large text,
        twice int GENERATED ALWAYS AS (count * 2) STORED)`);
    await insert('9007199254740993');
    await capture('exact', [table], { topic: 'exact' }).logs(/Following/);
    await insert('9007199254740995');
    await db.sql(
      `UPDATE ${table} SET "i'd""" = 1 WHERE "i'd""" = 9007199254740993; UPDATE ${table} SET flag = flag WHERE "i'd""" = 1`,
    );

    const [{ large }] = await db.sql(`SELECT large FROM ${table}`);
    const key = (id: string) => `{"i'd\\"":"${id}"}`;
    const row = (id: string) =>
      `${key(id).slice(0, -1)},"amount":"12345678901234567890.1234567890","at":"2030-01-31T06:30:00.000001Z",` +
      '"local":"2030-01-31T12:00:00.999999","nothing":null,"doc":"null","nan":"NaN","ratio":0.1,"flag":true,"count":7,' +
      `"bytes":"\\\\x00ff","__proto__":"\uFEFFa'\\"\\\\","large":"LARGE"}`;
    const read = follow(shared.cluster.url, 'exact');
    await eventually(async () => expect((await read()).length).toBe(5));
    expect(
      (await read()).map(({ headers, key, value }) => [
        headers['postgres.operation'],
        key,
        value?.replace(large, 'LARGE'),
      ]),
    ).toEqual([
      ['snapshot', key('9007199254740993'), row('9007199254740993')],
      ['insert', key('9007199254740995'), row('9007199254740995')],
      ['delete', key('9007199254740993'), undefined],
      ['insert', key('1'), row('1')],
      ['update', key('1'), row('1')],
    ]);
  });

  test('kills in the snapshot and in a huge transaction leave the topic equal to the table', async () => {
    await db.sql(`CREATE TABLE stock (id int PRIMARY KEY, count int, total bigint);
      INSERT INTO stock SELECT n, 0, 9007199254740993 + n FROM generate_series(1, 6000) n`);
    // Each worker dies with one batch of the kind stored, and its second in hand.
    let trap: { operation: string; seen: number; sprung: ReturnType<typeof gate> } | undefined;
    const proxy = await startProxy(shared.cluster.url, ({ url, body }) => {
      if (url !== '/v1/transactions' || !body.includes(`"${trap?.operation}"`) || ++trap.seen < 2) return;
      trap.sprung.open();
      return new Promise(() => {});
    });
    const start = connector({
      name: 'stock',
      connector: 'postgres-source',
      'bootstrap.servers': proxy.address,
      'session.timeout.ms': 2000,
      url: db.url,
      tables: 'stock',
    });
    async function killDuring(operation: string, provoke = async (_worker) => {}) {
      trap = { operation, seen: 0, sprung: gate() };
      const worker = start();
      await provoke(worker);
      await trap.sprung.opened;
      worker.signalGroup('SIGKILL');
      await worker.ended;
      trap = undefined;
      // Spares the next worker the wait for this one's session to run out.
      for (const { name } of (await shared.admin.describeGroup('connect-stock')).members)
        await fetch(`${shared.cluster.url}/v1/groups/connect-stock/members/${name}`, { method: 'DELETE' });
    }
    const read = follow(shared.cluster.url, 'public.stock');
    const countOf = async (operation: string) =>
      (await read()).filter(({ headers }) => headers['postgres.operation'] === operation).length;

    await killDuring('snapshot');
    expect(await countOf('snapshot')).toSatisfy((count: number) => count > 0 && count < 6000);
    await db.sql('DELETE FROM stock WHERE id % 10 = 1');
    await killDuring('update', async (worker) => {
      await worker.printed(/Following/);
      await db.sql('UPDATE stock SET count = count + 1');
    });
    expect(await countOf('update')).toSatisfy((count: number) => count > 0 && count < 5400);
    await db.sql('DELETE FROM stock WHERE id % 10 = 2; INSERT INTO stock VALUES (0, NULL, NULL)');

    const worker = start();
    await equalsTable('stock');
    expect(await countOf('update')).toBe(5400);
    await stopCleanly(worker);
  });

  test('it goes on through TRUNCATE and a crash of the server, and its slot advances while the table is idle', async () => {
    await db.sql(
      `CREATE TABLE pairs (id int, side bool, PRIMARY KEY (side, id)); INSERT INTO pairs VALUES (1, true), (2, false)`,
    );
    await capture('pairs', ['pairs']).logs(/Following/);
    const read = follow(shared.cluster.url, 'public.pairs');
    await db.sql(
      'INSERT INTO pairs VALUES (3, true); TRUNCATE pairs; INSERT INTO pairs VALUES (2, false), (4, true)',
    );
    await equalsTable('pairs');
    const before = (await read()).length;

    await db.restart();
    await db.sql('UPDATE pairs SET id = 5 WHERE id = 4');
    await equalsTable('pairs');
    expect(await read()).toHaveLength(before + 2);

    const [{ lsn }] = await db.sql('INSERT INTO loose VALUES (1); SELECT pg_current_wal_insert_lsn() AS lsn');
    await eventually(async () =>
      expect(
        await db.sql(
          `SELECT FROM pg_replication_slots WHERE slot_name = 'highwater_pairs' AND confirmed_flush_lsn >= '${lsn}'`,
        ),
      ).toHaveLength(1),
    );
  });

  test('the slot is not confirmed past a change that the cluster lacks', async () => {
    const [held, release] = [gate(), gate()];
    const proxy = await startProxy(shared.cluster.url, ({ body }) => {
      if (!body.includes('"insert"')) return;
      held.open();
      return release.opened;
    });
    await db.sql('CREATE TABLE held (id int PRIMARY KEY)');
    const source = postgresSource({ url: db.url, tables: ['held'] });
    await inProcess(runSource, source, { name: 'held', bootstrap: proxy.address }).logs(/Following/);
    const [{ lsn }] = await db.sql(
      'INSERT INTO held VALUES (1) RETURNING pg_current_wal_insert_lsn() AS lsn',
    );
    await held.opened;
    const isConfirmed = async (since: Date) => {
      const [{ isPast }] = await db.sql(`SELECT confirmed_flush_lsn > '${lsn}' AS "isPast"
        FROM pg_replication_slots JOIN pg_stat_replication ON pid = active_pid
        WHERE slot_name = 'highwater_held' AND reply_time > '${since.toISOString()}'`);
      return isPast;
    };
    const heldAt = new Date();
    expect(await eventually(() => isConfirmed(heldAt))).toBe(false);
    release.open();
    await eventually(async () => expect(await isConfirmed(heldAt)).toBe(true));
  });

  test('a lost slot or a new table is reported, and a new snapshot mends it', async () => {
    await db.sql('CREATE TABLE keyed (id int PRIMARY KEY); INSERT INTO keyed VALUES (1), (2)');
    const first = capture('keyed', ['keyed']);
    await first.logs(/Following/);
    await first.stop();
    await expect(capture('rival', ['keyed'], { slot: 'highwater_keyed' }).ended).rejects.toThrow(
      /did not make it/,
    );
    await expect(capture('keyed', ['keyed'], { topic: 'moved' }).ended).rejects.toThrow(/topic has changed/);

    await eventually(() => db.sql("SELECT pg_drop_replication_slot('highwater_keyed')"));
    await db.sql('DELETE FROM keyed WHERE id = 1');
    await expect(capture('keyed', ['keyed']).ended).rejects.toThrow(/no longer exists.*snapshot\.id/);
    await db.sql("SELECT pg_create_logical_replication_slot('highwater_keyed', 'pgoutput')");
    await expect(capture('keyed', ['keyed']).ended).rejects.toThrow(/was made again/);

    capture('keyed', ['keyed'], { snapshotId: '2' });
    await equalsTable('keyed');
  });

  test.each([
    ['bigint', 'id'],
    ['uuid', 'md5(id::text)::uuid'],
  ])(
    'a primary key that becomes %s is reported, and a new snapshot removes the old keys',
    async (type, using) => {
      const table = `to_${type}`;
      await db.sql(`CREATE TABLE ${table} (id int PRIMARY KEY); INSERT INTO ${table} VALUES (1)`);
      const first = capture(table, [table]);
      await first.logs(/Following/);
      await first.stop();
      await db.sql(`ALTER TABLE ${table} ALTER id TYPE ${type} USING ${using}`);
      await expect(capture(table, [table]).ended).rejects.toThrow(/primary key .* changed/);
      capture(table, [table], { snapshotId: '2' });
      await equalsTable(table);
    },
  );

  test('a topic that was deleted is reported, and a new snapshot fills it again', async () => {
    await db.sql('CREATE TABLE dropped (id int PRIMARY KEY); INSERT INTO dropped VALUES (1)');
    const first = capture('dropped', ['dropped']);
    await first.logs(/Following/);
    await first.stop();
    await shared.admin.deleteTopic('public.dropped');
    await expect(capture('dropped', ['dropped']).ended).rejects.toThrow(/topic public.dropped was deleted/);
    capture('dropped', ['dropped'], { snapshotId: '2' });
    await equalsTable('dropped');
  });

  test('a topic that gained partitions is reported, also to a new snapshot, until it is made anew', async () => {
    await db.sql('CREATE TABLE grown (id int PRIMARY KEY); INSERT INTO grown SELECT generate_series(1, 20)');
    const first = capture('grown', ['grown']);
    await first.logs(/Following/);
    await first.stop();
    await shared.admin.alterTopic('public.grown', { partitions: 3 });
    for (const snapshotId of ['1', '2'])
      await expect(capture('grown', ['grown'], { snapshotId }).ended).rejects.toThrow(
        /has gained partitions/,
      );
    await shared.admin.deleteTopic('public.grown');
    capture('grown', ['grown'], { snapshotId: '2' });
    await equalsTable('grown');
  });

  test("the manual's example runs, and keeps the password out of its log", async () => {
    await db.sql('CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1)');
    const example = new URL('../../docs/examples/connect/postgres.properties', import.meta.url).pathname;
    const env = {
      ...process.env,
      BOOTSTRAP: shared.cluster.bootstrap,
      DATABASE_URL: db.urlOf('postgres:hunter22'),
    };
    const worker = highwater(['connect', example], { env });
    await equalsTable('orders', { topic: 'shop.orders' });
    await stopCleanly(worker);
    expect(worker.output.stderr).not.toContain('hunter22');
  });
});
