import { appendFileSync, copyFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sharedCluster } from '../support/client.ts';
import { eventually, temporaryDirectory } from '../support/commands.ts';
import { connector, follow, stopCleanly, valuesOf } from '../support/connect.ts';

const shared = sharedCluster({ brokers: 1 });

/** A log whose line `head` a worker has stored before it stopped. */
async function stoppedAfterHead(topic: string) {
  const dir = temporaryDirectory();
  const settings = { connector: 'file-source', file: 'app.log', format: 'text', 'rotation.wait.ms': 1 };
  const start = connector(
    { ...settings, name: topic, topic, 'bootstrap.servers': shared.cluster.bootstrap },
    dir,
  );
  const read = follow(shared.cluster.url, topic);
  async function runUntil(...lines: string[]) {
    const worker = start();
    await eventually(async () => expect(valuesOf(await read())).toEqual(lines));
    await stopCleanly(worker);
    expect(worker.output.stderr).not.toContain('missed');
  }
  const path = join(dir, 'app.log');
  writeFileSync(path, 'head\n');
  await runUntil('head');
  return { dir, path, runUntil };
}

test('a worker finds a log that was copied and truncated while it was stopped, and begins as it did before', async () => {
  const { path, runUntil } = await stoppedAfterHead('truncated');
  appendFileSync(path, 'a\n');
  copyFileSync(path, `${path}.1`);
  writeFileSync(path, 'head\nb\n');
  await runUntil('head', 'a', 'head', 'b');
});

test('a worker reads both files that were rotated while it was stopped, with a number inside their names', async () => {
  const { dir, path, runUntil } = await stoppedAfterHead('renamed');
  appendFileSync(path, 'a\n');
  renameSync(path, join(dir, 'app.1.log'));
  writeFileSync(path, 'b\n');
  renameSync(join(dir, 'app.1.log'), join(dir, 'app.2.log'));
  renameSync(path, join(dir, 'app.1.log'));
  writeFileSync(path, 'c\n');
  await runUntil('head', 'a', 'b', 'c');
});
