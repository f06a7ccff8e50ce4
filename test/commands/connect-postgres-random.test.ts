import fc from 'fast-check';
import { expect, test } from 'vitest';
import { connector } from '../support/connect.ts';
import { describeWithPostgres } from '../support/postgres.ts';
import { largeText, postgresFixture } from '../support/postgres-source.ts';

/** Set POSTGRES_SEED and POSTGRES_RUNS to explore further. */
const SEED = Number(process.env.POSTGRES_SEED ?? 1);
const RUNS = Number(process.env.POSTGRES_RUNS ?? 2);
const STEPS = 70;

const id = fc.integer({ min: 0, max: 11 });
const number = fc.nat(999);
const freeId = '(SELECT coalesce(max(id), 0) + 1 FROM $t)';
const someRows = fc.tuple(id, fc.constantFrom(2, 3, 12)).map(([n, every]) => `id % ${every} = ${n % every}`);
const body = fc.oneof(number.map(largeText), fc.constantFrom("'short'", 'NULL'));

const statement = fc.oneof(
  { weight: 4, arbitrary: fc.tuple(id, body).map(([key, text]) => insert(key, text)) },
  { weight: 4, arbitrary: someRows.map((rows) => `UPDATE $t SET n = n + 1 WHERE ${rows}`) },
  fc.tuple(someRows, body).map(([rows, text]) => `UPDATE $t SET body = ${text} WHERE ${rows}`),
  fc.constant(`UPDATE $t SET id = ${freeId} WHERE id = (SELECT min(id) FROM $t)`),
  someRows.map((rows) => `DELETE FROM $t WHERE ${rows}`),
  fc.constant('SAVEPOINT s; DELETE FROM $t; ROLLBACK TO s'),
);

function insert(key: number, text: string) {
  return `INSERT INTO $t (id, n, body, mood) VALUES (${key}, 0, ${text}, enum_first(NULL::$t_mood))
    ON CONFLICT (id) DO UPDATE SET mood = enum_last(NULL::$t_mood)`;
}

/** Each is a list of transactions, so some are in force only briefly. */
const schemaChange = (version: number) =>
  fc.oneof(
    number.map((n) => [`ALTER TABLE $t ADD IF NOT EXISTS extra int DEFAULT ${n}`]),
    number.map((n) => [`ALTER TYPE $t_mood ADD VALUE IF NOT EXISTS 'v${n}'`]),
    fc.constantFrom('DEFAULT', 'FULL').map((identity) => [`ALTER TABLE $t REPLICA IDENTITY ${identity}`]),
    fc.constantFrom(
      ['ALTER TABLE $t DROP IF EXISTS extra'],
      ['ALTER TABLE $t ALTER id TYPE int USING id + 5'],
      ['ALTER TABLE $t ALTER body TYPE text USING reverse(body)'],
      ['ALTER TABLE $t ADD IF NOT EXISTS twice int GENERATED ALWAYS AS (n * 2) STORED'],
      ['ALTER TABLE $t DROP IF EXISTS twice'],
      ['ALTER TABLE $t RENAME body TO b', 'UPDATE $t SET n = n + 1', 'ALTER TABLE $t RENAME b TO body'],
      [
        `DO $$ DECLARE label text := enum_last(NULL::$t_mood);
          BEGIN EXECUTE format('ALTER TYPE $t_mood RENAME VALUE %L TO %L', label, label || 'r'); END $$`,
      ],
      [
        `ALTER PUBLICATION highwater_$t SET (publish = 'insert'); UPDATE $t SET n = n + 1;
          ALTER PUBLICATION highwater_$t SET (publish = 'insert, update, delete, truncate')`,
      ],
      ['TRUNCATE $t'],
      ['VACUUM FULL $t'],
      ...(version >= 18
        ? [
            [
              'ALTER TABLE $t REPLICA IDENTITY DEFAULT, ADD v int GENERATED ALWAYS AS (n) VIRTUAL',
              'DELETE FROM $t WHERE id = 0',
              'ALTER TABLE $t DROP v',
            ],
          ]
        : []),
    ),
  );

const step = (version: number) =>
  fc.oneof(
    {
      weight: 24,
      arbitrary: fc
        .array(statement, { minLength: 1, maxLength: 4 })
        .map((all) => [`BEGIN; ${all.join('; ')}; COMMIT`]),
    },
    { weight: 7, arbitrary: schemaChange(version) },
    { weight: 5, arbitrary: fc.constant('compare') },
    { weight: 3, arbitrary: fc.constantFrom('kill worker', 'kill worker', 'start worker') },
    { weight: 1, arbitrary: fc.constantFrom('crash server', 'restart server') },
  );

describeWithPostgres('the PostgreSQL source under random work', (build) => {
  const fixture = postgresFixture(build);
  const { shared, sql } = fixture;
  const steps = fc.array(step(build.version), { minLength: STEPS, maxLength: STEPS });
  const runs = fc.sample(steps, { seed: SEED + build.version, numRuns: RUNS });

  test.for(runs.map((run, index) => ({ run, index: index + 1 })))(
    `statements, schema changes, kills and restarts leave the topic equal to the table (seed ${SEED}, run $index)`,
    { timeout: 180_000 },
    async ({ run, index }) => {
      const table = `random${index}`;
      const apply = (text: string) => sql(text.replaceAll('$t', table));
      await apply(`CREATE TYPE $t_mood AS ENUM ('calm');
        CREATE TABLE $t (id int PRIMARY KEY, n int, body text, mood $t_mood); ${insert(1, largeText(1))}`);
      const start = connector({
        name: table,
        connector: 'postgres-source',
        'bootstrap.servers': shared.cluster.bootstrap,
        url: fixture.db.url,
        tables: table,
      });
      let worker = start();
      await worker.printed(/Following/);

      async function kill() {
        if (!worker) return;
        expect(worker.child.exitCode, worker.output.stderr).toBeNull();
        worker.signalGroup('SIGKILL');
        await worker.ended;
        worker = undefined;
        // Spares the next worker the wait for this one's session to run out.
        for (const { name } of (await shared.admin.describeGroup(`connect-${table}`)).members)
          await fetch(`${shared.cluster.url}/v1/groups/connect-${table}/members/${name}`, {
            method: 'DELETE',
          });
      }
      const actions = {
        'kill worker': kill,
        'start worker': () => {
          worker ??= start();
        },
        'crash server': () => fixture.db.restart(),
        'restart server': () => fixture.db.shutDown('fast').then(fixture.db.start),
        async compare() {
          worker ??= start();
          await fixture.equalsTable(table).catch((cause) => {
            throw new Error(`The topic differs from the table. The worker said:\n${worker.output.stderr}`, {
              cause,
            });
          });
        },
      };
      for (const next of [...run, 'compare']) {
        if (typeof next === 'string') await actions[next]();
        else for (const transaction of next) await apply(transaction);
      }
      await kill();
    },
  );
});
