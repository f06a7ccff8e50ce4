import { utimesSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { History } from '../src/file/history.ts';
import { followed, numbered, stoppedAfterHead, text } from './followed.ts';

describe('compressed files', () => {
  test.each([true, false])(
    'are read on from the bookmark, and only once (times kept: %s)',
    async (keepsTime) => {
      const [first, second, third] = [numbered(30_000, 'a'), numbered(150_000, 'b'), numbered(3, 'c')];
      const log = followed();
      log.append('from before\n', 'app.log.1');
      log.append(text(first));
      await log.readAndStop(...first);
      log.rename('app.log.1', 'app.log.3');
      log.append('rest\n');
      log.rename('app.log', 'app.log.2');
      log.append(text(second), 'app.log.1');
      for (const name of ['app.log.3', 'app.log.2', 'app.log.1']) log.compress(name, { keepsTime });
      log.append(text(third));
      log.start();
      await log.until(() => expect(log.state.records.at(-1).value).toBe('c 2'));
      expect(log.state.records.map(({ value }) => value).join()).toBe([first, 'rest', second, third].join());
      expect(log.state.warnings).toEqual([]);
    },
  );

  test('are named if they cannot be read, unless they were read before', async () => {
    const log = await stoppedAfterHead();
    log.rename('app.log', 'app.log.1');
    log.append('a\n');
    await log.readAndStop('head', 'a');
    log.rename('app.log.1', 'app.log.4');
    log.compress('app.log.4', { extension: 'xz' });
    log.rename('app.log', 'app.log.3');
    log.append('b\n', 'app.log.2');
    log.compress('app.log.2', { extension: 'xz', keepsTime: false });
    writeFileSync(log.at('app.log.1.gz'), gzipSync('c\n').subarray(0, 12));
    log.append('d\n');
    await log.readAndStop('head', 'a', 'd');
    expect(new Set(log.state.warnings)).toEqual(
      new Set([
        expect.stringMatching(/^app.log.2.xz cannot be read .* missed/),
        expect.stringMatching(/^app.log.1.gz cannot be read \(it is damaged/),
      ]),
    );
  });
});

test('a file that is compressed in a folder which the link has left is not read again', async () => {
  const log = followed();
  const begin = (day: string, line: string) => {
    log.append(`${line}\n`, `${day}/out.log`);
    log.link(`${day}/out.log`);
  };
  begin('2030-01-11', 'a');
  log.start();
  await log.has('a');
  begin('2030-01-12', 'b');
  await log.has('a', 'b');
  await log.stop();
  log.compress('2030-01-11/out.log', { keepsTime: false });
  log.append('c\n');
  // The compression is made the later of the two, as it is for a log that has gone quiet.
  const seconds = Date.now() / 1000 + 10;
  utimesSync(log.at('2030-01-11/out.log.gz'), seconds, seconds);
  await log.readAndStop('a', 'b', 'c');
  begin('2030-01-13', 'd');
  await log.readAndStop('a', 'b', 'c', 'd');
  expect(log.state.warnings).toEqual([]);
});

test('the time of a compressed file is taken to be rounded only if it was copied from the original', () => {
  const history = new History({ sinceMs: 5_000.5, files: [] });
  const isNew = (bornMs: number) =>
    history.isNew({ path: 'app.log.1.gz', size: 20, modifiedMs: 5_000, bornMs });
  expect({ copied: isNew(6_000), own: isNew(5_000), unknown: isNew(0) }).toEqual({
    copied: true,
    own: false,
    unknown: true,
  });
});

test("a compressed file is not read again because the bookmark's file has the same lines and time", async () => {
  const log = await stoppedAfterHead();
  const seconds = Math.floor(Date.now() / 1000);
  log.rename('app.log', 'app.log.2');
  log.append('head\n');
  for (const name of ['app.log.2', 'app.log']) utimesSync(log.at(name), seconds, seconds);
  await log.readAndStop('head', 'head');
  log.rename('app.log', 'app.log.1');
  log.compress('app.log.2', { keepsTime: false });
  log.append('a\n');
  log.start();
  await log.until(() => expect(log.state.records.at(-1).value).toBe('a'));
  expect(log.state.records.map(({ value }) => value)).toEqual(['head', 'head', 'a']);
});

test('an empty file is not named as a possible rotation, even once it is compressed', async () => {
  const log = await stoppedAfterHead();
  log.rename('app.log', 'first.txt');
  log.append('', 'second.txt');
  log.compress('second.txt');
  log.append('a\n');
  await log.readAndStop('head', 'a');
  expect(log.state.warnings).toEqual([]);
});
