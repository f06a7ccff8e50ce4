import { expect, test } from 'vitest';
import { MemoryDisk } from '../src/memory/memory-disk.ts';
import { seededRandom, settle } from './helpers.ts';

/** What a power cut leaves of a synced file with an unsynced end, and of a synced file with an unsynced name. */
async function afterPowerCut(seed) {
  const memory = new MemoryDisk({ random: seededRandom(seed) });
  const disk = memory.mount();
  const file = disk.open('/a', 'empty');
  file.writeNow(Buffer.from('synced'), 0);
  const syncs = Promise.all([file.sync(), disk.syncFolder('/')]);
  file.writeNow(Buffer.alloc(2000, 'x'), 6);
  await syncs;
  await disk.writeFile('/b', Buffer.from('b'), { sync: true });
  memory.cutPower();
  return `${memory.listFiles()} ${memory.readFile('/a')}`;
}

test('a power cut keeps what was synced, and loses the rest in ways that the seed decides', async () => {
  const seeds = [...Array(60).keys()];
  const outcomes = await Promise.all(seeds.map(afterPowerCut));
  expect(await Promise.all(seeds.map(afterPowerCut))).toEqual(outcomes);
  for (const outcome of outcomes) expect(outcome).toMatch(/^\/a(,\/b)? synced/);
  for (const shape of [/^\/a /, /\/b/, /synced$/, /syncedx{1,1999}$/, /x{2000}$/, /\0x/])
    expect(outcomes).toContainEqual(expect.stringMatching(shape));
});

test('a killed process keeps its writes, loses its lock, and does nothing more', async () => {
  const memory = new MemoryDisk({ random: seededRandom(1), delay: async () => {} });
  const disk = memory.mount();
  const lock = await disk.lock('/lock');
  expect(await memory.mount().lock('/lock')).toBeUndefined();
  const file = disk.open('/a', 'empty');
  file.writeNow(Buffer.from('kept'), 0);
  const pending = disk.remove('/a');
  memory.killProcess();

  expect(await memory.mount().lock('/lock')).toBeDefined();
  lock.release();
  file.writeNow(Buffer.from('late'), 0);
  disk.open('/a', 'empty');
  expect(await Promise.race([pending, file.sync(), settle().then(() => 'still waiting')])).toBe(
    'still waiting',
  );
  expect(String(memory.readFile('/a'))).toBe('kept');
  expect(await memory.mount().lock('/lock')).toBeUndefined();
});

test('what a failed sync covered is readable, yet no later sync stores it', async () => {
  const memory = new MemoryDisk({ random: () => 0.99 });
  memory.replaceFile('/a', Buffer.alloc(0));
  const file = memory.mount().open('/a', 'existing');
  file.writeNow(Buffer.from('lost'), 0);
  memory.failSyncs('EIO');
  await expect(file.sync()).rejects.toMatchObject({ code: 'EIO' });
  memory.heal();
  await file.sync();
  expect(String(memory.readFile('/a'))).toBe('lost');
  memory.cutPower();
  expect(memory.readFile('/a')).toHaveLength(0);
});
