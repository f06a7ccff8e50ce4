import { truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually } from '../support/commands.ts';
import { basic } from '../support/login.ts';
import { askAs, passwordOf, startSecured } from '../support/secured.ts';

const USERS = ['app', 'operator'];

let secured: Awaited<ReturnType<typeof startSecured>>;
beforeAll(async () => {
  secured = await startSecured({ brokers: 1, config: { 'broker.session.timeout.ms': 30_000 } });
  const rights = ['all topic *', 'all group *'];
  await secured.addUser('app', ...rights);
  await secured.addUser('operator', ...rights, 'describe cluster');
});
afterAll(() => secured?.cluster.stop());

async function firstFaultInStream(user: string) {
  const headers = { authorization: basic(user, passwordOf(user)) };
  let text = '';
  for await (const chunk of (await fetch(`${secured.cluster.url}/v1/topics/orders/stream`, { headers }))
    .body) {
    text += Buffer.from(chunk);
    if (/"detail".*\n\n/.test(text)) break;
  }
  return text;
}

test('a damaged file is named only to a user who may describe the cluster', async () => {
  const { cluster, asAdmin } = secured;
  const records = [{ value: 1 }];
  await asAdmin('POST /v1/topics/orders/records', { records });
  await cluster.kill(1, 'SIGTERM');
  await truncate(join(cluster.logDirOf(1), 'orders-0', '00000000000000000000.log'), 10);
  await cluster.restart(1);
  await eventually(async () =>
    expect((await asAdmin('GET /v1/topics/orders')).partitions[0].offline.reason).toContain('.log'),
  );

  const answersTo = (user: string) =>
    Promise.all([
      firstFaultInStream(user),
      ...Object.entries({
        'GET /v1/topics/orders': undefined,
        'GET /v1/topics/orders/partitions/0/records': undefined,
        'POST /v1/topics/orders/records': { records },
        'POST /v1/transactions': { records: [{ topic: 'orders', value: 1 }] },
        [`POST /v1/groups/${user}/members/m/poll`]: { topics: ['orders'], from: 'earliest', waitMs: 0 },
      }).map(async ([request, body]) => (await askAs(user, cluster.url, request, body)).text),
    ]);
  const [hidden, shown] = await Promise.all(USERS.map(answersTo));
  const change = { config: { 'retention.ms': 1 }, dryRun: true };
  const preview = await askAs('app', cluster.url, 'PATCH /v1/topics/orders', change);
  hidden.push(preview.json.partitions[0].unknown);
  for (const text of shown) expect(text).toContain(cluster.logDirOf(1));
  for (const text of hidden) {
    expect(text).not.toContain(cluster.dir);
    expect(text).toContain('may describe the cluster');
  }
});
