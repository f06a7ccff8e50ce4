import { expect, test } from 'vitest';
import { eventually } from '../support/commands.ts';
import { describeWithPostgres } from '../support/postgres.ts';
import { largeText, operationsOf, postgresFixture } from '../support/postgres-source.ts';

/** Each changes the rows of `$t`, or what the stream says of them. Every statement commits by itself. */
const UNSTREAMED: Record<string, string> = {
  'a rewrite of the keys':
    'ALTER TABLE $t ALTER id TYPE int USING id + 100; UPDATE $t SET n = 5 WHERE id = 101',
  'a rewrite of the values': 'ALTER TABLE $t ALTER n TYPE int USING -n',
  'a type that changes and changes back':
    'ALTER TABLE $t ALTER n TYPE bigint USING n * 2; ALTER TABLE $t ALTER n TYPE int',
  'a column that is added with a default': "ALTER TABLE $t ADD note text DEFAULT 'new'",
  'a column that is dropped and added again': 'ALTER TABLE $t DROP mood; ALTER TABLE $t ADD mood $t_mood',
  'a column that is renamed for a while':
    'ALTER TABLE $t RENAME n TO m; UPDATE $t SET m = 9; ALTER TABLE $t RENAME m TO n',
  'an enum label that is renamed': "ALTER TYPE $t_mood RENAME VALUE 'calm' TO 'serene'",
  'an enum label that is renamed for a while':
    "ALTER TYPE $t_mood RENAME VALUE 'calm' TO 'x'; UPDATE $t SET n = 9; ALTER TYPE $t_mood RENAME VALUE 'x' TO 'calm'",
  'an enum label that is added, used and renamed':
    "ALTER TYPE $t_mood ADD VALUE 'x'; UPDATE $t SET mood = 'x'; ALTER TYPE $t_mood RENAME VALUE 'x' TO 'y'",
  'an enum label whose name is then given to another': `ALTER TYPE $t_mood ADD VALUE 'x'; UPDATE $t SET mood = 'x';
    ALTER TYPE $t_mood RENAME VALUE 'x' TO 'y'; ALTER TYPE $t_mood ADD VALUE 'x'`,
  'deletes that are not published for a while': `ALTER PUBLICATION highwater_$t SET (publish = 'insert');
    DELETE FROM $t WHERE id = 1; ALTER PUBLICATION highwater_$t SET (publish = 'insert, update, delete, truncate')`,
  'a row filter that holds for a while': `ALTER PUBLICATION highwater_$t SET TABLE $t WHERE (id > 1);
    UPDATE $t SET n = 9; ALTER PUBLICATION highwater_$t SET TABLE $t`,
  'a spell outside the publication, unlogged': `ALTER PUBLICATION highwater_$t DROP TABLE $t; ALTER TABLE $t SET UNLOGGED;
    UPDATE $t SET n = 9; ALTER TABLE $t SET LOGGED; ALTER PUBLICATION highwater_$t ADD TABLE $t`,
  'a publication that is dropped': 'DROP PUBLICATION highwater_$t; UPDATE $t SET n = 9',
  'another replica identity for a while': `CREATE UNIQUE INDEX $t_n ON $t (n); ALTER TABLE $t REPLICA IDENTITY USING INDEX $t_n;
    UPDATE $t SET id = id + 10; ALTER TABLE $t REPLICA IDENTITY DEFAULT`,
  'duplicate keys for a while': `ALTER TABLE $t REPLICA IDENTITY FULL, DROP CONSTRAINT $t_pkey; INSERT INTO $t VALUES (1, 9);
    DELETE FROM $t WHERE n = 9; ALTER TABLE $t ADD PRIMARY KEY (id)`,
};

describeWithPostgres('the PostgreSQL source and changes that the stream does not carry', (build) => {
  const fixture = postgresFixture(build);
  const { sql, capture, following, equalsTable, records } = fixture;
  let tableCount = 0;

  async function run(table: string, script: string) {
    for (const statement of script.replaceAll('$t', table).split(';')) await sql(statement);
  }
  async function newTable() {
    const table = `t${++tableCount}`;
    await sql(
      `CREATE TYPE $t_mood AS ENUM ('calm'); CREATE TABLE $t (id int PRIMARY KEY, n int NOT NULL, mood $t_mood);
        INSERT INTO $t VALUES (1, 1, 'calm'), (2, 2, 'calm')`.replaceAll('$t', table),
    );
    return table;
  }
  /** The new row shows that the worker has come this far. */
  async function settle(table: string) {
    await sql(`INSERT INTO ${table} (id, n) VALUES (1000, 1000)`);
    await equalsTable(table);
  }

  test.for(Object.entries(UNSTREAMED))(
    'the topic is mended after %s while no worker runs',
    async ([, script], { skip }) => {
      skip(build.version < 15 && script.includes('WHERE (id'), 'Row filters came with version 15.');
      const table = await newTable();
      await (await following(table)).stop();
      await run(table, script);
      capture(table);
      await settle(table);
    },
  );

  test.each(['a rewrite of the keys', 'a rewrite of the values', 'an enum label that is renamed'])(
    'a running worker mends the topic after %s',
    async (name) => {
      const table = await newTable();
      const worker = await following(table);
      await run(table, UNSTREAMED[name]);
      await equalsTable(table);
      await worker.logs(/will be copied again, since/);
    },
  );

  test('a table that is unlogged for a while is noticed in a publication of all tables', async () => {
    const table = await newTable();
    await sql('CREATE PUBLICATION everything FOR ALL TABLES');
    await (await following(table, { publication: 'everything' })).stop();
    await run(table, 'ALTER TABLE $t SET UNLOGGED; UPDATE $t SET n = 9; ALTER TABLE $t SET LOGGED');
    const worker = capture(table, { publication: 'everything' });
    await settle(table);
    await worker.stop();
    await sql('DROP PUBLICATION everything');
  });

  test('a partition that is detached for a while is noticed in a publication of its parent', async () => {
    await sql(`CREATE TABLE parent (id int PRIMARY KEY, n int) PARTITION BY RANGE (id);
      CREATE TABLE child PARTITION OF parent DEFAULT; INSERT INTO parent VALUES (1, 1); CREATE PUBLICATION family FOR TABLE parent`);
    await (await following('child', { publication: 'family' })).stop();
    await run(
      'child',
      'ALTER TABLE parent DETACH PARTITION $t; DELETE FROM $t; ALTER TABLE parent ATTACH PARTITION $t DEFAULT',
    );
    capture('child', { publication: 'family' });
    await settle('child');
  });

  test('a field that is added to a type inside an array is noticed', async () => {
    await sql(`CREATE TYPE pair AS (a int); CREATE TABLE nested (id int PRIMARY KEY, pairs pair[]);
      INSERT INTO nested VALUES (1, '{(1)}')`);
    await following('nested');
    await sql('ALTER TYPE pair ADD ATTRIBUTE b int');
    await equalsTable('nested');
  });

  test('an enum label that is added, used in an array and renamed is noticed', async () => {
    await sql("CREATE TYPE tag AS ENUM ('a'); CREATE TABLE tagged (id int PRIMARY KEY, n int, tags tag[])");
    await (await following('tagged')).stop();
    await run(
      'tagged',
      "ALTER TYPE tag ADD VALUE 'x'; INSERT INTO $t VALUES (1, 1, '{x}'); ALTER TYPE tag RENAME VALUE 'x' TO 'y'",
    );
    capture('tagged');
    await settle('tagged');
  });

  test('an enum label that is added and used at once causes no copy', async () => {
    const table = await newTable();
    const worker = await following(table);
    await run(table, "UPDATE $t SET n = 3; ALTER TYPE $t_mood ADD VALUE 'x'; UPDATE $t SET mood = 'x'");
    await settle(table);
    expect(worker.logged.join('\n')).not.toMatch(/copied again/);
  });

  test('DDL that changes no row causes no copy', async () => {
    const table = await newTable();
    await (await following(table)).stop();
    for (const [index, script] of [
      "ALTER TABLE $t ALTER n SET DEFAULT 1, ALTER n DROP NOT NULL; ALTER TYPE $t_mood ADD VALUE 'glad'",
      'VACUUM FULL $t; CREATE INDEX ON $t (n); GRANT SELECT ON $t TO PUBLIC; ALTER TABLE $t REPLICA IDENTITY FULL',
    ].entries()) {
      await run(table, `${script}; UPDATE $t SET n = ${index + 5} WHERE id = 1`);
      const worker = await following(table);
      await equalsTable(table);
      await worker.stop();
    }
    expect(operationsOf(await records(table))).toEqual(['snapshot', 'snapshot', 'update', 'update']);
  });

  test('only the altered table is copied, and no change of either table is skipped', async () => {
    const [altered, other] = [await newTable(), await newTable()];
    const options = { tables: [altered, other] };
    await (await following(altered, options)).stop();
    const blink = 'INSERT INTO $t (id, n) VALUES (3, 3); DELETE FROM $t WHERE id = 3';
    await run(altered, `${blink}; ALTER TABLE $t ADD note text; ${blink}`);
    await run(other, blink);
    await following(altered, options);
    await equalsTable(altered);
    expect(operationsOf(await records(other))).toEqual(['snapshot', 'snapshot', 'insert', 'delete']);
    expect(operationsOf(await records(altered)).slice(2, 6)).toEqual([
      'insert',
      'delete',
      'insert',
      'delete',
    ]);
  });

  test('each update has the large values that its row had then, with no REPLICA IDENTITY FULL', async () => {
    await sql(
      `CREATE TABLE docs (id int PRIMARY KEY, n int, body text); INSERT INTO docs VALUES (1, 0, ${largeText(1)})`,
    );
    await (await following('docs')).stop();
    await run(
      'docs',
      `UPDATE $t SET n = 1; UPDATE $t SET id = 2; UPDATE $t SET n = 2; UPDATE $t SET body = ${largeText(2)}; UPDATE $t SET n = 3`,
    );
    capture('docs');
    await equalsTable('docs');
    await sql('UPDATE docs SET id = 3');
    await equalsTable('docs');
    const [bodies] = await sql(`SELECT ${largeText(1)} AS first, ${largeText(2)} AS second`);
    const names = Object.fromEntries(Object.entries(bodies).map(([name, body]) => [body, name]));
    const rows = (await records('docs')).flatMap(({ value }) => (value ? JSON.parse(value) : []));
    expect(rows.map(({ id, n, body }) => `${id} ${n} ${names[body]}`)).toEqual([
      '1 0 first',
      '1 1 first',
      '2 1 first',
      '2 2 first',
      '2 2 second',
      '2 3 second',
      '3 3 second',
    ]);
  });

  test('a small value that is stored out of line is filled in too', async () => {
    await sql(`CREATE TABLE shrunk (id int PRIMARY KEY, small text, bulk text);
      ALTER TABLE shrunk ALTER bulk SET STORAGE PLAIN; INSERT INTO shrunk VALUES (1, md5('1') || md5('2'), ${largeText(1)});
      UPDATE shrunk SET bulk = ''`);
    await following('shrunk');
    await sql("UPDATE shrunk SET bulk = 'x'");
    await equalsTable('shrunk');
  });

  test("an update never gets an outdated value after its row's last change was a dead letter", async () => {
    await fixture.shared.admin.createTopic({ name: 'public.huge', config: { 'max.message.bytes': '10000' } });
    await sql(
      `CREATE TABLE huge (id int PRIMARY KEY, n int, body text); INSERT INTO huge VALUES (1, 0, ${largeText(1)})`,
    );
    const start = () => following('huge', {}, { deadLetterTopic: 'dead' });
    const deadLetters = (count: number) =>
      eventually(async () => expect(await records('', 'dead')).toHaveLength(count));
    const first = await start();
    await sql(`UPDATE huge SET body = body || ${largeText(2)}`);
    await deadLetters(1);
    await first.stop();
    await start();
    await sql('UPDATE huge SET n = 1');
    await deadLetters(2);
    expect(await records('huge')).toHaveLength(1);
    await run('huge', `UPDATE $t SET body = ${largeText(3)}`);
    await equalsTable('huge');
    await sql('UPDATE huge SET n = 2');
    await equalsTable('huge');
  });
});
