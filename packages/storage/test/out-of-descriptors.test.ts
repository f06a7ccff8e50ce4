import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { CONFIG, temporaryFolder } from './helpers.ts';

const PROGRAM = fileURLToPath(new URL('./programs/starved-logs.ts', import.meta.url));

test('logs are made, written, read, reopened and removed while the process has no descriptor left', async () => {
  const command = ['ulimit -n 256 && exec "$@"', 'sh', process.execPath, '--import', 'tsx', PROGRAM];
  const { stdout } = await promisify(execFile)('sh', [
    '-c',
    ...command,
    temporaryFolder(),
    JSON.stringify({ ...CONFIG, segmentBytes: 200 }),
  ]);
  const values = Array.from({ length: 12 }, (_, index) => `${index}`);
  expect(JSON.parse(stdout)).toEqual({
    starved: [values, values, values],
    renamed: 'before, after',
    later: [...values, 'later'],
  });
});
