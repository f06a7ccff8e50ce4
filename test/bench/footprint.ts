import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { COMMAND_PATH, reservePorts } from '@highwater/testing/supervisor';
import { api } from '../support/api.ts';
import { residentMb } from './memory.ts';
import { median, type Row, spread, whole } from './report.ts';

const STARTS = 5;
const IDLE_MS = 3000;
const GIVE_UP_MS = 30_000;

async function startOnce() {
  const dir = mkdtempSync(join(tmpdir(), 'highwater-bench-'));
  const { ports, release } = await reservePorts(3);
  const startMs = performance.now();
  const child = spawn(process.execPath, [COMMAND_PATH, 'start', '--dir', dir, '--port', `${ports[0]}`]);
  const exited = once(child, 'exit');
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  try {
    for (;;) {
      const error = await api(`http://127.0.0.1:${ports[0]}`, '/topics/bench/records', {
        records: [{ value: 1 }],
      }).then(
        () => undefined,
        (failure) => failure,
      );
      if (!error) break;
      if (performance.now() - startMs > GIVE_UP_MS) throw error;
      await delay(20);
    }
    const firstWriteMs = performance.now() - startMs;

    await delay(IDLE_MS);
    const pids = [child.pid, ...Array.from(output.matchAll(/pid (\d+)/g), ([, pid]) => pid)];
    return { firstWriteMs, residentMb: residentMb(pids) };
  } finally {
    child.kill();
    await exited;
    release();
    rmSync(dir, { recursive: true });
  }
}

/** `highwater start` on an empty folder: how soon it takes a write, and its memory when idle. */
export async function footprint(): Promise<Row[]> {
  const starts = [];
  for (let count = 0; count < STARTS; count++) starts.push(await startOnce());
  const timesMs = starts.map(({ firstWriteMs }) => firstWriteMs);
  const largestMb = Math.max(...starts.flatMap(({ residentMb }) => residentMb));
  const totalMb = median(starts.map(({ residentMb }) => residentMb.reduce((sum, size) => sum + size)));
  return [
    {
      measure: 'highwater start to the first acknowledged write',
      result: `${spread(timesMs)} ms`,
      target: '< 2,500 ms',
      met: median(timesMs) < 2500,
    },
    {
      measure: 'Largest idle process',
      result: `${whole(largestMb)} MB; ${whole(totalMb)} MB for all ${starts[0].residentMb.length}`,
      target: '< 100 MB',
      met: largestMb < 100,
    },
  ];
}
