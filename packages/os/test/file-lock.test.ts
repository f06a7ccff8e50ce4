import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { tryLockFile } from '../src/index.ts';

function lockPath() {
  const folder = mkdtempSync(join(tmpdir(), 'highwater-lock-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, 'lock');
}

test('a lock has one holder, also within a process, and a refused attempt does not loosen it', () => {
  const path = lockPath();
  const lock = tryLockFile(path);
  expect([tryLockFile(path), tryLockFile(path)]).toEqual([undefined, undefined]);
  lock.release();
  tryLockFile(path).release();
});

test("another process's lock holds until that process is killed", async () => {
  const path = lockPath();
  const script = `const { tryLockFile } = await import(${JSON.stringify(new URL('../src/index.ts', import.meta.url))});
    console.log(tryLockFile(${JSON.stringify(path)}) ? 'locked' : 'refused');
    process.stdin.resume();`;
  const child = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script]);
  onTestFinished(() => void child.kill('SIGKILL'));
  expect(String(await once(child.stdout, 'data')).trim()).toBe('locked');
  expect(tryLockFile(path)).toBeUndefined();
  child.kill('SIGKILL');
  await once(child, 'exit');
  tryLockFile(path).release();
});

test('it and the lock that Highwater 0.1.0 takes refuse each other', () => {
  const { tryLock } = createRequire(import.meta.url)('fs-native-extensions');
  const path = lockPath();
  const fd = openSync(path, 'a');
  const lock = tryLockFile(path);
  expect(tryLock(fd)).toBe(false);
  lock.release();
  expect(tryLock(fd)).toBe(true);
  expect(tryLockFile(path)).toBeUndefined();
  closeSync(fd);
});

test('a path that cannot be opened is an error, and not a lock that is held', () => {
  expect(() => tryLockFile(join(lockPath(), 'lock'))).toThrow('ENOENT');
});
