import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { COMMAND_PATH } from '@highwater/supervisor';
import { expect, onTestFinished, test } from 'vitest';
import { api } from '../support/api.ts';
import { range, sharedCluster } from '../support/client.ts';
import { eventually, freePort, highwater, launch, succeed, temporaryDirectory } from '../support/commands.ts';
import { describeWithAnyPostgres, LOGICAL, startPostgres } from '../support/postgres.ts';
import { gate, startProxy } from '../support/proxy.ts';
import { readTopic, valuesByKey } from '../support/streams.ts';

const ROOT = join(import.meta.dirname, '../..');
const BUYERS = 4;
const TIMEOUT_MS = 150_000;

/** Copies the example, with just the packages that it lists. */
function install() {
  const dir = temporaryDirectory();
  const filter = (path: string) => !path.endsWith('orders/node_modules');
  cpSync(join(ROOT, 'docs/examples/orders'), dir, { recursive: true, filter });
  const { dependencies, devDependencies } = JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'));
  for (const name of Object.keys({ ...dependencies, ...devDependencies })) {
    const places = ['test', 'packages/connect', '.'].map((owner) => join(ROOT, owner, 'node_modules', name));
    const link = join(dir, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(name === 'highwater' ? dirname(COMMAND_PATH) : places.find(existsSync), link);
  }
  return dir;
}

/** Lets requests pass until `next` is called. It then holds the first that it sees, and resolves. */
function trap() {
  let sprung: ReturnType<typeof gate> | undefined;
  return {
    async next() {
      const released = gate();
      sprung = Object.assign(gate(), { released });
      await sprung.opened;
      return released.open;
    },
    pass() {
      const current = sprung;
      sprung = undefined;
      current?.open();
      return current?.released.opened;
    },
  };
}

test('the example compiles, and a value for the wrong topic does not', async () => {
  const dir = install();
  const wrong = readFileSync(join(dir, 'totals.ts'), 'utf8').replace(
    'paid.to(paidOrders)',
    'paid.to(payments)',
  );
  writeFileSync(join(dir, 'wrong.ts'), wrong);
  // The tests' bundle has no declarations, so the libraries' sources stand in for them.
  const paths = { 'highwater/*': [join(ROOT, 'packages/*/src/index.ts')] };
  const { lib } = JSON.parse(readFileSync(join(ROOT, 'tsconfig.json'), 'utf8')).compilerOptions;
  writeFileSync(
    join(dir, 'check.json'),
    JSON.stringify({ extends: './tsconfig.json', compilerOptions: { paths, lib } }),
  );
  const tsc = ['node_modules/typescript/bin/tsc', '-p', 'check.json'];
  const { stdout } = await launch(process.execPath, tsc, { cwd: dir }).ended;
  expect(stdout.match(/^\S.*?(?=\()|^error.*/gm), stdout).toEqual(['wrong.ts']);
});

describeWithAnyPostgres('the orders example', (build) => {
  const shared = sharedCluster({ brokers: 3 });

  test('with a broker and each program killed, it equals the database, and an order is one trace', {
    timeout: TIMEOUT_MS,
  }, async () => {
    const { cluster, admin } = shared;
    const db = await startPostgres(build, LOGICAL);
    onTestFinished(() => db.stop());
    const cwd = install();
    const port = await freePort();
    const traps = { outbox: trap(), totals: trap(), mailer: trap() };

    const mails: { key: string; to: string; text: string }[] = [];
    const mailService = createServer(async (request, response) => {
      mails.push({
        key: request.headers['idempotency-key'],
        ...((await json(request).catch(() => {})) as object),
      });
      await traps.mailer.pass();
      response.end();
    });
    await once(mailService.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => mailService.close().closeAllConnections());

    const env = {
      ...process.env,
      BOOTSTRAP: cluster.bootstrap,
      DATABASE_URL: db.url,
      PORT: String(port),
      MAIL_URL: `http://127.0.0.1:${mailService.address().port}`,
    };
    await succeed(process.execPath, ['--import', 'tsx', 'setup.ts'], { cwd, env });
    const victim = (await admin.describeTopic('shop.orders')).partitions[0].leader;
    const survivor = (victim % 3) + 1;
    const url = cluster.urlOf(survivor);
    expect(
      (
        await api(url, '/topics/shop.orders/records', {
          records: [{ value: { orderId: 1, cents: 5 } }],
        }).catch((error) => error)
      ).message,
    ).toMatch(/400/);

    /** Each program talks to the broker that will be killed first. A transaction that writes the topic can be held. */
    async function bootstrapOf(name: keyof typeof traps, topic: string) {
      const hold = ({ url, body }) =>
        url === '/v1/transactions' && body.includes(`"${topic}"`) ? traps[name].pass() : undefined;
      const proxies = await Promise.all([victim, survivor].map((id) => startProxy(cluster.urlOf(id), hold)));
      return proxies.map(({ address }) => address).join();
    }
    const optionsWith = (BOOTSTRAP: string) => ({ cwd, env: { ...env, BOOTSTRAP } });
    const run = (file: string, bootstrap: string) =>
      launch(process.execPath, ['--import', 'tsx', file], optionsWith(bootstrap));
    const [ofOutbox, ofTotals] = [
      await bootstrapOf('outbox', 'shop.orders'),
      await bootstrapOf('totals', 'shop.totals'),
    ];
    const starts = {
      shop: () => run('shop.ts', ''),
      outbox: () => highwater(['connect', 'outbox.properties'], optionsWith(ofOutbox)),
      totals: () => run('totals.ts', ofTotals),
      mailer: () => run('mailer.ts', [victim, survivor].map((id) => cluster.urlOf(id)).join()),
    };
    const running: Partial<Record<keyof typeof starts, ReturnType<typeof launch>>> = {};
    onTestFinished(({ task }) => {
      if (task.result?.state !== 'fail') return;
      for (const [name, { output }] of Object.entries(running))
        console.error(name, output.stderr.slice(-3000));
    });
    async function restart(name: keyof typeof starts, group?: string) {
      running[name].signalGroup('SIGKILL');
      await running[name].ended;
      // This spares the wait for the dead member's session to run out.
      for (const member of group ? (await admin.describeGroup(group)).members : [])
        await api(url, `/groups/${group}/members/${member.name}`, undefined, 'DELETE');
      running[name] = starts[name]();
    }

    const post = (path: string, body: object) =>
      eventually(async () => {
        const response = await fetch(`http://127.0.0.1:${port}${path}`, {
          method: 'POST',
          body: JSON.stringify(body),
        });
        expect(response.status).toBe(204);
      });
    // A payment comes eight orders before its order, eight after it, or never.
    let lastId = 0;
    async function buy() {
      const id = ++lastId;
      await post('/orders', { id, customer: `c${id % 7}@example.com`, item: `item ${id}` });
      const orderId = id % 2 === 0 ? id + 8 : id - 8;
      if (orderId > 0 && orderId % 5 !== 0) await post('/payments', { orderId, cents: 100 + orderId });
    }

    // The first orders are in the table before the outbox's slot exists.
    for (const name of ['shop', 'totals', 'mailer'] as const) running[name] = starts[name]();
    for (const _ of range(20)) await buy();
    running.outbox = starts.outbox();
    let isOpen = true;
    onTestFinished(() => {
      isOpen = false;
    });
    const buyers = range(BUYERS).map(async () => {
      // The pause sets the rate of orders.
      for (; isOpen; await new Promise((resolve) => setTimeout(resolve, 200))) await buy();
    });

    await traps.mailer.next();
    const heldMail = mails.at(-1).key;
    await restart('mailer');
    await traps.totals.next();
    await restart('totals', 'shop');
    await traps.outbox.next();
    await restart('outbox', 'connect-shop-outbox');

    const lock = await db.connect();
    await lock.query('BEGIN; LOCK outbox');
    const waiting = "SELECT FROM pg_locks WHERE relation = 'outbox'::regclass AND NOT granted";
    await eventually(async () => expect(await db.sql(waiting)).toHaveLength(BUYERS));
    await restart('shop');
    await lock.end();

    const release = await traps.outbox.next();
    await cluster.kill(victim);
    release();
    const idAtKill = lastId;
    await eventually(() => expect(lastId).toBeGreaterThan(idAtKill + 30));
    isOpen = false;
    await Promise.all(buyers);

    const PAID = 'FROM orders JOIN payments ON order_id = id';
    const paid = await db.sql(`SELECT id, customer, item, cents ${PAID}`);
    const sums = await db.sql(`SELECT customer, count(*)::int, sum(cents)::int ${PAID} GROUP BY customer`);
    expect(paid.length).toSatisfy((count: number) => count > 40 && count < lastId);
    await eventually(async () => {
      const totals = Object.entries(await valuesByKey(url, 'shop.totals'));
      expect(
        Object.fromEntries(totals.map(([customer, values]) => [customer, [values.length, values.at(-1)]])),
      ).toEqual(Object.fromEntries(sums.map(({ customer, count, sum }) => [customer, [count, sum]])));
      expect(Object.fromEntries(mails.map(({ key, to, text }) => [key, `${to}: ${text}`]))).toEqual(
        Object.fromEntries(
          paid.map(({ id, customer, item, cents }) => [
            `receipt-${id}`,
            `${customer}: You paid ${cents} cents for ${item}.`,
          ]),
        ),
      );
      expect(await admin.describeQueue('shop-mailer')).toMatchObject({ waiting: 0, delayed: 0, locked: 0 });
    }, 60_000);
    expect(mails.filter(({ key }) => key === heldMail).length).toBeGreaterThan(1);
    expect(await valuesByKey(url, 'shop.dead-letters')).toEqual({});
    for (const program of [running.totals, running.mailer]) program.signalGroup('SIGINT');
    for (const program of [running.totals, running.mailer]) expect((await program.ended).code).toBe(0);

    const lines = readFileSync(join(cwd, 'spans.ndjson'), 'utf8').trim().split('\n');
    await checkTraces(
      lines.map((line) => JSON.parse(line)),
      paid.map(({ id }) => id),
      url,
    );
  });
});

/** A span belongs to an order by its own attribute, or by the record that it names. */
async function checkTraces(spans, paidIds: number[], url: string) {
  const orderAt = new Map<string, number>();
  for (const topic of ['shop.orders', 'shop.payments', 'shop.paid-orders'])
    for (const { partition, offset, key } of await readTopic(url, topic))
      orderAt.set(`${topic} ${partition} ${offset}`, Number(key));
  const orderOf = ({ attributes: at }) =>
    at['order.id'] ??
    orderAt.get(
      `${at['messaging.destination.name']} ${at['messaging.destination.partition.id']} ${at['messaging.kafka.offset']}`,
    );
  const byId = new Map(spans.map((span) => [span.spanId, span]));
  const pathTo = (span) => (span ? [...pathTo(byId.get(span.parentId)), span.name] : []);

  for (const id of paidIds) {
    const own = spans.filter((span) => orderOf(span) === id && !span.name.endsWith('shop.payments'));
    expect(new Set(own.map(({ traceId }) => traceId)).size, `the traces of order ${id}`).toBe(1);
    const trace = spans.filter(({ traceId }) => traceId === own[0].traceId);
    expect([...new Set(trace.flatMap((span) => orderOf(span) ?? []))]).toEqual([id]);
    const path = pathTo(own.findLast(({ name }) => name === 'process shop.paid-orders'));
    expect([path[0], path[1], path.at(-1)]).toEqual([
      'save shop.orders',
      'process shop.orders',
      'process shop.paid-orders',
    ]);
    const payment = spans.find((span) => span.name === 'save shop.payments' && orderOf(span) === id);
    expect(trace.flatMap(({ links }) => links)).toContain(payment.traceId);
  }
}
