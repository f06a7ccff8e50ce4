import {
  appendFileSync,
  copyFileSync,
  mkdtempSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fileSource } from '../src/index.ts';

/** A file, and a source on it that can be stopped and started at its last position. */
function followed(options = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'highwater-test-'));
  const path = join(dir, 'app.log');
  const state = { records: [], warnings: [], position: undefined };
  let stop = async () => {};
  function start() {
    const stopping = new AbortController();
    const source = fileSource({ path, topic: 't', format: 'text', rotationWaitMs: 1, ...options });
    const log = (_level, message) => state.warnings.push(message);
    const running = (async () => {
      for await (const batch of source.read({
        position: state.position,
        signal: stopping.signal,
        log,
        hasDeadLetterTopic: true,
      })) {
        state.records.push(
          ...batch.records.map((record) => ({ ...record, value: record.value?.toString() })),
        );
        state.position = JSON.parse(JSON.stringify(batch.position));
      }
    })().catch((error) => stopping.signal.aborted || state.warnings.push(error.message));
    stop = async () => {
      stopping.abort();
      await running;
    };
  }
  onTestFinished(async () => {
    await stop();
    rmSync(dir, { recursive: true });
  });
  const has = (...values: string[]) =>
    vi.waitFor(() => expect(state.records.map(({ value }) => value)).toEqual(values), {
      timeout: 20_000,
      interval: 2,
    });
  return { path, state, start, stop: () => stop(), has, append: (data) => appendFileSync(path, data) };
}

test('a partial last line waits for its end, across a restart', async () => {
  const file = followed();
  file.append('a\nb');
  file.start();
  await file.has('a');
  await file.stop();
  file.append('c\n');
  file.start();
  await file.has('a', 'bc');
});

test('a renamed file is read to its end before the new one, even once it is deleted', async () => {
  const file = followed();
  file.append('a\n');
  file.start();
  await file.has('a');
  renameSync(file.path, `${file.path}.old`);
  appendFileSync(`${file.path}.old`, 'b\nunended');
  rmSync(`${file.path}.old`);
  file.append('a\n');
  await file.has('a', 'b', 'unended', 'a');
});

test('a file that is replaced by a longer copy, as an editor saves it, is not read again', async () => {
  const file = followed();
  file.append('a\n');
  file.start();
  await file.has('a');
  writeFileSync(`${file.path}.new`, 'a\nb\n');
  renameSync(`${file.path}.new`, file.path);
  await file.has('a', 'b');
  file.append('c\n');
  await file.has('a', 'b', 'c');
});

test('a truncation is seen even if the file has grown past the position, and the copy gives the rest', async () => {
  const file = followed();
  file.append('a\n');
  file.start();
  await file.has('a');
  file.append('b\n');
  copyFileSync(file.path, `${file.path}.1`);
  writeFileSync(file.path, 'longer than before\n');
  await file.has('a', 'b', 'longer than before');
  expect(file.state.warnings).toEqual([]);
});

test.each(['rename', 'copytruncate'])('two rotations by %s while it is stopped lose nothing', async (how) => {
  const file = followed();
  const rotate = () => {
    if (how === 'rename') return renameSync(file.path, `${file.path}.1`);
    copyFileSync(file.path, `${file.path}.1`);
    truncateSync(file.path);
  };
  writeFileSync(`${file.path}.3`, 'from before\n');
  file.append('a\n');
  file.start();
  await file.has('a');
  await file.stop();
  file.append('b\n');
  rotate();
  file.append('c\n');
  renameSync(`${file.path}.1`, `${file.path}.2`);
  rotate();
  file.append('d\n');
  file.start();
  await file.has('a', 'b', 'c', 'd');
});

test('a file that has gone is reported', async () => {
  const file = followed();
  file.append('a\n');
  file.start();
  await file.has('a');
  await file.stop();
  rmSync(file.path);
  file.append('b\n');
  file.start();
  await file.has('a', 'b');
  expect(file.state.warnings).toEqual([expect.stringContaining('are missed')]);
});

test('NDJSON keeps its bytes, and a bad line keeps its number, however the file was saved', async () => {
  const file = followed({ format: 'ndjson', keyField: 'a.id', maxLineBytes: 40 });
  const [good, long, rounded] = ['{"a":{"id":7},"n":1.0}', 'x'.repeat(50), '{"a":{"id":9007199254740993}}'];
  file.append(`\uFEFF${good}\r\n\r\n {oops\r${long}\n${rounded}\n\0\0 ${good} `);
  file.start();
  await file.has(good, ' {oops', long.slice(0, 40), long.slice(40), rounded, good);
  expect(
    file.state.records.map(({ key, error }) => key ?? error.replace(` of ${file.path}`, '').slice(0, 19)),
  ).toEqual([
    '7',
    'Line 3 is not JSON ',
    'Line 4 is longer th',
    'Line 4 is longer th',
    'Line 5 has no strin',
    '7',
  ]);
});

test('lines of any length come whole or in pieces, with no byte lost', async () => {
  const line = fc.tuple(
    fc.constantFrom(1, 99_999, 100_000, 100_001, 262_143, 600_000),
    fc.constantFrom('\n', '\r\n'),
  );
  const property = fc.asyncProperty(fc.array(line, { minLength: 1, maxLength: 5 }), async (lines) => {
    const file = followed({ maxLineBytes: 100_000 });
    file.append(`${lines.map(([length, end], index) => String(index).repeat(length) + end).join('')}end\n`);
    file.start();
    await vi.waitFor(() => expect(file.state.records.at(-1)?.value).toBe('end'), {
      timeout: 20_000,
      interval: 2,
    });
    for (const [index, [length]] of lines.entries()) {
      const own = file.state.records.filter(({ value }) => value[0] === String(index));
      expect(own.reduce((sum, { value }) => sum + value.length, 0)).toBe(length);
      for (const { error } of own)
        expect(error?.split(' of ')[0]).toBe(length > 100_000 ? `Line ${index + 1}` : undefined);
    }
    await file.stop();
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
});
