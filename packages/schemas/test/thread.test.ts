import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test } from 'vitest';
import { SchemaThread } from '../src/engine/thread.ts';

/** Takes long enough over each job to be watched. */
const SLOW_PROGRAM = `
  import { parentPort } from 'node:worker_threads';
  parentPort.on('message', ({ values }) =>
    setTimeout(() => parentPort.postMessage({ outcomes: [{ inspected: {} }], values }), 150));`;

test('a thread does not keep the result of a job that it has watched', async () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const program = new URL(`data:text/javascript,${encodeURIComponent(SLOW_PROGRAM)}`);
  const thread = new SchemaThread(program, { onSlowJob() {} });
  onTestFinished(() => thread.close());
  const result = await thread.run({ kind: 'parse', source: {} }).then((value) => new WeakRef(value));
  await expect
    .poll(
      () => {
        collect();
        return result.deref() === undefined;
      },
      { timeout: 5000 },
    )
    .toBe(true);
});
