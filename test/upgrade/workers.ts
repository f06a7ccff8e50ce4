import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { eventually, launch, temporaryDirectory } from '../support/commands.ts';
import { ADMIN_PASSWORD } from '../support/secured.ts';
import { CURRENT, OLD, type Release } from './releases.ts';
import type { StoredState } from './stored-state.ts';
import type { User } from './user.ts';

const SUM_ORDERS = fileURLToPath(new URL('sum-orders.js', import.meta.url));
const COUNT_WORDS = fileURLToPath(new URL('count-words.js', import.meta.url));

async function end(worker: ReturnType<typeof launch>, signal: NodeJS.Signals) {
  worker.signalGroup(signal);
  const ended = await worker.ended;
  if (signal === 'SIGTERM') expect(ended.code, ended.stderr).toBe(0);
  return ended;
}

/** The old worker ends on `signal`, and the current one goes on from its state directory. */
export const streamsState =
  (signal: NodeJS.Signals): StoredState =>
  async (before) => {
    const stateDir = temporaryDirectory();
    async function count(
      release: Release,
      user: User,
      words: string[],
      counts: number[],
      signal: NodeJS.Signals,
    ) {
      await user.write(
        'words',
        words.map((key) => ({ key, value: 1 })),
      );
      const options = JSON.stringify({ ...user.cluster.connection, stateDir });
      const worker = launch(process.execPath, [COUNT_WORDS, release.bundle, options]);
      await eventually(async () =>
        expect(await user.values('word-counts'), worker.output.stderr).toEqual(counts),
      );
      return end(worker, signal);
    }
    for (const topic of ['words', 'word-counts']) await before.createTopic(topic);
    await count(OLD, before, ['a', 'b', 'a'], [1, 1, 2], signal);
    return async (after) => {
      const { stdout } = await count(CURRENT, after, ['a', 'b'], [1, 1, 2, 3, 2], 'SIGTERM');
      // After a clean stop the local state is whole, so nothing comes from the changelog.
      expect(JSON.parse(stdout)).toMatchObject({
        processed: 2,
        ...(signal === 'SIGTERM' && { restored: 0 }),
      });
    };
  };

/** A table's copy, a total that is a large double, and a repartition record that the old worker left unread. */
export const streamsValues: StoredState = async (before) => {
  const stateDir = temporaryDirectory();
  // JSON writes this double with digits that are not its exact value.
  const amount = 1767225600123000000;
  const start = ({ bundle }: Release, user: User, stopsAt?: number) =>
    launch(process.execPath, [
      SUM_ORDERS,
      bundle,
      JSON.stringify({ ...user.cluster.connection, stateDir, stopsAt }),
    ]);
  for (const topic of ['sum-orders', 'sum-totals']) await before.createTopic(topic);
  await before.createTopic('sum-rates', { 'cleanup.policy': 'compact' });
  await before.write('sum-rates', [{ key: 'a', value: String(amount) }]);
  await before.write(
    'sum-orders',
    [1, 2].map((value) => ({ key: 'a', value })),
  );
  expect((await start(OLD, before, 2 * amount).ended).stderr).toContain('sums.total.repartition-0');
  expect(await before.values('sum-totals')).toEqual([amount]);

  return async (after) => {
    await after.write('sum-orders', [{ key: 'a', value: 4 }]);
    const worker = start(CURRENT, after);
    const totals = [amount, amount + 2 * amount, amount + 2 * amount + 4 * amount];
    await eventually(async () =>
      expect(await after.values('sum-totals'), worker.output.stderr).toEqual(totals),
    );
    await end(worker, 'SIGTERM');
  };
};

/** A file source and a file sink, which copy each line once. */
export const connectState =
  (signal: NodeJS.Signals): StoredState =>
  async (before) => {
    const dir = temporaryDirectory();
    const [input, output] = [join(dir, 'in.ndjson'), join(dir, 'out.ndjson')];
    function startWorker(release: Release, { cluster, hasLogins }: User, name: string, ...own: string[]) {
      const login = [
        'security.protocol=SASL_PLAINTEXT',
        'sasl.mechanism=PLAIN',
        'sasl.username=admin',
        `sasl.password=${ADMIN_PASSWORD}`,
      ];
      const settings = [
        `name=${name}`,
        `connector=${name}`,
        `bootstrap.servers=${cluster.bootstrap}`,
        'session.timeout.ms=3000',
      ];
      const file = join(dir, `${name}.properties`);
      writeFileSync(file, [...settings, ...own, ...(hasLogins ? login : [])].join('\n'));
      return release.highwater('connect', file);
    }
    async function copy(release: Release, user: User, lines: string, signal: NodeJS.Signals) {
      appendFileSync(input, lines);
      const workers = [
        startWorker(release, user, 'file-source', `file=${input}`, 'topic=lines'),
        startWorker(release, user, 'file-sink', `file=${output}`, 'topics=lines'),
      ];
      await eventually(async () => {
        const logs = workers.map(({ output }) => output.stderr).join('');
        expect(existsSync(output) && readFileSync(output, 'utf8'), logs).toBe(readFileSync(input, 'utf8'));
        // A sink that is killed before its commit repeats the records.
        const [{ offset }] = (await user.ask('GET /groups/connect-file-sink')).offsets;
        expect(offset).toBeGreaterThan((await user.read('lines')).at(-1).offset);
      });
      await Promise.all(workers.map((worker) => end(worker, signal)));
    }
    await before.createTopic('lines');
    await copy(OLD, before, '1\n2\n', signal);
    return async (after) => {
      await copy(CURRENT, after, '3\n', 'SIGTERM');
      expect(await after.values('lines')).toEqual([1, 2, 3]);
    };
  };
