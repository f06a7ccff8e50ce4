import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { eventually, highwater, temporaryDirectory } from './commands.ts';

/** Writes a config file, and gives a function that starts one more worker on it. */
export function connector(settings: Record<string, string | number>, dir = temporaryDirectory()) {
  const file = join(dir, `${settings.name}.properties`);
  const lines = Object.entries({ 'retry.backoff.max.ms': 200, ...settings }).map((pair) => pair.join('='));
  writeFileSync(file, lines.join('\n'));
  return (env = {}) => highwater(['connect', file], { env: { ...process.env, ...env } });
}

export async function stopCleanly(worker: ReturnType<typeof highwater>) {
  worker.signalGroup('SIGTERM');
  const { code, stderr } = await worker.ended;
  expect(code, stderr).toBe(0);
}

/** Runs `runSource` or `runSink` in this process until the test ends. */
export function inProcess(run, plugin, options) {
  const stopping = new AbortController();
  const logged: string[] = [];
  const log = (_level: string, message: string) => logged.push(message);
  const ended = run(plugin, { maxBackoffMs: 50, ...options, signal: stopping.signal, log });
  ended.catch(() => {});
  const stop = () => {
    stopping.abort();
    return ended;
  };
  onTestFinished(() => stop().catch(() => {}));
  const logs = (pattern: RegExp) => eventually(() => expect(logged.join('\n')).toMatch(pattern));
  return { ended, stop, logged, logs };
}

/** Reads on in a topic's first partition each time it is called, and gives all its records so far, values as text. */
export function follow(url: string, topic: string) {
  const records = [];
  let offset = 0;
  return async () => {
    for (;;) {
      const response = await fetch(
        `${url}/v1/topics/${topic}/partitions/0/records?offset=${offset}&valueFormat=text`,
      );
      const page = await response.json();
      if (!response.ok) throw new Error(page.detail);
      for (const record of page.records)
        records.push({
          ...record,
          headers: Object.fromEntries(record.headers.map(({ key, value }) => [key, value])),
        });
      if (page.nextOffset === offset) return records;
      offset = page.nextOffset;
    }
  };
}

export const valuesOf = (records: { value: string }[]) => records.map(({ value }) => value);
