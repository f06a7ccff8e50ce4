import { type SpawnOptions, spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { COMMAND_PATH, reservePorts } from '@highwater/supervisor';
import { onTestFinished, vi } from 'vitest';

export const eventually = <T>(check: () => T | Promise<T>, timeout = 30_000) =>
  vi.waitFor(check, { timeout, interval: 25 });

/** Starts a program in a process group of its own, which is killed when the test ends. */
export function launch(program: string, args: (string | number)[], options: SpawnOptions = {}) {
  const child = spawn(program, args.map(String), { ...options, detached: true, stdio: 'pipe' });
  child.stdin.end();
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));

  let over = false;
  const ended = new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve, reject) => {
    child.on('error', reject).on('close', (code) => {
      over = true;
      resolve({ code, ...output });
    });
  });
  /** As a terminal sends it: to the program and to all that it started in its group. */
  const signalGroup = (signal: NodeJS.Signals) => process.kill(-Number(child.pid), signal);
  onTestFinished(async () => {
    if (!over) signalGroup('SIGKILL');
    await ended;
  });

  async function printed(pattern: RegExp, timeoutMs?: number) {
    const find = () => pattern.exec(output.stdout + output.stderr);
    await eventually(() => over || find() || Promise.reject(new Error('timed out')), timeoutMs).catch(
      () => {},
    );
    const match = find();
    if (match) return match;
    throw new Error(`${pattern} was not printed in:\n${output.stdout}${output.stderr}`);
  }
  return { child, output, ended, printed, signalGroup };
}

export const highwater = (args: (string | number)[], options?: SpawnOptions) =>
  launch(process.execPath, [COMMAND_PATH, ...args], options);

/** Runs a program that must succeed, and gives its standard output. */
export async function succeed(program: string, args: (string | number)[], options?: SpawnOptions) {
  const { code, stdout, stderr } = await launch(program, args, options).ended;
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

/** Waits for `highwater start` to be ready, and gives the process ids that it printed. */
export async function pidsPrintedBy(start: ReturnType<typeof launch>, timeoutMs?: number) {
  await start.printed(/Ctrl-C stops/, timeoutMs);
  const rows = [...start.output.stdout.matchAll(/^ +(\S+) +pid (\d+)/gm)];
  return Object.fromEntries(rows.map(([, name, pid]) => [name, Number(pid)])) as Record<string, number>;
}

export function isRunning(pid: number) {
  try {
    process.kill(pid, 0);
    // In a container, nothing may collect an orphan that has exited.
    return !existsSync('/proc/self') || !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}

export function temporaryDirectory() {
  const dir = mkdtempSync(join(tmpdir(), 'highwater-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 10 }));
  return dir;
}

/** The first of `count` consecutive ports. */
export async function freePort(count = 1) {
  const { ports, release } = await reservePorts(count);
  onTestFinished(release);
  return ports[0] as number;
}
