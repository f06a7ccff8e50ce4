import { expect, test } from 'vitest';
import { fileSink, fileSource, httpSink, runSink, runSource } from '../src/index.ts';

/** A worker that is not refused ends at once, and connects to nothing. */
const worker = { name: 'w', bootstrap: '127.0.0.1:1', signal: AbortSignal.abort() };
const source = { async *read() {} };
const sink = { async write() {} };

test.each([
  [
    /runSource .*"deadletterTopic". Use deadLetterTopic/,
    () => runSource(source, { ...worker, deadletterTopic: 'd' }),
  ],
  [
    /runSink .*"fromBeginning". Use from/,
    () => runSink(sink, { ...worker, topics: ['t'], fromBeginning: true }),
  ],
  [/runSink needs topics/, () => runSink(sink, worker)],
  [/fileSource .*"keyfield". Use keyField/, () => fileSource({ path: 'a', topic: 't', keyfield: 'id' })],
  [/no format "csv"/, () => fileSource({ path: 'a', topic: 't', format: 'csv' })],
  [/keyField needs/, () => fileSource({ path: 'a', topic: 't', format: 'text', keyField: 'id' })],
  [/fileSink .*"fromat". Use format/, () => fileSink({ path: 'a', fromat: 'record' })],
  [/no format "values"/, () => fileSink({ path: 'a', format: 'values' })],
  [/httpSink .*"timeout". Use timeoutMs/, () => httpSink({ url: 'http://127.0.0.1:1', timeout: 5 })],
  [/timeoutMs is NaN/, () => httpSink({ url: 'http://127.0.0.1:1', timeoutMs: Number.NaN })],
])('an option that would be ignored is refused: %s', async (message, call) => {
  await expect(async () => call()).rejects.toThrow(message);
});
