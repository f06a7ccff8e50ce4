import { postgresSource } from '@highwater/connect';
import { expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { range } from '../support/client.ts';
import { eventually } from '../support/commands.ts';
import { connector, follow, stopCleanly, valuesOf } from '../support/connect.ts';
import { outboxFixture } from '../support/outbox.ts';
import { describeWithPostgres } from '../support/postgres.ts';
import { largeText, postgresFixture } from '../support/postgres-source.ts';
import { gate, startProxy } from '../support/proxy.ts';

const SERIAL = 'id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY';
const UUID = 'id uuid PRIMARY KEY DEFAULT gen_random_uuid()';
const PARENT = '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01';

describeWithPostgres('the outbox', (build) => {
  const fixture = postgresFixture(build);
  const { shared, sql } = fixture;

  /** The rows of a table go to the topic `outbox.event.TABLE` by default. */
  const create = (table: string, columns = `${SERIAL}, payload jsonb`) =>
    sql(
      `CREATE TABLE ${table} (aggregatetype text DEFAULT '${table}', aggregateid text DEFAULT 'k', ${columns})`,
    );
  const { eventsOf, failure, following, holds, insert, interrupt } = outboxFixture(fixture);

  test('a record has its topic, key, payload and headers from the row, exactly, before and after the slot', async () => {
    await create('exact', `${SERIAL}, type text, payload jsonb, headers json, traceparent text, tenant int`);
    const row = `INSERT INTO exact (type, payload, headers, traceparent, tenant) VALUES ('Paid',
      jsonb_build_object('n', 12345678901234567890.1234567890, 'text', ${largeText(1)}),
      '{"__proto__": "x", "big": 9007199254740993, "none": null, "type": "lost", "tracestate": "a=b"}', '${PARENT}', 7)`;
    await sql(row);
    await following('exact', { headerColumns: ['tenant:x-tenant'] });
    await sql(row);
    await sql("INSERT INTO exact (aggregateid, payload) VALUES (NULL, 'null'), ('gone', NULL)");
    await eventually(async () => expect(await eventsOf('exact')).toHaveLength(4));

    const [{ text }] = await sql(`SELECT ${largeText(1)} AS text`);
    const value = `{"n": 12345678901234567890.1234567890, "text": "${text}"}`;
    const headers = (id: string) => ({
      ...JSON.parse('{"__proto__": "x", "big": "9007199254740993", "none": null, "tracestate": "a=b"}'),
      ...{ id, type: 'Paid', traceparent: PARENT, 'x-tenant': '7' },
    });
    expect((await eventsOf('exact')).map(({ key, value, headers }) => [key, value, headers])).toEqual([
      ['k', value, headers('1')],
      ['k', value, headers('2')],
      [null, 'null', { id: '3' }],
      ['gone', null, { id: '4' }],
    ]);
  });

  test.each([
    ['text', "'not JSON ☃'", Buffer.from('not JSON ☃')],
    ['bytea', "'\\x01ff00'", Buffer.from([1, 255, 0])],
    ['blob', "'\\xfe'", Buffer.from([254])],
  ])(
    'a payload of type %s is stored as its bytes, under other column names',
    async (type, literal, bytes) => {
      const table = `as_${type}`;
      if (type === 'blob') await sql('CREATE DOMAIN blob AS bytea');
      const row = `INSERT INTO ${table} ("Key", body) VALUES (9007199254740993, ${literal})`;
      await sql(`CREATE TABLE ${table} (${SERIAL}, "Key" bigint, body ${type}); ${row}`);
      await following(table, { keyColumn: 'Key', payloadColumn: 'body' }, { topic: table });
      await sql(row);
      const url = `${shared.cluster.url}/v1/topics/${table}/partitions/0/records?valueFormat=base64`;
      const expected = { key: '9007199254740993', value: bytes.toString('base64') };
      await eventually(async () =>
        expect((await (await fetch(url)).json()).records).toMatchObject([expected, expected]),
      );
    },
  );

  test('only inserts are sent, in commit order, even if the same transaction deletes them', async () => {
    await create('quiet');
    const worker = await following('quiet');
    const slow = await fixture.db.connect();
    await slow.query(`BEGIN; ${insert('quiet', 2)}`);
    await sql(insert('quiet', 1));
    await slow.query('COMMIT');
    await slow.end();
    await sql(`BEGIN; ${insert('quiet', 0)} ROLLBACK`);
    await sql(`${insert('quiet', 3)} UPDATE quiet SET payload = '0'; DELETE FROM quiet`);
    await sql(`${insert('quiet', 4)} TRUNCATE quiet`);
    await sql(`${insert('quiet', 5)} ALTER TABLE quiet ADD note text, ALTER id TYPE bigint USING id + 100`);
    await sql(insert('quiet', 6));
    await holds('quiet', 1, 2, 3, 4, 5, 6);
    await worker.logs(/updates are ignored/);
  });

  test.each([
    ['sequence', SERIAL, {}],
    ['created_at', `${UUID}, created_at timestamptz DEFAULT now()`, {}],
    ['transaction', UUID, {}],
    ['version', `${UUID}, version int DEFAULT txid_current()`, { orderColumns: ['version'] }],
  ])('existing rows go in the order of their %s, not that of the disk', async (name, columns, outbox) => {
    const table = `by_${name}`;
    await create(table, `${columns}, payload text`);
    await sql(insert(table, 'old', 'Created'));
    await sql(`DELETE FROM ${table} WHERE payload = 'old'`);
    await sql(`VACUUM ${table}`);
    await sql(insert(table, 'Paid') + insert(table, 'Shipped'));
    const onDisk = await sql(`SELECT payload FROM ${table} ORDER BY ctid`);
    expect(onDisk.map(({ payload }) => payload)).toEqual(['Paid', 'Created', 'Shipped']);
    const { logged } = await following(table, outbox);
    await holds(table, 'Created', 'Paid', 'Shipped');
    expect(logged.some((line) => line.includes('may not be commit order'))).toBe(name === 'transaction');
  });

  test('kills among the existing rows and in a transaction repeat and lose nothing', async () => {
    const table = 'killed';
    const series = (from: number, to: number) =>
      sql(`INSERT INTO ${table} (payload) SELECT generate_series(${from}, ${to})`);
    await create(table, `${UUID}, payload int, seen bool`);
    await series(0, 3_499);
    // Each worker dies with one batch stored, and its second in hand.
    let trap: { seen: number; sprung: ReturnType<typeof gate> } | undefined;
    const proxy = await startProxy(shared.cluster.url, ({ url, body }) => {
      if (!trap || url !== '/v1/transactions' || !body.includes('outbox.event') || ++trap.seen < 2) return;
      trap.sprung.open();
      return new Promise(() => {});
    });
    const settings = { name: table, connector: 'postgres-source', mode: 'outbox', tables: table };
    const start = connector({ ...settings, 'bootstrap.servers': proxy.address, url: fixture.db.url });
    async function killMidway() {
      trap = { seen: 0, sprung: gate() };
      const worker = start();
      await trap.sprung.opened;
      worker.signalGroup('SIGKILL');
      await worker.ended;
      trap = undefined;
      for (const member of (await shared.admin.describeGroup(`connect-${table}`)).members)
        await api(shared.cluster.url, `/groups/connect-${table}/members/${member.name}`, undefined, 'DELETE');
      return (await eventsOf(table)).length;
    }

    expect(await killMidway()).toSatisfy((count: number) => count > 0 && count < 3_500);
    await sql(`${insert(table, 3_500)} DELETE FROM ${table} WHERE payload IN (0, 3500)`);
    await series(3_501, 6_999);
    await sql(`UPDATE ${table} SET seen = true WHERE payload IN (3499, 3501)`);
    expect(await killMidway()).toBeLessThan(3_500);
    const passing = start();
    await passing.printed(/Following/);
    await holds(table, ...range(7_000));
    await stopCleanly(passing);
    await series(7_000, 9_999);
    expect(await killMidway()).toSatisfy((count: number) => count > 7_000 && count < 10_000);
    const worker = start();
    await holds(table, ...range(10_000));
    await stopCleanly(worker);
  });

  test.each([
    ['plain', UUID, {}],
    ['dated', `${UUID}, created_at timestamptz DEFAULT now()`, {}],
    ['ranked', `${UUID}, rank serial`, { orderColumns: ['rank'] }],
  ])(
    'interrupted existing rows keep their order through updates, locks, new keys and a rewrite (%s)',
    async (name, columns, outbox) => {
      const table = `changed_${name}`;
      await create(table, `${columns}, payload int`);
      await sql(`INSERT INTO ${table} (payload) SELECT generate_series(0, 2499)`);
      await interrupt(table, outbox);
      expect((await eventsOf(table)).length).toBeLessThan(2_000);
      const change = name === 'ranked' ? 'rank = -rank' : 'aggregateid = aggregateid';
      await sql(`UPDATE ${table} SET ${change} WHERE payload % 2 = 0`);
      await sql(`SELECT FROM ${table} WHERE payload % 3 = 0 FOR UPDATE`);
      await sql(`UPDATE ${table} SET id = gen_random_uuid() WHERE payload % 5 = 0`);
      // A new row takes the key of one that is not sent yet.
      await sql(`WITH gone AS (DELETE FROM ${table} WHERE payload = 2498 RETURNING id)
        INSERT INTO ${table} (id, payload) SELECT id, 2500 FROM gone`);
      await sql(`CLUSTER ${table} USING ${table}_pkey`);
      const { logged } = await following(table, outbox);
      await holds(table, ...range(2_498), 2_499, 2_500);
      expect(logged).toContainEqual(expect.stringMatching(/removed before they could be sent: 1,/));
    },
  );

  test('a list of existing rows that was cut short is made again, and no page of either is left', async () => {
    await create('relisted', `${UUID}, rank serial, payload int`);
    await sql('INSERT INTO relisted (payload) SELECT generate_series(0, 2499)');
    await interrupt('relisted', {}, ({ records }) => records.length > 0);
    await sql(
      `${insert('relisted', 2_500)} UPDATE relisted SET id = gen_random_uuid() WHERE payload % 2 = 0`,
    );
    await interrupt('relisted');
    await following('relisted');
    await holds('relisted', ...range(2_501));
    const stored = await fixture.records('', 'connect-relisted-positions');
    const latest = new Map(stored.map(({ key, value }) => [key, value]));
    expect(latest.size).toBeGreaterThan(3);
    expect([...latest.keys()].filter((key) => latest.get(key) !== null)).toEqual(['position']);
  });

  test('keys that DDL changes among the existing rows stop the source', async () => {
    await create('rekeyed', `${SERIAL}, payload int`);
    await sql('INSERT INTO rekeyed (payload) SELECT generate_series(0, 1499)');
    await interrupt('rekeyed');
    await sql('ALTER TABLE rekeyed ALTER id TYPE bigint USING id + 100');
    expect(await failure('rekeyed')).toMatch(/primary key of public.rekeyed was altered.*snapshot\.id/);
  });

  test('existing rows are found by a key of any types', async () => {
    const key = `a timestamptz DEFAULT now(), "B" char(3) DEFAULT '''\\', key bytea DEFAULT '\\x00ff', place numeric(4, 2) DEFAULT 1,
      e bool DEFAULT true, f float8 DEFAULT 'NaN', g int[] DEFAULT '{1,2}', h text DEFAULT E'"\\n☃'`;
    await create('typed', `${key}, payload int, PRIMARY KEY (a, "B", key, place, e, f, g, h)`);
    await sql(insert('typed', 1));
    await following('typed');
    await holds('typed', 1);
  });

  test("a key may have an extension's type, or a domain whose later check it breaks", async () => {
    await sql(`CREATE SCHEMA apart; CREATE EXTENSION ltree SCHEMA apart;
      CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN inner_mood AS mood; CREATE DOMAIN outer_mood AS inner_mood`);
    const key = "path apart.ltree DEFAULT 'a.b', mood outer_mood DEFAULT 'ok'";
    await create('odd', `${key}, payload int, PRIMARY KEY (mood, path)`);
    await sql(`${insert('odd', 1)} ALTER DOMAIN outer_mood ADD CHECK (false) NOT VALID`);
    await following('odd');
    await holds('odd', 1);
  });

  test("an enum's label that is renamed in the keys of the existing rows stops the source", async () => {
    await sql("CREATE TYPE tier AS ENUM ('old')");
    await create('relabelled', "id serial, tier tier DEFAULT 'old', payload int, PRIMARY KEY (id, tier)");
    await sql('INSERT INTO relabelled (payload) SELECT generate_series(0, 1499)');
    await interrupt('relabelled');
    await sql("ALTER TYPE tier RENAME VALUE 'old' TO 'new'");
    expect(await failure('relabelled')).toMatch(
      /keys of public.relabelled were altered.*"old".*snapshot\.id/,
    );
  });

  test('existing rows can be skipped', async () => {
    await create('skipping');
    await sql(insert('skipping', 1));
    await following('skipping', { existingRows: 'skip' });
    await sql(insert('skipping', 2));
    await holds('skipping', 2);
  });

  test('each missing column is refused at the start, by name, before anything is created', async () => {
    await sql(`CREATE TABLE lacking (${SERIAL}, body jsonb)`);
    const message = await failure('lacking', { headersColumn: 'meta', orderColumns: ['seq'] });
    for (const column of ['aggregatetype', 'aggregateid', 'payload', 'meta', 'seq'])
      expect(message).toContain(`public.lacking has no column ${column}.`);
    expect(await sql("SELECT FROM pg_replication_slots WHERE slot_name = 'highwater_lacking'")).toEqual([]);
    const options = { url: fixture.db.url, tables: ['lacking'] };
    expect(() => postgresSource({ ...options, outbox: { key: 'k' } })).toThrow(/Use keyColumn/);
    const file = { name: 'x', connector: 'postgres-source', url: 'postgres://localhost/x', tables: 'a' };
    expect((await connector({ ...file, 'outbox.key.column': 'k' })().ended).stderr).toContain(
      'need mode=outbox',
    );
  });

  test('a row that cannot be delivered stops the worker by name, and then becomes a dead letter', async () => {
    await create('faulty', `${SERIAL}, payload text, headers text`);
    const schema = 'syntax = "proto3"; message N { int64 n = 1; }';
    await shared.admin.registerSchema('outbox.event.strict', {
      schemaType: 'PROTOBUF',
      schema,
    });
    const configs = {
      strict: { 'value.schema.validation': 'true' },
      small: { 'max.message.bytes': '1000' },
      compact: { 'cleanup.policy': 'compact' },
    };
    for (const [name, config] of Object.entries(configs))
      await shared.admin.createTopic({ name: `outbox.event.${name}`, partitions: 1, config });
    await (await following('faulty')).stop();
    await sql(`INSERT INTO faulty (aggregatetype, aggregateid, payload, headers) VALUES
      ('strict', 'k', '{"n":"x"}', NULL), ('strict', 'k', '{"n":9007199254740993}', NULL); DELETE FROM faulty`);
    expect(await failure('faulty')).toMatch(/The row 1 of public.faulty can never succeed: .*value\.n/);
    await sql(`INSERT INTO faulty (aggregatetype, aggregateid, payload, headers) VALUES
      (NULL, 'k', '3', NULL), ('a b', 'k', '4', NULL), ('Strict', 'k', '5', NULL), ('small', 'k', repeat('6', 2000), NULL),
      ('compact', NULL, '7', NULL), ('faulty', 'k', '8', '[1]'), ('faulty', 'k', '9', '{"a":"\\ud800"}'),
      ('faulty', 'k', '10', '{"highwater.deliver-at":"soon"}'), ('faulty', 'k', '11', NULL); DELETE FROM faulty`);

    await following('faulty', {}, {}, { deadLetterTopic: 'faults' });
    await holds('faulty', 11);
    await holds('strict', '{"n":9007199254740993}');
    const letters = await follow(shared.cluster.url, 'faults')();
    expect(valuesOf(letters)).toEqual(['{"n":"x"}', '3', '4', '5', '6'.repeat(2000), '7', '8', '9', '10']);
    const causes = [
      /value\.n/,
      /null/,
      /not a valid topic/,
      /letter case/,
      /max.message/,
      /key/,
      /object/,
      /surrogate/,
      /epoch/,
    ];
    expect(letters.map(({ headers }) => [headers['connect.origin'], headers['connect.error']])).toEqual(
      [1, ...range(8, 3)].map((id, at) => [
        `The row ${id} of public.faulty`,
        expect.stringMatching(causes[at]),
      ]),
    );
    expect(letters[6].headers.headers).toBe('[1]');
  });

  test('a row that is too large even for a dead letter can be skipped by its key', async () => {
    await create('huge', `${SERIAL}, payload text`);
    await sql(`INSERT INTO huge (payload) VALUES (repeat('x', 12000000)), ('2')`);
    expect(await failure('huge', {}, {}, { deadLetterTopic: 'too-huge' })).toMatch(
      /The row 1 of public.huge/,
    );
    await (await following('huge', { skipRows: ['1'] })).logs(/The row 1 of public.huge is not sent/);
    await holds('huge', 2);
  });

  test('after a time unpublished, the source sends what the slot has, and stops until snapshot.id changes', async () => {
    await create('gapped');
    await (await following('gapped')).stop();
    await sql(`${insert('gapped', 1)} DELETE FROM gapped`);
    await sql('ALTER PUBLICATION highwater_gapped DROP TABLE gapped');
    await sql(insert('gapped', 2));
    expect(await failure('gapped')).toMatch(
      /not published for a while.*snapshot\.id.*even if it has sent it before/,
    );
    await holds('gapped', 1);
    await (await following('gapped', {}, { snapshotId: '2' })).stop();
    await holds('gapped', 1, 2);
    await expect(fixture.capture('gapped', { snapshotId: '2' }).ended).rejects.toThrow(/other mode/);
  });

  test('in a copied table, a row that the schema refuses never lends its old values to a later update', async () => {
    const schema = { type: 'object', properties: { n: { type: 'integer', minimum: 0 } } };
    await shared.admin.registerSchema('public.copied', {
      schemaType: 'JSON',
      schema: JSON.stringify(schema),
    });
    const config = { 'value.schema.validation': 'true', 'cleanup.policy': 'compact' };
    await shared.admin.createTopic({ name: 'public.copied', partitions: 1, config });
    await sql(
      `CREATE TABLE copied (id int PRIMARY KEY, n int, body text); INSERT INTO copied VALUES (1, 0, ${largeText(1)})`,
    );
    const worker = await fixture.following('copied', {}, { deadLetterTopic: 'uncopied' });
    await sql('UPDATE copied SET n = 1');
    await fixture.equalsTable('copied');
    await sql(`UPDATE copied SET n = -1, body = ${largeText(2)}`);
    await worker.logs(/goes to uncopied.*value\.n/);
    await sql('UPDATE copied SET n = 2');
    await worker.logs(/goes to uncopied.*left body unchanged/);
    expect(await fixture.records('copied')).toHaveLength(2);
  });
});
