import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { api, isFullyReplicated } from '../support/api.ts';
import { eventually, freePort, temporaryDirectory } from '../support/commands.ts';
import { describeWithLocalRedis, startRedis } from '../support/redis.ts';
import { readValues, writeValues } from '../support/values.ts';
import { CURRENT, OLD, type Release, SERVICES } from './releases.ts';

const topics = [{ name: 'orders', partitions: 1 }];
const NEWER_STORE = /The metadata store has format version \d+, and this release reads up to 1/;
const NEWER_DIRECTORY = /has format version \d+, and this Highwater reads only version 1/;

const overrides = (...settings: string[]) => settings.flatMap((setting) => ['--override', setting]);

async function brokerCommand(metadataUrl: string, id: number, logDir: string) {
  const listeners = `listeners=PLAINTEXT://127.0.0.1:${await freePort()}`;
  return [
    'broker',
    ...overrides(`metadata.url=${metadataUrl}`, `broker.id=${id}`, `log.dirs=${logDir}`, listeners),
  ];
}

const electedCommands = (metadataUrl: string) =>
  ['controller', 'coordinator'].map((kind) => [kind, ...overrides(`metadata.url=${metadataUrl}`)]);

async function expectRefusal(release: Release, command: (string | number)[], message: RegExp) {
  const service = release.highwater(...command);
  await service.printed(message);
  expect((await service.ended).code).not.toBe(0);
}

async function expectWhole(url: string, values: unknown[]) {
  await eventually(async () => expect(await isFullyReplicated(url, 'orders')).toBe(true));
  expect(await readValues(url, 'orders')).toEqual(values);
}

/** As a rolling upgrade would: broker 3 is stopped, and current services start on its directory and store. */
async function attemptRollingUpgrade(metadataUrl?: string) {
  await using old = await OLD.startCluster({ metadataUrl, topics });
  const store = metadataUrl ?? `file:${join(old.dir, 'metadata')}`;
  await writeValues(old.url, 'orders', [1]);
  await old.kill(3, 'SIGTERM');
  const files = () =>
    ['meta.properties', 'metadata.journal'].map((name) => readFileSync(join(old.logDirOf(3), name)));
  const [filesBefore, { controller }] = [files(), await api(old.url, '/cluster')];

  const named =
    /^error: .*broker 1 at \S+ \(version 1\), broker 2 at .*the controller at .*the coordinator at .*stop every/m;
  const commands = [await brokerCommand(store, 3, old.logDirOf(3)), ...electedCommands(store)];
  await Promise.all(commands.map((command) => expectRefusal(CURRENT, command, named)));

  expect(files()).toEqual(filesBefore);
  expect((await api(old.url, '/cluster')).controller).toEqual(controller);
  await writeValues(old.url, 'orders', [2]);
  await old.restart(3);
  await expectWhole(old.urlOf(3), [1, 2]);
  expect(old.logOf('controller-1').join('\n')).not.toContain('may have lost changes');
}

test('current services name the old ones that run on an embedded store, and the old cluster serves on', () =>
  attemptRollingUpgrade());

test('"highwater start" of either release refuses a folder that the other runs on', async () => {
  const dir = temporaryDirectory();
  const start = async () => ['start', '--brokers', 1, '--dir', dir, '--port', await freePort()];
  const old = OLD.highwater(...(await start()));
  await old.printed(/Ctrl-C stops/);
  await expectRefusal(
    CURRENT,
    await start(),
    /Another "highwater start" is using|services of another release/,
  );
  old.signalGroup('SIGINT');
  expect(await old.ended).toMatchObject({ code: 0, stderr: '' });

  const current = CURRENT.highwater(...(await start()));
  await current.printed(/Ctrl-C stops/);
  await expectRefusal(OLD, await start(), /Another "highwater start" is using/);
  current.signalGroup('SIGINT');
  await current.ended;
  await expectRefusal(OLD, await start(), /has format version \d+, and this .* Upgrade Highwater/);
});

describeWithLocalRedis('on Redis', () => {
  async function redisForTest() {
    const redis = await startRedis();
    onTestFinished(redis.stop);
    return redis;
  }

  test('current services name the old ones that run, and the old cluster serves on', async () =>
    attemptRollingUpgrade((await redisForTest()).url));

  test('old services that slept through the upgrade, or start after it, end and change nothing', async () => {
    const redis = await redisForTest();
    const options = { metadataUrl: redis.url, dir: temporaryDirectory() };
    await using old = await OLD.startCluster({ ...options, topics });
    await writeValues(old.url, 'orders', [1]);
    const sleepers = ['controller-1', 'coordinator-1'] as const;
    for (const id of [...sleepers, 3]) old.freeze(id);
    await Promise.all([old.kill(1), old.kill(2)]);
    // Its lease runs out, so only the lock keeps a second broker out of its directory.
    await expectRefusal(
      CURRENT,
      await brokerCommand(redis.url, 3, old.logDirOf(3)),
      /is locked by another broker/,
    );
    await old.kill(3);

    await using current = await CURRENT.startCluster(options);
    await writeValues(current.url, 'orders', [2]);
    for (const id of sleepers) old.thaw(id);
    for (const id of sleepers) {
      await eventually(() => expect(old.pidOf(id)).toBeUndefined());
      expect(old.logOf(id).join('\n')).toMatch(NEWER_STORE);
    }

    await current.kill(3, 'SIGTERM');
    await Promise.all([
      expectRefusal(OLD, await brokerCommand(redis.url, 3, current.logDirOf(3)), NEWER_DIRECTORY),
      expectRefusal(OLD, await brokerCommand(redis.url, 4, temporaryDirectory()), NEWER_STORE),
      ...electedCommands(redis.url).map((command) => expectRefusal(OLD, command, NEWER_STORE)),
    ]);
    await current.restart(3);
    await writeValues(current.url, 'orders', [3]);
    await expectWhole(current.urlOf(3), [1, 2, 3]);
    expect((await api(current.url, '/cluster')).brokers.map(({ id }) => id)).toEqual([1, 2, 3]);
  });

  test('an old controller on a wiped Redis holds up the upgrade, and cannot take over after it', async () => {
    const redis = await redisForTest();
    const options = { metadataUrl: redis.url, dir: temporaryDirectory() };
    await using old = await OLD.startCluster({ ...options, topics });
    await writeValues(old.url, 'orders', [1]);
    await Promise.all(SERVICES.filter((id) => id !== 'controller-1').map((id) => old.kill(id)));
    const oldControllerLeads = () =>
      eventually(async () => expect(await redis.command('KEYS', '*lease*/controller')).toHaveLength(1));
    await redis.command('FLUSHDB');
    await oldControllerLeads();
    await expectRefusal(
      CURRENT,
      await brokerCommand(redis.url, 1, old.logDirOf(1)),
      /: the controller at \S+ \(version 1\)\./,
    );
    await old.kill('controller-1');

    await using current = await CURRENT.startCluster(options);
    await writeValues(current.url, 'orders', [2]);
    await current.kill('controller-1');
    await redis.command('FLUSHDB');
    await expectRefusal(OLD, electedCommands(redis.url)[0], NEWER_STORE);
    await current.restart('controller-1');
    await expectWhole(current.url, [1, 2]);
    await api(current.url, '/topics', { name: 'later' });
  });
});
