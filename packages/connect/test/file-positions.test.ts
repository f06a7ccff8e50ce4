import { statSync, utimesSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { followed } from './followed.ts';

/** A log with an older rotation, and the position that version 0.1.0 stored after its line `head`. */
function leftByOldVersion() {
  const log = followed();
  log.append('head\nfrom before\n', 'app.log.3');
  log.append('head\n');
  const { ino, mtimeNs } = statSync(log.path, { bigint: true });
  log.state.position = {
    path: log.path,
    line: 2,
    inLongLine: false,
    offset: 5,
    headBytes: 5,
    mark: '3kHABaAJzqjE0dynGoOcXgAuY--P8U5Cda2mohsJ0Jg',
    inode: String(ino),
    modifiedMs: Number(mtimeNs) / 1e6,
  };
  return log;
}

describe('a position that version 0.1.0 stored', () => {
  test('goes on in its file', async () => {
    const log = leftByOldVersion();
    log.append('a\n');
    await log.readAndStop('a');
    log.rename('app.log', 'app.log.1');
    log.append('b\n');
    await log.readAndStop('a', 'b');
    expect(log.state.warnings).toEqual([]);
  });

  test.each(['rename', 'copytruncate'])(
    'goes on through two rotations by %s during the upgrade',
    async (how) => {
      const log = leftByOldVersion();
      // A worker takes longer to stop than the clock takes to tick.
      await log.until(() => expect(Date.now() - log.state.position.modifiedMs).toBeGreaterThan(20));
      const rotate = (to: string) => (how === 'rename' ? log.rename('app.log', to) : log.copyAndTruncate(to));
      log.append('a\n');
      rotate('app.log.2');
      log.append('head\nb\n');
      rotate('app.log.1');
      log.append('head\nc\n');
      await log.readAndStop('a', 'head', 'b', 'head', 'c');
      expect(log.state.warnings).toEqual([]);
    },
  );

  test('before it had read a line goes on with the files that were written since', async () => {
    const log = followed();
    log.append('from before\n', 'app.log.2');
    const modifiedMs = Number(statSync(log.at('app.log.2'), { bigint: true }).mtimeNs) / 1e6;
    log.state.position = { path: log.path, modifiedMs };
    await log.until(() => expect(Date.now() - modifiedMs).toBeGreaterThan(20));
    log.append('a\n', 'app.log.1');
    log.append('b\n');
    await log.readAndStop('a', 'b');
  });
});

test('a position stays small, however many rotated files there are', async () => {
  const log = followed();
  const lines = Array.from({ length: 20 }, (_, number) => `line ${number}`);
  for (const number of lines.keys()) log.append('from before\n', `app.log.${1000 + number}`);
  await log.until(() => expect(Date.now() - statSync(log.at('app.log.1019')).mtimeMs).toBeGreaterThan(20));
  log.append('first\n');
  await log.readAndStop('first');
  for (const [number, line] of lines.entries()) {
    log.rename('app.log', `app.log.${2000 + number}`);
    log.append(`${line}\n`);
  }
  await log.until(() => expect(Date.now() - statSync(log.path).mtimeMs).toBeGreaterThan(20));
  log.append('last\n');
  await log.readAndStop('first', ...lines, 'last');
  expect(JSON.stringify(log.state.position).length).toBeLessThan(3_000);
});

test('an idle source stores no more positions, even beside many files that have the same time', async () => {
  const log = followed();
  for (let number = 1; number <= 20; number++) {
    log.append('from before\n', `app.log.${number}`);
    utimesSync(log.at(`app.log.${number}`), 1_000, 1_000);
  }
  log.append('a\n');
  log.start();
  await log.has('a');
  const [{ position }, idleSinceMs] = [log.state, Date.now()];
  await log.until(() => expect(Date.now() - idleSinceMs).toBeGreaterThan(300));
  expect(log.state.position).toBe(position);
});

test('a source that is given another path starts that file, and leaves its older rotations alone', async () => {
  const [before, log] = [followed(), followed()];
  before.append('a\n');
  await before.readAndStop('a');
  log.state.position = before.state.position;
  log.append('from before\n', 'app.log.1');
  log.append('b\n');
  await log.readAndStop('b');
});
