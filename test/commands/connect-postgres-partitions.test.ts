import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { range } from '../support/client.ts';
import { outboxFixture } from '../support/outbox.ts';
import { describeWithPostgres } from '../support/postgres.ts';
import { postgresFixture } from '../support/postgres-source.ts';

describeWithPostgres('a partitioned outbox', (build) => {
  const fixture = postgresFixture(build);
  const { sql } = fixture;
  const { eventsOf, failure, following, holds, interrupt } = outboxFixture(fixture);

  const partition = (table: string, day: number) =>
    `CREATE TABLE ${table}_${day} PARTITION OF ${table} FOR VALUES IN (${day});`;
  const create = (table: string, days: number[], id = 'id uuid DEFAULT gen_random_uuid()') =>
    sql(`CREATE TABLE ${table} (${id}, day int, aggregatetype text DEFAULT '${table}', aggregateid text DEFAULT 'k',
      payload int, PRIMARY KEY (${id.split(' ')[0]}, day)) PARTITION BY LIST (day);
      ${days.map((day) => partition(table, day)).join('')}`);
  const insert = (table: string, day: number, from: number, to = from) =>
    `INSERT INTO ${table} (day, payload) SELECT ${day}, generate_series(${from}, ${to});`;
  const standalone = (table: string, day: number) =>
    `CREATE TABLE ${table}_${day} (LIKE ${table} INCLUDING DEFAULTS);`;
  const attach = (table: string, day: number) =>
    `ALTER TABLE ${table} ATTACH PARTITION ${table}_${day} FOR VALUES IN (${day});`;
  const warningsOf = ({ logged }) => logged.filter((line) => /with rows in it|may have|removed/.test(line));

  test('partitions come and go while the source runs or is stopped, and each insert is sent once', async () => {
    await create('daily', [1, 2]);
    await sql(insert('daily', 2, 0) + insert('daily', 1, 1) + insert('daily', 2, 2));
    async function maintain(day: number, from: number) {
      await sql(partition('daily', day) + insert('daily', day, from));
      // This partition has its columns in another order, and partitions of its own.
      await sql(`CREATE TABLE daily_${day + 1} (payload int, aggregateid text, aggregatetype text, day int NOT NULL,
        id uuid NOT NULL) PARTITION BY HASH (id);
        CREATE TABLE daily_${day + 1}_0 PARTITION OF daily_${day + 1} FOR VALUES WITH (MODULUS 1, REMAINDER 0)`);
      await sql(attach('daily', day + 1));
      await sql(insert('daily', day + 1, from + 1));
      await sql(insert(`daily_${day}`, day, from + 2));
      await sql(
        `ALTER TABLE daily DETACH PARTITION daily_${day}${build.version > 13 ? ' CONCURRENTLY' : ''}`,
      );
      await sql(`${insert(`daily_${day}`, day, -1)} DROP TABLE daily_${day - 1}`);
    }
    const first = await following('daily');
    await maintain(3, 3);
    await holds('daily', ...range(6));
    await first.logs(/daily_4 has become a partition of public.daily\. Only/);
    await first.stop();
    await maintain(5, 6);
    await sql(partition('daily', 9) + insert('daily', 9, 9));
    await sql('DROP TABLE daily_9');
    const second = await following('daily');
    await holds('daily', ...range(10));
    for (const worker of [first, second]) {
      expect(warningsOf(worker)).toEqual([]);
      expect(worker.logged.join()).not.toMatch(/failed/);
    }
  });

  test('a table that is attached with rows is named, and its earlier rows are not repeated', async () => {
    await create('joined', [1]);
    const first = await following('joined');
    await sql(insert('joined', 1, 0));
    await sql(standalone('joined', 2) + insert('joined_2', 2, -1) + attach('joined', 2));
    await first.logs(/joined_2 has become a partition of public.joined, with rows in it/);
    await first.stop();
    await sql('ALTER TABLE joined DETACH PARTITION joined_1');
    await sql(attach('joined', 1) + insert('joined', 1, 1) + insert('joined', 2, 2));
    const second = await following('joined');
    await holds('joined', 0, 1, 2);
    expect(warningsOf(second)).toContainEqual(
      expect.stringMatching(/joined_1 has become .*joined, with rows in it/),
    );
  });

  test('a row that moves to another partition is not sent again, even if the worker ends in the middle', async () => {
    await create('moving', [1, 2], 'n bigserial');
    await sql(
      'CREATE TABLE moving_rest PARTITION OF moving DEFAULT; ALTER TABLE moving_2 REPLICA IDENTITY FULL',
    );
    await (await following('moving')).stop();
    await sql(insert('moving', 1, 0) + insert('moving', 3, 1, 2));
    await sql('UPDATE moving SET day = 2 WHERE day = 1; UPDATE moving SET day = 1 WHERE day = 2');
    await sql(`${insert('moving', 2, 3)} DELETE FROM moving WHERE day = 2; ${insert('moving', 2, 4)}`);
    // This is how a default partition is split. The first worker ends between the deletes and their inserts.
    await sql(`CREATE TEMP TABLE kept AS SELECT * FROM moving_rest; DELETE FROM moving_rest; ${partition('moving', 3)}
      ${insert('moving', 1, 5, 1_099)} INSERT INTO moving SELECT * FROM kept`);
    await interrupt('moving', {}, ({ records }) => records.some(({ value }) => String(value) === '5'));
    expect((await eventsOf('moving')).length).toBeLessThan(1_100);
    await sql(insert('moving', 3, 1_100));
    await following('moving');
    await holds('moving', ...range(1_101));
  });

  test.each([
    ['counted', 'int', '1', {}],
    ['versioned', 'uuid', `'${randomUUID()}'`, { keyColumn: 'id' }],
  ])('a new event is sent although a deleted one had its id: %s', async (table, type, id, outbox) => {
    await create(table, [1, 2], `id ${type} DEFAULT ${id}`);
    await following(table, outbox);
    await sql(`${insert(table, 1, 0)} DELETE FROM ${table}; ${insert(table, 2, 1)}`);
    await sql(`WITH kept AS (DELETE FROM ${table} RETURNING *) INSERT INTO ${table} SELECT * FROM kept`);
    await sql(insert(table, 1, 2));
    await holds(table, 0, 1, 2);
  });

  test('interrupted existing rows keep their order as they move, and dropped ones are reported', async () => {
    await create('resumed', [1, 2, 3]);
    await sql(
      insert('resumed', 2, 0, 1_199) + insert('resumed', 1, 1_200, 2_399) + insert('resumed', 3, -3, -1),
    );
    await interrupt('resumed');
    expect((await eventsOf('resumed')).length).toBeLessThan(1_200);
    await sql(`${partition('resumed', 4)} ${insert('resumed', 1, 2_400, 2_401)} DROP TABLE resumed_3`);
    await sql('UPDATE resumed SET day = 4 WHERE payload % 2 = 0');
    await sql('UPDATE resumed SET day = 1 WHERE payload % 3 = 0');
    const worker = await following('resumed');
    await holds('resumed', ...range(2_402));
    expect(warningsOf(worker)).toEqual([expect.stringMatching(/removed before they could be sent: 3,/)]);
  });

  test('a new row that leaves and returns in an attached table is not listed as an existing row', async () => {
    await create('returned', [1]);
    await sql(insert('returned', 1, 0, 9));
    await interrupt('returned', {}, ({ records }) => records.length > 0);
    await sql(`CREATE TABLE returned_rest PARTITION OF returned DEFAULT; ${insert('returned', 2, 10)}`);
    await sql(`${standalone('returned', 2)} WITH moved AS (DELETE FROM returned_rest RETURNING *)
      INSERT INTO returned_2 SELECT * FROM moved; ${attach('returned', 2)}`);
    await following('returned');
    await sql(insert('returned', 2, 11));
    await holds('returned', ...range(12));
  });

  test('what would lose or repeat rows is refused by name, and never blocks deletes', async () => {
    await create('nameless', [1], 'event uuid DEFAULT gen_random_uuid()');
    expect(await failure('nameless')).toMatch(/has no id .* outbox\.header\.columns=COLUMN:id/);
    const outbox = { headerColumns: ['event:id'] };
    await sql('CREATE PUBLICATION by_leaf FOR TABLE nameless');
    expect(await failure('nameless', outbox, { publication: 'by_leaf' })).toMatch(
      /publish_via_partition_root = true/,
    );
    await sql('DROP PUBLICATION by_leaf; ALTER TABLE nameless_1 SET UNLOGGED');
    expect(await failure('nameless', outbox)).toMatch(/public.nameless_1 is not logged/);
    await sql('ALTER TABLE nameless_1 SET LOGGED');
    const worker = await following('nameless', outbox);
    await sql('ALTER TABLE nameless_1 REPLICA IDENTITY NOTHING; DELETE FROM nameless');
    await expect(worker.ended).rejects.toThrow(/replica identity of public.nameless_1 lacks its primary key/);
  });
});
