import { expect, test } from 'vitest';
import { eventually } from '../support/commands.ts';
import { describeWithPostgres } from '../support/postgres.ts';
import { operationsOf, postgresFixture } from '../support/postgres-source.ts';

describeWithPostgres('the PostgreSQL source after the server goes back in time', (build) => {
  const fixture = postgresFixture(build);
  const { sql, capture, following, equalsTable } = fixture;
  const writeLog = (kibibytes: number) =>
    sql(`SELECT pg_logical_emit_message(true, 'filler', repeat('x', ${kibibytes * 1024}))`);

  /** Takes a backup with the slot in it, and then has a worker store what `after` does, and an LSN well past that. */
  async function runPastBackup(table: string, after: string) {
    await sql(`CREATE TABLE ${table} (id int PRIMARY KEY)`);
    const worker = await following(table);
    await sql(`INSERT INTO ${table} VALUES (0)`);
    await equalsTable(table);
    await fixture.db.backUp();
    await sql(after);
    await writeLog(256);
    const [{ lsn }] = await sql('SELECT pg_current_wal_lsn() AS lsn');
    await eventually(async () =>
      expect(
        await sql(
          `SELECT FROM pg_replication_slots WHERE slot_name = 'highwater_${table}' AND confirmed_flush_lsn >= '${lsn}'`,
        ),
      ).toHaveLength(1),
    );
    await worker.stop();
  }

  test.each([
    ['a lagging standby is promoted', 'promoted', true, 512],
    ['a snapshot is restored, and its log passes the stored LSN', 'overtaken', false, 512],
    ['a snapshot is restored, and its log is still short', 'short', false, 0],
  ])('it stops if it has stored lost changes when %s', async (_, table, asStandby, kibibytes) => {
    await runPastBackup(table, `INSERT INTO ${table} VALUES (1), (2)`);
    await fixture.db.restore({ asStandby });
    await sql(`INSERT INTO ${table} VALUES (3), (4)`);
    await writeLog(kibibytes);
    await sql(`INSERT INTO ${table} VALUES (5)`);

    // The first worker must not destroy the evidence.
    for (let starts = 0; starts < 2; starts++)
      await expect(capture(table).ended).rejects.toThrow(/changes that the database has lost.*snapshot\.id/);
    expect(await fixture.records(table)).toHaveLength(3);
    capture(table, { snapshotId: '2' });
    await equalsTable(table);
  });

  test.each([
    ['a promotion', 'spared', true],
    ['a restore', 'rewound', false],
  ])(
    'it goes on after %s that lost no captured change, with commits below its LSN',
    async (_, table, asStandby) => {
      await runPastBackup(table, 'SELECT');
      await fixture.db.restore({ asStandby });
      await sql(`INSERT INTO ${table} VALUES (3), (4)`);
      capture(table);
      await equalsTable(table);
      expect(operationsOf(await fixture.records(table))).toEqual(['insert', 'insert', 'insert']);
    },
  );

  test('it stops if the slot was made again on a promoted standby, below the stored LSN', async () => {
    await runPastBackup('remade', 'INSERT INTO remade VALUES (1)');
    await fixture.db.restore({ asStandby: true });
    await sql("SELECT pg_drop_replication_slot('highwater_remade')");
    await writeLog(64);
    await sql("SELECT pg_create_logical_replication_slot('highwater_remade', 'pgoutput')");
    await expect(capture('remade').ended).rejects.toThrow(/left timeline/);
  });

  test('it stops if the restored slot is that of an earlier snapshot', async () => {
    await runPastBackup('earlier', 'INSERT INTO earlier VALUES (1)');
    await (await following('earlier', { snapshotId: '2' })).stop();
    await fixture.db.restore();
    await writeLog(512);
    await expect(capture('earlier', { snapshotId: '2' }).ended).rejects.toThrow(/older than the snapshot/);
  });
});
