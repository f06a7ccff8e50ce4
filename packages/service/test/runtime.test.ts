import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { systemClock, systemRandom } from '@highwater/runtime/system';
import { expect, onTestFinished, test, vi } from 'vitest';

function runService(level: string, body: string, { onTerminal = false } = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'highwater-runtime-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const script = `
    import { parseConfig } from '${new URL('../../config/src/index.ts', import.meta.url)}';
    import { createEnvironment } from '${new URL('../src/index.ts', import.meta.url)}';
    if (${onTerminal}) Object.assign(process.stdout, { isTTY: true, hasColors: () => false });
    const values = ${JSON.stringify({ 'metadata.url': `file:${dir}`, 'log.level': level })};
    const { logger, store, transport, fail } = await createEnvironment(parseConfig('controller', values).config, 'tester');
    ${body}`;
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    ['--import', 'tsx', '--input-type=module', '-e', script],
    { encoding: 'utf8', timeout: 50_000 },
  );
  expect(stderr).toBe('');
  return {
    status,
    lines: stdout
      .trim()
      .split('\n')
      .map((line) => (onTerminal ? line : JSON.parse(line))),
  };
}

test('a service logs JSON lines, and its process ends once the transport and the store are closed', () => {
  const body = `
    transport.credential.secret = 'secret';
    transport.handle({ name: 'echo' }, (request) => request);
    const reply = await transport.call(await transport.listen(), { name: 'echo' }, { count: 1 }, { timeoutMs: 600000 });
    await store.acquireLease({ name: '/l', holder: 'x', value: '{}', ttlMs: 600000 });
    logger.debug({}, 'Hidden');
    logger.info(reply, 'Shown');
    await Promise.all([transport.close(), store.close()]);`;
  expect(runService('info', body)).toMatchObject({
    status: 0,
    lines: [{ level: 'info', service: 'tester', count: 1, msg: 'Shown' }],
  });
});

test('a failure is logged at any level, and ends the process at once', () => {
  expect(runService('silent', `fail(new Error('Broken')); console.log('{}');`)).toMatchObject({
    status: 1,
    lines: [{ level: 'fatal', msg: 'Broken', err: { stack: expect.stringContaining('Broken') } }],
  });
});

test('on a terminal the log is text, down to the last line before an exit', () => {
  const body = `logger.warn({ broker: 3 }, 'Slow'); fail(new Error('Broken'));`;
  const { lines } = runService('info', body, { onTerminal: true });
  expect(lines[0]).toMatch(/^\[\d\d:\d\d:\d\d\.\d{3}\] WARN: Slow \{"broker":3\}$/);
  expect(lines[1]).toMatch(/ FATAL: Broken\b/);
});

test("a timer can be longer than Node's own, and can be cancelled late", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const [kept, cancelled] = [vi.fn(), vi.fn()];
  systemClock.after(2 ** 32, kept);
  const timer = systemClock.after(2 ** 32, cancelled);
  vi.advanceTimersByTime(2 ** 32 - 1);
  expect(kept).not.toHaveBeenCalled();
  timer.cancel();
  vi.advanceTimersByTime(1);
  expect([kept.mock.calls.length, cancelled.mock.calls.length]).toEqual([1, 0]);
});

test("ids have Kafka's form, and integers use all 53 bits", () => {
  const ids = Array.from({ length: 2000 }, systemRandom.id);
  expect(ids.filter((id) => !/^\w[\w-]{21}$/.test(id))).toEqual([]);
  expect(new Set(ids).size).toBe(ids.length);
  const integers = Array.from({ length: 200 }, systemRandom.integer);
  expect(integers.every((value) => Number.isSafeInteger(value) && value >= 0)).toBe(true);
  expect(Math.max(...integers)).toBeGreaterThan(2 ** 52);
});
