import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openStore } from '@highwater/metadata';
import { StartupError } from '@highwater/protocol';
import { expect, onTestFinished, test, vi } from 'vitest';
import { launch, temporaryDirectory } from '../support/commands.ts';
import { commit, leaseRequest, look, openForTest } from '../support/stores.ts';

const startCounter = (url: string, times: number) =>
  launch(process.execPath, [
    '--import',
    'tsx',
    join(import.meta.dirname, '../support/store-counter.ts'),
    url,
    times,
  ]);

const numbersIn = (text: string) => text.trim().split('\n').map(Number);

test('processes that race to create and to change the store lose no update', async () => {
  const url = `file:${join(temporaryDirectory(), 'new.folder')}`;
  const results = await Promise.all([1, 2, 3].map(() => startCounter(url, 200).ended));
  expect(results).toMatchObject([1, 2, 3].map(() => ({ code: 0, stderr: '' })));
  const committed = results.flatMap(({ stdout }) => numbersIn(stdout)).sort((a, b) => a - b);
  expect(committed).toEqual(Array.from({ length: 600 }, (_, index) => index + 1));
  expect(new Map((await look(await openForTest(url))).changes).get('/count')).toBe('600');
});

test('a process can open the store while its last user closes it', async () => {
  const script = `
    import { openStore } from '@highwater/metadata';
    for (let round = 0; round < 300; round++) {
      await (await openStore(process.argv[1])).close();
      await new Promise((resolve) => setTimeout(resolve, round % 3));
    }`;
  const args = ['--import', 'tsx', '--input-type=module', '-e', script, `file:${temporaryDirectory()}`];
  const runs = [1, 2].map(() => launch(process.execPath, args, { cwd: import.meta.dirname }).ended);
  expect(await Promise.all(runs)).toMatchObject([1, 2].map(() => ({ code: 0, stderr: '' })));
});

test('a killed writer loses no acknowledged commit, and leaves the store writable', async () => {
  const url = `file:${temporaryDirectory()}`;
  const store = await openForTest(url);
  const { cursor } = await look(store);
  const counter = startCounter(url, 1_000_000);
  await counter.printed(/^100$/m);
  counter.child.kill('SIGKILL');
  const acknowledged = numbersIn((await counter.ended).stdout).at(-1) as number;
  // LMDB shows a commit that was killed on its last step only once another writer has taken the lock.
  await store.acquireLease(leaseRequest('/after', 'survivor'));
  const next = await commit(store, ['/after', '']);
  expect(next.instance).toBe(cursor.instance);
  expect(next.revision).toBeGreaterThan(acknowledged);
});

test.each([
  ['process.exit(3)', { code: null }],
  ['afterLastStoreWrite(() => process.exit(3))', { code: 3 }],
])('%s during a write ends the process, and leaves the store writable', async (exit, ending) => {
  const url = `file:${temporaryDirectory()}`;
  const script = `
    import { afterLastStoreWrite, openStore } from '@highwater/metadata';
    const store = await openStore(process.argv[1]);
    void store.acquireLease({ name: '/l', holder: 'x', value: '', ttlMs: 1000 });
    await new Promise(setImmediate);
    ${exit};`;
  const args = ['--import', 'tsx', '--input-type=module', '-e', script, url];
  expect(await launch(process.execPath, args, { cwd: import.meta.dirname }).ended).toMatchObject(ending);
  await commit(await openForTest(url), ['/after', '']);
});

test("another process's commit wakes a waiting read without any timer", async () => {
  const url = `file:${temporaryDirectory()}`;
  const store = await openForTest(url);
  const { cursor } = await look(store);
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const [update] = await Promise.all([look(store, cursor, 600_000), startCounter(url, 1).ended]);
  expect(update.changes).toContainEqual(['/count', '1']);
});

test('a write that a frozen process blocks is rejected, and is not applied later', async () => {
  const dir = temporaryDirectory();
  const store = await openForTest(`file:${dir}`);
  const { cursor } = await look(store);
  const script = `require('lmdb').open({ path: process.argv[1], noSubdir: false, overlappingSync: false }).transactionSync(() => {
    require('node:fs').writeSync(1, 'locked');
    process.kill(process.pid, 'SIGSTOP');
  })`;
  const blocker = launch(process.execPath, ['-e', script, dir]);
  await blocker.printed(/locked/);

  await expect(store.transact(cursor, [['/late', '']])).rejects.toThrow('frozen process');
  expect((await look(store)).cursor).toEqual(cursor);
  blocker.child.kill('SIGKILL');
  await vi.waitFor(() => store.acquireLease(leaseRequest('/l', 'x')), 30_000);
  expect(await look(store)).toMatchObject({ cursor: { revision: 0 }, changes: [] });
});

test('stays one instance when reopened, and a copy of it is another', async () => {
  const [dir, copy] = [temporaryDirectory(), temporaryDirectory()];
  const first = await openStore(`file:${dir}`);
  const cursor = await commit(first, ['/a', '1']);
  await first.close();
  cpSync(dir, copy, { recursive: true });
  expect(await look(await openForTest(`file:${dir}`), cursor)).toMatchObject({ cursor, snapshot: false });
  expect(await look(await openForTest(`file:${copy}`), cursor)).toMatchObject({
    snapshot: true,
    changes: [['/a', '1']],
  });
});

test('leases ignore a change of the date, and end with a reboot', async () => {
  const store = await openForTest(`file:${temporaryDirectory()}`);
  await store.acquireLease(leaseRequest('/l', 'x'));
  onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
  vi.setSystemTime('2099-01-01');
  expect((await look(store)).leases.size).toBe(1);
  vi.spyOn(process.hrtime, 'bigint').mockReturnValue(0n);
  expect((await look(store)).leases.size).toBe(0);
});

test('stops serving once its directory is deleted', async () => {
  const dir = temporaryDirectory();
  const store = await openForTest(`file:${dir}`);
  rmSync(dir, { recursive: true });
  await expect(look(store)).rejects.toThrow('deleted or replaced');
  await expect(store.acquireLease(leaseRequest('/l', 'x'))).rejects.toThrow('deleted or replaced');
});

test('a path that is not a directory stops the start', async () => {
  const path = join(temporaryDirectory(), 'file');
  writeFileSync(path, '');
  const error = await openStore(`file:${path}`).catch((reason) => reason);
  expect(error).toBeInstanceOf(StartupError);
  expect(error.message).toContain(`file:${path} (metadata.url)`);
});

test('a damaged file stops the start with a message', async () => {
  const dir = temporaryDirectory();
  writeFileSync(join(dir, 'data.mdb'), Buffer.alloc(20_000, 'damage'));
  const { code, stderr } = await startCounter(`file:${dir}`, 1).ended;
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('StartupError') });
});
