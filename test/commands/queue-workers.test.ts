import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DEAD_LETTER_HEADERS, getHeader, Producer, serializers } from '@highwater/client';
import { COMMAND_PATH } from '@highwater/supervisor';
import { expect, test } from 'vitest';
import { readPartition } from '../support/api.ts';
import { range, sharedCluster } from '../support/client.ts';
import { eventually, launch } from '../support/commands.ts';

const WORKERS = 20;
const [SLOW, FAILING, HELD] = [30, 60, 90];

/** `JOBS_FILE` may name a file with a JSON value on each line, such as a week of the USGS's earthquakes. */
const lines = process.env.JOBS_FILE
  ? readFileSync(process.env.JOBS_FILE, 'utf8').split('\n').filter(Boolean)
  : range(1_700).map((id) => JSON.stringify({ id, properties: { mag: (id % 70) / 10 } }));

/** The slow job lasts until its process gets SIGUSR2. The held one never ends on its first attempt. */
const PROGRAM = `
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'highwater/client';

const worker = new Worker({
  bootstrap: process.argv[2],
  queue: 'survey',
  topics: 'earthquakes',
  async handler({ offset, attempt }) {
    const slow = offset === ${SLOW} && once(process, 'SIGUSR2');
    console.log('began', offset, attempt);
    if (offset === ${FAILING}) throw new Error('This one always fails.');
    if (offset === ${HELD} && attempt === 1) await new Promise(() => {});
    await (slow || sleep(5));
  },
  onFailure() {},
  onSettled: ({ offset }, outcome) => console.log(outcome, offset),
});
process.once('SIGINT', () => worker.close());
console.log('started');
await worker.run();
`;

const shared = sharedCluster({ topics: [{ name: 'earthquakes', partitions: 1 }] });

test('20 workers share one partition, and of a slow job, a failing one and a killed worker, only the failing job is dead-lettered', async () => {
  const { admin, cluster } = shared;
  await admin.alterQueue('survey', { topics: ['earthquakes'], lockMs: 4_000, backoff: { initialMs: 50 } });
  // Beside the bundle, `highwater/client` resolves to it.
  const program = join(dirname(COMMAND_PATH), 'survey-worker.js');
  writeFileSync(program, PROGRAM);
  const workers = range(WORKERS).map(() => launch(process.execPath, [program, cluster.bootstrap]));
  await Promise.all(workers.map(({ printed }) => printed(/started/, 60_000)));
  await using producer = new Producer({ bootstrap: cluster.bootstrap, valueSerializer: serializers.text });
  await Promise.all(lines.map((value) => producer.send({ topic: 'earthquakes', value })));

  const printed = (pattern: RegExp, from = workers) =>
    from.flatMap(({ output }) => Array.from(output.stdout.matchAll(pattern), ([, number]) => Number(number)));
  const attemptsOf = (offset: number, from = workers) =>
    printed(new RegExp(`^began ${offset} (\\d+)\\n`, 'gm'), from).sort();
  const holderOf = (offset: number) =>
    eventually(() => workers.find((worker) => attemptsOf(offset, [worker]).includes(1)) ?? expect.fail());
  const [slow, victim] = [await holderOf(SLOW), await holderOf(HELD)];
  victim.signalGroup('SIGKILL');

  // The slow job outlasts all the others, and with them a whole lock period.
  const rest = { waiting: 0, delayed: 0, dead: 1 };
  await eventually(async () => {
    expect(attemptsOf(HELD)).toEqual([1, 2]);
    expect(await admin.describeQueue('survey')).toMatchObject({ ...rest, locked: 1 });
  }, 60_000);
  slow.signalGroup('SIGUSR2');
  const survivors = workers.filter((worker) => worker !== victim);
  for (const worker of survivors) worker.signalGroup('SIGINT');
  for (const { ended } of survivors) expect(await ended).toMatchObject({ code: 0 });

  expect(await admin.describeQueue('survey')).toMatchObject({
    ...rest,
    locked: 0,
    partitions: [{ startOffset: lines.length }],
  });
  const began = workers.map((worker) => printed(/^began (\d+)/gm, [worker]));
  expect(began.filter((offsets) => offsets.length > 0)).toHaveLength(WORKERS);
  expect(new Set(began.flat()).size).toBe(lines.length);
  expect([attemptsOf(SLOW), attemptsOf(FAILING)]).toEqual([[1], [1, 2, 3, 4, 5]]);
  // The victim may have died before it heard that its last job was accepted.
  const accepted = printed(/^accepted (\d+)/gm);
  const done = new Set([...accepted, ...printed(/^began (\d+)/gm, [victim])]);
  expect(range(lines.length).filter((offset) => offset !== FAILING && !done.has(offset))).toEqual([]);
  expect(accepted).toEqual(expect.arrayContaining([SLOW, HELD]));
  expect(new Set(accepted).size).toBe(accepted.length);

  const letters = await readPartition(cluster.url, 'survey.dead-letters', 0);
  const { offset, reason } = DEAD_LETTER_HEADERS;
  expect(
    letters.map((letter) => [letter.value, getHeader(letter, offset), getHeader(letter, reason)]),
  ).toEqual([[JSON.parse(lines[FAILING]), String(FAILING), 'This one always fails.']]);
  if (process.env.JOBS_FILE) console.log(`Jobs begun by each worker: ${began.map(({ length }) => length)}`);
}, 150_000);
