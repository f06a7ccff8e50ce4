// These tests rotate a log just before the source's first call to the file system, then before its second, and so on.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { eagerSource, followed } from './followed.ts';

type Log = ReturnType<typeof followed>;

/** Stands between the source and the folder in `disk.folder`, until the test ends. */
function watchedDisk(hasBirthTimes: boolean) {
  const disk = {
    folder: '',
    beforeCall: () => {},
    /** The inode that the source is shown in place of a real one. */
    shownInodes: new Map<bigint, bigint>(),
    openInodes: new Map<number, bigint>(),
  };
  const shown = (stats) =>
    Object.assign(stats, {
      ino: disk.shownInodes.get(stats.ino) ?? stats.ino,
      birthtimeNs: hasBirthTimes ? stats.birthtimeNs : 0n,
    });
  // The calls are synchronous underneath, so that none is in flight during a rotation.
  const calls = {
    readdir: fs.readdirSync,
    realpath: fs.realpathSync,
    stat: (path, options) => shown(fs.statSync(path, options)),
    open(path) {
      const fd = fs.openSync(path, 'r');
      disk.openInodes.set(fd, fs.fstatSync(fd, { bigint: true }).ino);
      return {
        stat: async (options) => shown(fs.fstatSync(fd, options)),
        read: async (buffer, ...range) => ({ buffer, bytesRead: fs.readSync(fd, buffer, ...range) }),
        async close() {
          disk.openInodes.delete(fd);
          fs.closeSync(fd);
        },
      };
    },
  };
  for (const [name, call] of Object.entries(calls)) {
    const real = fs.promises[name];
    const spy = vi.spyOn(fs.promises, name).mockImplementation(async (path, ...rest) => {
      if (!String(path).startsWith(disk.folder)) return real(path, ...rest);
      disk.beforeCall();
      return call(path, ...rest);
    });
    onTestFinished(() => {
      spy.mockRestore();
      syncBuiltinESMExports();
    });
  }
  syncBuiltinESMExports();
  return disk;
}

/** Waits until a file that is created now is younger than every file so far, however coarse the kernel's clock is. */
function waitForClockTick(log: Log) {
  const touch = () => {
    fs.utimesSync(log.at('.'), 0, 0);
    return fs.statSync(log.at('.')).ctimeMs;
  };
  const beganMs = touch();
  while (touch() === beganMs);
}

/** Compresses the copies, and makes a new app.log.1. Unless the old one is open, the new one gets its inode. */
function rotateOntoSameInode(log: Log, copies: number, disk: ReturnType<typeof watchedDisk>) {
  const inodeOfCopy = () => fs.statSync(log.at('app.log.1'), { bigint: true }).ino;
  const old = inodeOfCopy();
  for (let age = copies; age > 0; age--) {
    log.compress(`app.log.${age}`);
    log.rename(`app.log.${age}.gz`, `app.log.${age + 1}.gz`);
  }
  waitForClockTick(log);
  log.copyAndTruncate('app.log.1');
  if (![...disk.openInodes.values()].includes(old))
    disk.shownInodes.set(inodeOfCopy(), old).set(old, inodeOfCopy());
}

describe.each([true, false])(
  'on a file system that reuses inodes (times of creation: %s)',
  (hasBirthTimes) => {
    test.each([[['a']], [['a', 'b']]])(
      'a new copy is not taken for the one that had its name and inode, after the copies %j',
      async (copied) => {
        const disk = watchedDisk(hasBirthTimes);
        const lines = [...copied, 'c', 'd'].flatMap((line) => ['head', line]);
        for (let callsFirst = 0, hadCaughtUp = false; !hadCaughtUp; callsFirst++) {
          const log = followed({ sourceOf: eagerSource });
          disk.folder = log.at('.');
          disk.shownInodes.clear();
          log.append('head\n');
          await log.readAndStop('head');
          for (const [index, line] of copied.entries()) {
            log.append(`${line}\n`);
            log.copyAndTruncate(`app.log.${copied.length - index}`);
            log.append('head\n');
            waitForClockTick(log);
          }
          log.append('c\n');
          const { records, warnings } = log.state;
          let calls = 0;
          disk.beforeCall = () => {
            if (calls++ !== callsFirst) return;
            hadCaughtUp = records.at(-1).value === 'c';
            rotateOntoSameInode(log, copied.length, disk);
            log.append('head\nd\n');
          };
          log.start();
          await log.until(() => expect(records.at(-1).value).toBe('d'));
          await log.stop();
          const outcome = { lines: records.map(({ value }) => value), warnings };
          expect(outcome, `after ${callsFirst} calls`).toEqual({ lines, warnings: [] });
        }
      },
    );
  },
);

test('a file that is compressed just as the source leaves it is not taken to be continued by the next', async () => {
  const disk = watchedDisk(true);
  for (let callsFirst = 0, hadCaughtUp = false; !hadCaughtUp; callsFirst++) {
    const log = followed({ sourceOf: eagerSource });
    disk.folder = log.at('.');
    log.append('head\n');
    log.start();
    await log.has('head');
    const { records, warnings } = log.state;
    log.rename('app.log', 'app.log.1');
    log.append('head\na\n');
    // The file is given an old time, so that the source does not wait for its writer.
    fs.utimesSync(log.at('app.log.1'), 1, 1);
    let calls = 0;
    disk.beforeCall = () => {
      if (calls++ !== callsFirst) return;
      hadCaughtUp = records.at(-1).value === 'a';
      log.compress('app.log.1', { keepsTime: false });
      log.append('b\n');
    };
    await log.until(() => expect(records.at(-1).value).toBe('b'));
    await log.stop();
    const outcome = { lines: records.map(({ value }) => value), warnings };
    expect(outcome, `after ${callsFirst} calls`).toEqual({ lines: ['head', 'head', 'a', 'b'], warnings: [] });
  }
});

test('a copy and truncation just as the source starts loses no bookmark', async () => {
  const disk = watchedDisk(true);
  for (let callsFirst = 0, hadCaughtUp = false; !hadCaughtUp; callsFirst++) {
    const log = followed({ sourceOf: eagerSource });
    disk.folder = log.at('.');
    log.append('a\n');
    await log.readAndStop('a');
    log.append('b\n');
    const { records, warnings } = log.state;
    let calls = 0;
    disk.beforeCall = () => {
      if (calls++ !== callsFirst) return;
      hadCaughtUp = records.at(-1).value === 'b';
      log.copyAndTruncate('app.log.1');
      log.append('c\n');
    };
    log.start();
    await log.until(() => expect(records.at(-1).value).toBe('c'));
    await log.stop();
    const outcome = { lines: records.map(({ value }) => value), warnings };
    expect(outcome, `after ${callsFirst} calls`).toEqual({ lines: ['a', 'b', 'c'], warnings: [] });
  }
});
