import { copyFileSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster } from '@highwater/testing';
import { expect, onTestFinished, test } from 'vitest';
import { api, isFullyReplicated } from '../support/api.ts';
import {
  eventually,
  freePort,
  highwater,
  pidsPrintedBy,
  succeed,
  temporaryDirectory,
} from '../support/commands.ts';
import { describeWithLocalRedis, startRedis } from '../support/redis.ts';
import { readTopic } from '../support/streams.ts';
import { readValues, writeValues } from '../support/values.ts';

const urlsFrom = (port: number) => [0, 1, 2].map((index) => `http://127.0.0.1:${port + index}`);

/** Resolves once it is ready, to a function that stops it. */
async function start(dir: string, port: number) {
  const command = highwater(['start', '--dir', dir, '--port', port, '--topic', 'orders:3']);
  await pidsPrintedBy(command);
  return async () => {
    command.signalGroup('SIGINT');
    expect((await command.ended).code).toBe(0);
  };
}

/** Writes once to each partition through each broker, as soon as that broker takes it. Resolves to the values. */
function writeEverywhere(port: number, name: string) {
  const writes = urlsFrom(port).flatMap((url, broker) =>
    [0, 1, 2].map(async (partition) => {
      const value = `${name} ${broker} ${partition}`;
      await eventually(() => api(url, '/topics/orders/records', { records: [{ partition, value }] }));
      return value;
    }),
  );
  return Promise.all(writes);
}

/** As a set, since a write that failed may have been stored as well as its repeat. */
async function valuesAt(port: number) {
  const records = await eventually(() => readTopic(`http://127.0.0.1:${port}`, 'orders'));
  return new Set(records.map(({ value }) => value));
}

/** Whose values a log directory has in the first partition. */
function namesIn(logDir: string) {
  const segment = join(logDir, 'orders-0', '00000000000000000000.log');
  return readFileSync(segment, 'latin1').match(/shared|original|copy/g) ?? [];
}

/** Runs one broker by itself. */
async function startBroker(id: number, logDir: string, metadataUrl: string) {
  const address = `127.0.0.1:${await freePort()}`;
  const settings = [
    `broker.id=${id}`,
    `log.dirs=${logDir}`,
    `metadata.url=${metadataUrl}`,
    `listeners=PLAINTEXT://${address}`,
    'request.timeout.ms=1000',
  ];
  return {
    ...highwater(['broker', ...settings.flatMap((setting) => ['--override', setting])]),
    url: `http://${address}`,
  };
}

async function expectValues(url: string, values: string[]) {
  await eventually(async () => expect(await isFullyReplicated(url, 'orders')).toBe(true));
  expect(await readValues(url, 'orders')).toEqual(values);
}

async function redisForTest(config: string[] = []) {
  const redis = await startRedis({ config });
  onTestFinished(redis.stop);
  return redis;
}

test("a copy of a running folder is a cluster of its own, also once both are moved to each other's ports", async () => {
  const parent = temporaryDirectory();
  const [originalDir, copyDir, movedDir] = ['original', 'copy', 'moved'].map((name) => join(parent, name));
  const [first, second] = [await freePort(3), await freePort(3)];
  const stopOriginal = await start(originalDir, first);
  const shared = await writeEverywhere(first, 'shared');
  await succeed('cp', ['-r', originalDir, copyDir]);

  const toOriginal = await writeEverywhere(first, 'original');
  // A follower that fetched from the original would later cut those records off again.
  const seenInCopy = new Set<string>();
  const watcher = setInterval(() => {
    for (const id of [1, 2, 3])
      for (const name of namesIn(join(copyDir, `broker-${id}`))) seenInCopy.add(name);
  }, 50);
  const [stopCopy, toCopy] = await Promise.all([
    start(copyDir, second),
    writeEverywhere(second, 'copy'),
  ]).finally(() => clearInterval(watcher));
  expect([...seenInCopy].filter((name) => name !== 'copy')).toEqual(['shared']);
  expect(await valuesAt(first)).toEqual(new Set([...shared, ...toOriginal]));
  expect(await valuesAt(second)).toEqual(new Set([...shared, ...toCopy]));

  await Promise.all([stopOriginal(), stopCopy()]);
  renameSync(originalDir, movedDir);
  const [toMoved, toCopyAgain] = await Promise.all([
    writeEverywhere(second, 'moved'),
    writeEverywhere(first, 'copy again'),
    start(movedDir, second),
    start(copyDir, first),
  ]);
  expect(await valuesAt(second)).toEqual(new Set([...shared, ...toOriginal, ...toMoved]));
  expect(await valuesAt(first)).toEqual(new Set([...shared, ...toCopy, ...toCopyAgain]));
});

describeWithLocalRedis('beside a cluster on Redis', () => {
  test('a clone of its Redis and its log directories is a cluster of its own', async () => {
    const redis = await redisForTest();
    await using original = await startCluster({
      brokers: 2,
      metadataUrl: redis.url,
      topics: [{ name: 'orders', partitions: 1 }],
    });
    await writeValues(original.url, 'orders', ['shared']);

    const snapshot = temporaryDirectory();
    await redis.command('SAVE');
    const [, redisDir] = (await redis.command('CONFIG', 'GET', 'dir')) as string[];
    copyFileSync(join(redisDir, 'dump.rdb'), join(snapshot, 'dump.rdb'));
    const clone = await redisForTest(['appendonly no', `dir ${JSON.stringify(snapshot)}`]);
    const dir = join(temporaryDirectory(), 'staging');
    await succeed('cp', ['-r', original.dir, dir]);

    await writeValues(original.url, 'orders', ['original']);
    // By the time that a snapshot is restored, its leases have run out.
    for (const key of (await clone.command('KEYS', '*lease:*')) as string[]) await clone.command('DEL', key);
    const [{ leader }] = (await api(original.url, '/topics/orders')).partitions;
    const startCopyOf = (id: number) => startBroker(id, join(dir, `broker-${id}`), clone.url);

    // Until the copy of the leader starts, all that the clone knows of it is the original's address.
    highwater(['controller', '--override', `metadata.url=${clone.url}`]);
    const follower = await startCopyOf(3 - leader);
    await follower.printed(/broker started/);
    await expect(writeValues(follower.url, 'orders', ['too early'])).rejects.toThrow(/got 50\d/);
    expect(namesIn(join(dir, `broker-${3 - leader}`))).toEqual(['shared']);

    await (await startCopyOf(leader)).printed(/broker started/);
    await expectValues(follower.url, ['shared']);
    await writeValues(follower.url, 'orders', ['clone']);
    await expectValues(follower.url, ['shared', 'clone']);
    await expectValues(original.url, ['shared', 'original']);
  });

  test('a copy of a log directory, and a second cluster, are refused its Redis and change nothing', async () => {
    const redis = await redisForTest();
    await using cluster = await startCluster({
      brokers: 2,
      metadataUrl: redis.url,
      topics: [{ name: 'orders', partitions: 1 }],
    });
    await writeValues(cluster.url, 'orders', ['shared']);
    const before = await api(cluster.url, '/cluster');
    const [copy, other] = [join(temporaryDirectory(), 'copy'), temporaryDirectory()];
    await succeed('cp', ['-r', cluster.logDirOf(1), copy]);
    const journal = readFileSync(join(copy, 'metadata.journal'));

    for (const intruder of [
      await startBroker(1, copy, redis.url),
      highwater(['start', '--dir', other, '--port', await freePort(3), '--metadata', redis.url]),
    ]) {
      await intruder.printed(/^error: .*Another running broker has broker\.id=1.* its own metadata\.url/m);
      expect((await intruder.ended).code).toBe(1);
    }

    expect(readFileSync(join(copy, 'metadata.journal'))).toEqual(journal);
    expect(readdirSync(other)).toEqual(['start.lock']);
    const { brokers, controller } = await api(cluster.url, '/cluster');
    expect([brokers, controller]).toEqual([before.brokers, before.controller]);
    await writeValues(cluster.url, 'orders', ['later']);
    await expectValues(cluster.url, ['shared', 'later']);
  });
});
