import { cpSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { followed, numbered, stoppedAfterHead, text } from './followed.ts';

describe('rotation by copytruncate', () => {
  test.each(['app.log.1', 'app.1.log', 'app.log.old'])(
    'to %s is seen although the file begins as it did before',
    async (name) => {
      const log = await stoppedAfterHead();
      log.append('a\n');
      log.copyAndTruncate(name);
      log.append('head\nb\n');
      await log.readAndStop('head', 'a', 'head', 'b');
      expect(log.state.warnings).toEqual([]);
    },
  );

  test('is seen by a running source, also when each copy overwrites the last', async () => {
    const log = await stoppedAfterHead();
    const expected = ['head'];
    log.start();
    for (const line of ['a', 'b', 'c']) {
      log.append(`${line}\n`);
      log.copyAndTruncate('app.log.1');
      log.append('head\n');
      expected.push(line, 'head');
      await log.has(...expected);
    }
  });

  test('is seen when the very same lines are written again', async () => {
    const log = await stoppedAfterHead();
    log.copyAndTruncate('app.log.1');
    log.append('head\n');
    await log.readAndStop('head', 'head');
  });

  test('twice, with one heading for all files, takes the copies in order and leaves an older one alone', async () => {
    const log = followed();
    log.append('head\nold\n', 'app.log.1');
    log.append('head\n');
    await log.readAndStop('head');
    log.append('a\n');
    log.copyAndTruncate('app.log.2');
    log.append('head\nb\n');
    log.rename('app.log.1', 'app.log.3');
    log.copyAndTruncate('app.log.1');
    log.append('head\nc\n');
    await log.readAndStop('head', 'a', 'head', 'b', 'head', 'c');
  });

  test('loses no file that holds only the heading', async () => {
    const log = await stoppedAfterHead();
    log.append('a\n');
    log.copyAndTruncate('app.log.2');
    log.append('head\n');
    log.copyAndTruncate('app.log.1');
    log.append('head\nb\n');
    await log.readAndStop('head', 'a', 'head', 'head', 'b');
  });

  test('is seen in a folder that has long been unchanged, whose listing is kept', async () => {
    const log = await stoppedAfterHead();
    log.start();
    await log.until(() => expect(Date.now() - statSync(log.at('.')).ctimeMs).toBeGreaterThan(2_300));
    log.append('a\n');
    log.copyAndTruncate('app.log.1');
    log.append('head\nb\n');
    await log.has('head', 'a', 'head', 'b');
  });

  test('repeats nothing when the source has read on between the copy and the truncation', async () => {
    const log = await stoppedAfterHead({ rotationWaitMs: 60_000 });
    log.copy('app.log', 'app.log.1');
    log.append('a\n');
    await log.readAndStop('head', 'a');
    writeFileSync(log.path, 'b\n');
    await log.readAndStop('head', 'a', 'b');
    expect(log.state.warnings).toEqual([expect.stringMatching(/up to byte 7 .* are missed/)]);
  });

  test('is not made up from a backup, which is named and never read', async () => {
    const log = await stoppedAfterHead();
    log.append('a\n');
    log.copy('app.log', 'app.log.20300131');
    log.append('b\n');
    log.start();
    await log.until(() =>
      expect(log.state.warnings).toEqual([expect.stringMatching(/^app.log.20300131 .* 7 bytes/)]),
    );
    await log.has('head', 'a', 'b');
    log.append('c\n');
    log.copyAndTruncate('app.log.1');
    log.append('d\n');
    await log.has('head', 'a', 'b', 'c', 'd');
  });
});

describe('two renames while the source is stopped', () => {
  test.each([
    ['app.1.log', 'app.2.log'],
    ['app.2.log', 'app.1.log'],
    ['app-2030-01-31.log', 'app-2030-02-01.log'],
    ['app-2030-01-31T06-30-00.000.log', 'app-2030-01-31T07-00-00.000.log'],
    ['app2.log', 'app1.log'],
    ['20300131-0630-01-app.log', '20300131-0630-02-app.log'],
    ['archive (1).txt', 'archive (2).txt'],
  ])('to %s and %s lose nothing', async (first, second) => {
    const log = await stoppedAfterHead();
    log.append('a\n');
    log.rename('app.log', first);
    log.append('head\nb\n');
    log.rename('app.log', second);
    log.append('head\nc\n');
    await log.readAndStop('head', 'a', 'head', 'b', 'head', 'c');
    expect(log.state.warnings).toEqual([]);
  });

  test.each([
    ['app-monday.log', 'app-tuesday.log'],
    ['first.txt', 'second.txt'],
    ['app.log.1', 'app.log.saved'],
  ])('to %s and %s, which show no pattern, name the file that is not read', async (first, second) => {
    const log = await stoppedAfterHead();
    log.rename('app.log', first);
    log.append('b\n');
    log.rename('app.log', second);
    log.append('c\n');
    await log.readAndStop('head', 'c');
    expect(log.state.warnings).toEqual([expect.stringContaining(`not read: ${second}.`)]);
  });

  test("leave other programs' files alone, even those that begin alike", async () => {
    const log = await stoppedAfterHead();
    const strangers = ['error.log', 'error.log.1', 'app2.log', 'app-2.log', 'app-error.log', 'myapp.log.1'];
    for (const name of strangers) log.append('head\nforeign\n', name);
    log.append('a\n');
    await log.readAndStop('head', 'a');
    log.rename('app.log', 'app.2.log');
    log.append('b\n');
    for (const name of [...strangers, 'app3.log']) log.append('foreign\n', name);
    log.rename('app.log', 'app.1.log');
    log.append('c\n');
    await log.readAndStop('head', 'a', 'b', 'c');
    expect(log.state.warnings).toEqual([]);
  });

  test.each(['appN-2030-01-D.log', 'appN.D.log', '203001D-appN.log', 'appN.log.D'])(
    "to %s leave another instance's rotations alone",
    async (pattern) => {
      const nameOf = (instance: string, day: string) => pattern.replace('N', instance).replace('D', day);
      const log = await stoppedAfterHead({ name: 'app1.log' });
      for (const [day, line] of Object.entries({ 30: 'b', 31: 'c' })) {
        log.rename('app1.log', nameOf('1', day));
        for (const name of ['app2.log', nameOf('2', day)]) log.append('foreign\n', name);
        log.append(`${line}\n`);
      }
      await log.readAndStop('head', 'b', 'c');
      expect(log.state.warnings).toEqual([]);
    },
  );

  test('lose nothing when the writer adds to the first file last', async () => {
    const log = await stoppedAfterHead();
    log.rename('app.log', 'app.log.2');
    log.append('b\n', 'app.log.1');
    log.append('c\n');
    log.append('a\n', 'app.log.2');
    await log.readAndStop('head', 'a', 'b', 'c');
  });

  test('name the second file if it was removed', async () => {
    const log = await stoppedAfterHead();
    log.rename('app.log', 'app.log.2');
    log.append('c\n');
    await log.readAndStop('head', 'c');
    expect(log.state.warnings).toEqual([expect.stringMatching(/^app.log.1 .* missed/)]);
  });
});

test('lines that a slow writer adds to a rotated file are read after the source has moved on', async () => {
  const log = await stoppedAfterHead();
  log.rename('app.log', 'app.log.1');
  log.append('a\n');
  log.start();
  await log.has('head', 'a');
  log.append('late\n', 'app.log.1');
  await log.has('head', 'a', 'late');
  await log.stop();
  log.append('later\n', 'app.log.1');
  log.rename('app.log.1', 'app.log.2');
  log.rename('app.log', 'app.log.1');
  log.append('b\n');
  await log.readAndStop('head', 'a', 'late', 'later', 'b');
});

test('a file that the source has seen at its path is read, even if it is removed before it is reached', async () => {
  const log = await stoppedAfterHead({ rotationWaitMs: 500 });
  log.rename('app.log', 'app.log.1');
  log.append('b\n');
  log.append('a\n', 'app.log.1');
  const release = log.stall();
  log.start();
  await log.has('head', 'a');
  log.remove('app.log');
  log.append('c\n');
  release();
  await log.has('head', 'a', 'b', 'c');
});

test('files with the same time are read in the order of their present names, although one was seen at the path', async () => {
  const log = await stoppedAfterHead();
  log.append('a\n');
  log.rename('app.log', 'app.log.3');
  log.append('b\n');
  const release = log.stall();
  log.start();
  await log.has('head', 'a');
  log.rename('app.log', 'app.log.2');
  log.append('c\n', 'app.log.1');
  const seconds = Math.ceil(Date.now() / 1000);
  for (const name of ['app.log.2', 'app.log.1']) utimesSync(log.at(name), seconds, seconds);
  log.append('d\n');
  release();
  await log.has('head', 'a', 'b', 'c', 'd');
});

test.each(['renamed', 'removed'])(
  'a line that a truncation cut is joined although the file with its end is then %s',
  async (fate) => {
    const log = await stoppedAfterHead();
    log.append('a\nbegun ');
    log.copyAndTruncate('app.log.2');
    log.append('and ended\n');
    const release = log.stall();
    log.start();
    await log.has('head', 'a');
    if (fate === 'renamed') log.rename('app.log', 'app.log.1');
    else log.remove('app.log');
    log.append('b\n');
    release();
    await log.has('head', 'a', 'begun and ended', 'b');
  },
);

test('files that are removed while the cluster holds the source up are reported', async () => {
  const log = await stoppedAfterHead();
  log.append('a\n');
  const release = log.stall();
  log.start();
  await log.has('head', 'a');
  const stalledMs = Date.now();
  log.remove('app.log');
  log.append('b\n');
  await log.until(() => expect(Date.now() - stalledMs).toBeGreaterThan(1_100));
  log.remove('app.log');
  log.append('c\n');
  release();
  await log.has('head', 'a', 'c');
  expect(log.state.warnings).toEqual([expect.stringMatching(/removed while the source was behind.* missed/)]);
});

describe('a new file with the inode of the old one', () => {
  /** Whether a file system gives an inode out again is up to it, so the position is made to say so. */
  async function replaced(content: string) {
    const log = await stoppedAfterHead();
    const { bornMs = 1 } = log.state.position;
    log.state.position.bornMs = bornMs - 1;
    writeFileSync(log.path, content);
    return log;
  }

  test('is read from its start', async () => {
    const log = await replaced('another\n');
    await log.readAndStop('head', 'another');
    expect(log.state.warnings).toEqual([expect.stringMatching(/up to byte 5 .* missed/)]);
  });

  test('is reported if it begins with all that was read', async () => {
    const log = await replaced('head\nb\n');
    await log.readAndStop('head', 'b');
    expect(log.state.warnings).toEqual([expect.stringMatching(/begins with the same 5 bytes.* missed/)]);
  });
});

test('a folder that is brought to another disk, with new inodes, repeats nothing', async () => {
  const lines = numbered(200);
  const log = followed({ name: 'logs/app.log' });
  log.append(text(lines));
  await log.readAndStop(...lines);
  log.rename('logs/app.log', 'logs/app.log.1');
  log.append(text(lines));
  await log.readAndStop(...lines, ...lines);
  cpSync(log.at('logs'), log.at('moved'), { recursive: true, preserveTimestamps: true });
  rmSync(log.at('logs'), { recursive: true });
  renameSync(log.at('moved'), log.at('logs'));
  log.append('a\n');
  await log.readAndStop(...lines, ...lines, 'a');
  expect(log.state.warnings).toEqual([expect.stringContaining('Unless it is a copy')]);
});

test('a rotated file that is touched is not read again', async () => {
  const log = await stoppedAfterHead();
  log.rename('app.log', 'app.log.2');
  log.append('a\n');
  await log.readAndStop('head', 'a');
  log.rename('app.log', 'app.log.1');
  writeFileSync(log.at('app.log.2'), readFileSync(log.at('app.log.2')));
  log.append('b\n');
  await log.readAndStop('head', 'a', 'b');
});
