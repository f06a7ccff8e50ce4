import {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, vi } from 'vitest';
import { Tailer } from '../src/file/tailer.ts';
import { fileSource } from '../src/index.ts';

/** This source polls every millisecond, so that it meets the writer in the middle of a rotation. */
export const eagerSource = (options) => ({
  read: (context) =>
    new Tailer({ ...options, maxLineBytes: 10_000 }, options.rotationWaitMs, context).batches(1),
});

/** A folder with a log in it, and a source on the log that can be stopped and started at its last position. */
export function followed({ name = 'app.log', sourceOf = fileSource, ...options } = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'highwater-test-')));
  const at = (name: string) => join(dir, name);
  const path = at(name);
  const state = { records: [], warnings: [], position: undefined };
  let stop = async () => {};
  /** The source waits for this after each batch, as it does for a slow cluster. */
  let stored = Promise.resolve();
  function start() {
    const stopping = new AbortController();
    const source = sourceOf({ path, topic: 't', format: 'text', rotationWaitMs: 1, ...options });
    const log = (_level, message) => state.warnings.push(message.replaceAll(`${dir}/`, ''));
    const context = { position: state.position, signal: stopping.signal, log, hasDeadLetterTopic: true };
    const running = (async () => {
      for await (const batch of source.read(context)) {
        // As with a worker that is killed, the batch in hand is not stored.
        if (stopping.signal.aborted) return;
        state.records.push(
          ...batch.records.map((record) => ({ ...record, value: record.value?.toString() })),
        );
        state.position = JSON.parse(JSON.stringify(batch.position));
        await stored;
      }
    })().catch((error) => stopping.signal.aborted || state.warnings.push(error.stack));
    stop = async () => {
      stopping.abort();
      await running;
    };
  }
  onTestFinished(async () => {
    await stop();
    rmSync(dir, { recursive: true });
  });
  const until = (check: () => void) => vi.waitFor(check, { timeout: 20_000, interval: 2 });
  const has = (...values: string[]) =>
    until(() =>
      expect(
        state.records.map(({ value }) => value),
        state.warnings.join('\n'),
      ).toEqual(values),
    );
  const append = (data: string, to = name) => {
    mkdirSync(dirname(at(to)), { recursive: true });
    appendFileSync(at(to), data);
  };

  return {
    path,
    at,
    state,
    start,
    stop: () => stop(),
    until,
    has,
    append,
    /** Starts the source, and stops it once it has these lines. */
    async readAndStop(...values: string[]) {
      start();
      await has(...values);
      await stop();
    },
    /** Holds the source up after its next batch, until the returned function is called. */
    stall() {
      let release = () => {};
      stored = new Promise((resolve) => {
        release = resolve;
      });
      onTestFinished(() => release());
      return release;
    },
    rename: (from: string, to: string) => renameSync(at(from), at(to)),
    remove: (name: string) => rmSync(at(name)),
    copy: (from: string, to: string) => copyFileSync(at(from), at(to)),
    copyAndTruncate(to: string) {
      copyFileSync(path, at(to));
      truncateSync(path);
    },
    /** Points a symbolic link at a name, in one step. */
    link(to: string, from = name) {
      symlinkSync(at(to), at('.link'));
      renameSync(at('.link'), at(from));
    },
    /** logrotate gives the compressed file the original's time, and the kubelet does not. */
    compress(name: string, { keepsTime = true, extension = 'gz' } = {}) {
      const { atimeMs, mtimeMs } = statSync(at(name));
      writeFileSync(at(`${name}.${extension}`), gzipSync(readFileSync(at(name))));
      if (keepsTime) utimesSync(at(`${name}.${extension}`), atimeMs / 1000, mtimeMs / 1000);
      rmSync(at(name));
    },
  };
}

/** A source that has read `head` and is stopped. */
export async function stoppedAfterHead(options = {}) {
  const log = followed(options);
  log.append('head\n');
  await log.readAndStop('head');
  return log;
}

export const numbered = (count: number, prefix = 'line') =>
  Array.from({ length: count }, (_, n) => `${prefix} ${n}`);
export const text = (lines: string[]) => `${lines.join('\n')}\n`;
