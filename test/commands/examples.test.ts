import { cpSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { COMMAND_PATH } from '@highwater/supervisor';
import { beforeAll, expect, test } from 'vitest';
import { api, readPartition } from '../support/api.ts';
import { range, sharedCluster } from '../support/client.ts';
import { eventually, launch } from '../support/commands.ts';

const COUNT = 120;
const shared = sharedCluster({ brokers: 1 });
// Beside the bundle, `highwater/client` resolves to it.
const folder = join(dirname(COMMAND_PATH), 'examples');
beforeAll(() => cpSync(new URL('../../docs/examples', import.meta.url), folder, { recursive: true }));

const run = (name: string, ...args: number[]) =>
  launch(process.execPath, [join(folder, name), ...args], {
    env: { ...process.env, BOOTSTRAP: shared.cluster.bootstrap },
  });

async function produce() {
  expect(await run('producer.js', COUNT).ended).toEqual({
    code: 0,
    stdout: `Stored ${COUNT} orders.\n`,
    stderr: '',
  });
}

/** Who handled each order, and its id, once there are `count` and Ctrl-C has ended the examples. */
async function finish(examples: ReturnType<typeof run>[], queue: string, count: number) {
  const handled = () =>
    Array.from(
      examples
        .map(({ output }) => output.stdout)
        .join('')
        .matchAll(/^(\S+) .* (\d+)\n/gm),
      ([, who, id]) => ({
        who,
        id: Number(id),
      }),
    );
  await eventually(() => expect(handled().length).toBeGreaterThanOrEqual(count));
  for (const example of examples) example.signalGroup('SIGINT');
  for (const example of examples) expect(await example.ended).toMatchObject({ code: 0, stderr: '' });
  expect(await shared.admin.describeQueue(queue)).toMatchObject({ waiting: 0, delayed: 0, locked: 0 });
  return handled();
}

async function startAfresh() {
  if ((await shared.admin.listTopics()).some(({ name }) => name === 'purchases'))
    await shared.admin.deleteTopic('purchases');
}

test("each customer's orders are handled in order", async () => {
  await startAfresh();
  await produce();
  const handled = await finish([run('ordered-by-key.js')], 'charging', COUNT);
  expect(handled).toHaveLength(COUNT);
  for (const customer of new Set(handled.map(({ who }) => who))) {
    const ids = handled.filter(({ who }) => who === customer).map(({ id }) => id);
    expect(ids).toEqual(range(COUNT / 6).map((index) => ids[0] + 6 * index));
  }
});

test('the workers share the orders, and handle each once', async () => {
  await startAfresh();
  await shared.admin.createTopic({ name: 'purchases', partitions: 6 });
  const pools = range(2).map(() => run('worker-pool.js'));
  const write = (values: object[]) =>
    api(shared.cluster.url, '/topics/purchases/records', { records: values.map((value) => ({ value })) });
  let count = 0;
  // Orders come until both processes have started and got some.
  await eventually(async () => {
    await write(range(20).map(() => ({ id: ++count })));
    for (const { output } of pools) expect(output.stdout).not.toBe('');
  });
  const handled = await finish(pools, 'packing', count);
  expect(handled.map(({ id }) => id).sort((a, b) => a - b)).toEqual(range(count, 1));
});

test('each transfer becomes a debit and a credit', async () => {
  const { url } = shared.cluster;
  const records = range(5, 1).map((cents) => ({ value: { from: 'ada', to: 'bob', cents } }));
  await shared.admin.createTopic({ name: 'ledger', partitions: 1 });
  await api(url, '/topics/transfers/records', { records });
  const teller = run('transfer.js');
  await eventually(async () => expect(await readPartition(url, 'ledger', 0)).toHaveLength(10));
  teller.signalGroup('SIGINT');
  expect(await teller.ended).toMatchObject({ code: 0, stderr: '' });
  const entries = (await readPartition(url, 'ledger', 0)).map(({ key, value }) => `${key} ${value}`);
  expect(entries.sort()).toEqual(
    range(5, 1)
      .flatMap((cents) => [`ada ${-cents}`, `bob ${cents}`])
      .sort(),
  );
});
