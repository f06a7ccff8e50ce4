import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { inProcess } from '../support/connect.ts';
import { describeWithPostgres } from '../support/postgres.ts';
import { largeText, operationsOf, postgresFixture } from '../support/postgres-source.ts';
import { OLD } from './releases.ts';

const old = await import(pathToFileURL(join(OLD.bundle, 'connect.js')).href);

describeWithPostgres("the older release's PostgreSQL source", (build) => {
  const fixture = postgresFixture(build);
  const { sql, capture, following, equalsTable, records } = fixture;

  async function runOld(table: string, options = {}, more = '') {
    await sql(`CREATE TABLE ${table} (id int PRIMARY KEY, n int, body text ${more});
      ALTER TABLE ${table} REPLICA IDENTITY FULL; INSERT INTO ${table} VALUES (1, 1, ${largeText(1)})`);
    const source = old.postgresSource({ url: fixture.db.url, tables: [table], ...options });
    const worker = inProcess(old.runSource, source, {
      name: table,
      bootstrap: fixture.shared.cluster.bootstrap,
    });
    await worker.logs(/Following/);
    await sql(`INSERT INTO ${table} VALUES (2, 2)`);
    await equalsTable(table);
    await worker.stop();
  }

  /**
   * `isDone` gets each position that is stored with or after a new record. The earlier ones are the last run's, and are
   * inside its last transaction if PostgreSQL's commit message came later than the change.
   */
  async function resumeOldUntil(table: string, isDone) {
    const source = old.postgresSource({ url: fixture.db.url, tables: [table] });
    async function* read(context) {
      let count = 0;
      for await (const batch of source.read(context)) {
        yield batch;
        count += batch.records.length;
        if (count > 0 && isDone(batch.position)) return;
      }
    }
    await inProcess(old.runSource, { read }, { name: table, bootstrap: fixture.shared.cluster.bootstrap })
      .ended;
  }

  // This comes first, while the database has no other slot.
  test('a publication that it made no longer blocks writes', async () => {
    const options = { publication: 'named' };
    await runOld('blocked', options, ', twice int GENERATED ALWAYS AS (n * 2) STORED');
    if (build.version >= 18) await expect(sql('UPDATE blocked SET n = 3')).rejects.toThrow(/cannot update/);
    const worker = await following('blocked', options);
    await sql('UPDATE blocked SET n = 3');
    await equalsTable('blocked');
    await worker.stop();
    await sql('ALTER TABLE blocked REPLICA IDENTITY NOTHING; UPDATE blocked SET n = 4');
  });

  test.runIf(build.version >= 18)(
    'a table with a virtual column is taken out of its publication',
    async () => {
      await runOld('computed', {}, ', twice int GENERATED ALWAYS AS (n * 2) VIRTUAL');
      await expect(capture('computed').ended).rejects.toThrow(/REPLICA IDENTITY DEFAULT/);
      await sql('UPDATE computed SET n = 3; ALTER TABLE computed REPLICA IDENTITY DEFAULT');
      capture('computed');
      await equalsTable('computed');
    },
  );

  test('its position is resumed, with each change once and no new snapshot', async () => {
    await runOld('resumed');
    await sql('DELETE FROM resumed WHERE id = 2');
    const worker = await following('resumed');
    await equalsTable('resumed');
    await worker.stop();
    await sql('ALTER TABLE resumed REPLICA IDENTITY DEFAULT; UPDATE resumed SET n = 5');
    await following('resumed');
    await equalsTable('resumed');
    expect(operationsOf(await records('resumed'))).toEqual(['snapshot', 'insert', 'delete', 'update']);
  });

  test('its position in the middle of a transaction is resumed there', async () => {
    await runOld('halfway');
    await sql('INSERT INTO halfway SELECT n, n FROM generate_series(3, 9000) n');
    await resumeOldUntil('halfway', ({ stream }) => stream.partial);
    expect((await records('halfway')).length).toSatisfy((count: number) => count > 2 && count < 9000);
    capture('halfway');
    await equalsTable('halfway');
    expect(await records('halfway')).toHaveLength(9000);
  });

  test.each([
    ['promoted', 'after', 3],
    ['promoted_halfway', 'inside', 9000],
  ])(
    'its position is not trusted on a promoted standby that lagged: %s, %s the lost transaction',
    async (table, where, lastId) => {
      await runOld(table);
      await fixture.db.backUp();
      await sql(`INSERT INTO ${table} SELECT n, n FROM generate_series(3, ${lastId}) n`);
      await resumeOldUntil(table, ({ stream }) => Boolean(stream.partial) === (where === 'inside'));
      await fixture.db.restore({ asStandby: true });
      // The new timeline's log passes the stored position.
      await sql(`INSERT INTO ${table} SELECT n, n FROM generate_series(10000, 30000) n`);
      await expect(capture(table).ended).rejects.toThrow(/left timeline/);
    },
  );

  test('a rewrite that it missed is mended', async () => {
    await runOld('rewritten');
    await sql('ALTER TABLE rewritten ALTER n TYPE int USING n + 100');
    capture('rewritten');
    await equalsTable('rewritten');
  });
});
