import { appendFileSync, copyFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { followed } from './followed.ts';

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

test.each([
  ['app.log.bak', 'a', 'running'],
  ['app.log~', 'a', 'stopped'],
  ['app.log.bak', 'a', 'stopped for two saves'],
  ['app.log.old', 'a'.repeat(2_000), 'running'],
])(
  'an editor that keeps the old file as %s does not have it read again (%#)',
  async (backup, first, worker) => {
    const file = followed();
    const lines = [first];
    function save(line: string) {
      lines.push(line);
      file.append(`${lines.join('\n')}\n`, '.draft');
      file.rename('app.log', backup);
      file.rename('.draft', 'app.log');
    }
    file.append(`${first}\n`);
    file.start();
    for (const line of ['b', 'c']) {
      await file.has(...lines);
      if (worker !== 'running') await file.stop();
      save(line);
      if (worker === 'stopped for two saves') save(line + line);
      if (worker !== 'running') file.start();
    }
    await file.has(...lines);
    file.append('d\n');
    await file.has(...lines, 'd');
  },
);

test.each([
  ['text', 'running', ['one\ntwo h', 'al', 'ves\nend\n'], ['one', 'two halves', 'end']],
  ['ndjson', 'stopped', ['1\n{"n', '":', '2}\n3\n'], ['1', '{"n":2}', '3']],
])(
  'a %s line that copytruncate cuts in two is stored whole, with the worker %s',
  async (format, worker, parts, lines) => {
    const file = followed({ format });
    file.append(parts[0]);
    file.start();
    await file.has(lines[0]);
    if (worker === 'stopped') await file.stop();
    file.copyAndTruncate('app.log.1');
    file.append(parts[1]);
    if (worker === 'stopped') file.start();
    await file.until(() => expect(file.state.position.isCopy).toBe(true));
    file.append(parts[2]);
    await file.has(...lines);
    await file.stop();
    file.append('4\n');
    file.start();
    await file.has(...lines, '4');
    expect(file.state.warnings).toEqual([]);
  },
);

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
  const [good, long, fraction] = ['{"a":{"id":7},"n":1.0}', 'x'.repeat(50), '{"a":{"id":0.5}}'];
  file.append(`\uFEFF${good}\r\n\r\n {oops\r${long}\n${fraction}\n\0\0 ${good} `);
  file.start();
  await file.has(good, ' {oops', long.slice(0, 40), long.slice(40), fraction, good);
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

test('a key keeps every digit of a whole number, and no other number is rounded into one', async () => {
  const keys = {
    '9007199254740993': '9007199254740993',
    '9007199254740992': '9007199254740992',
    '-123456789012345678901234567890': '-123456789012345678901234567890',
    '1000000000000000000000': '1000000000000000000000',
    '7.0': '7',
    '1.0000000000000000001': undefined,
    '9007199254740990.5': undefined,
    '1e-400': undefined,
  };
  const lines = Object.keys(keys).map((number) => `{"id":${number}}`);
  const file = followed({ format: 'ndjson', keyField: 'id' });
  file.append(`${lines.join('\n')}\n`);
  await file.readAndStop(...lines);
  expect(file.state.records.map(({ key, error }) => key ?? error)).toEqual(
    Object.values(keys).map((key) => key ?? expect.stringContaining('no string, boolean or whole number')),
  );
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
