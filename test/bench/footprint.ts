import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { COMMAND_PATH, reservePorts } from '@highwater/supervisor';
import { api } from '../support/api.ts';
import { residentMb } from './memory.ts';
import { median, type Row, ratioRow, spread, sum, whole } from './report.ts';
import { alternate } from './rounds.ts';

const STARTS = 7;
const POLL_MS = 10;
const MODES = [[], ['--single-process']];
const IDLE_MS = 3000;
const GIVE_UP_MS = 30_000;

async function startOnce(flags: string[], idleMs = IDLE_MS) {
  const dir = mkdtempSync(join(tmpdir(), 'highwater-bench-'));
  const { ports, release } = await reservePorts(3);
  const startMs = performance.now();
  const child = spawn(process.execPath, [
    COMMAND_PATH,
    'start',
    '--dir',
    dir,
    '--port',
    `${ports[0]}`,
    ...flags,
  ]);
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
      await delay(POLL_MS);
    }
    const firstWriteMs = performance.now() - startMs;

    await delay(idleMs);
    const pids = new Set([child.pid, ...Array.from(output.matchAll(/pid (\d+)/g), ([, pid]) => Number(pid))]);
    return { firstWriteMs, residentMb: residentMb([...pids]) };
  } finally {
    child.kill();
    await exited;
    release();
    rmSync(dir, { recursive: true });
  }
}

/** `highwater start` on an empty folder, with and without --single-process: how soon it takes a write, and its memory when idle. */
export async function footprint(): Promise<Row[]> {
  // The first start after a build reads the code from disk, and with --single-process it saves the compiled code.
  const [, first] = (await alternate(MODES, 1, (flags) => startOnce(flags, 0))).flat();
  const [starts, singles] = await alternate(MODES, STARTS, startOnce);
  const [timesMs, singleTimesMs] = [starts, singles].map((runs) => runs.map((run) => run.firstWriteMs));
  const [totalsMb, singleTotalsMb] = [starts, singles].map((runs) => runs.map((run) => sum(run.residentMb)));
  const largestMb = Math.max(...starts.flatMap(({ residentMb }) => residentMb));
  return [
    {
      measure: 'highwater start to the first acknowledged write',
      result: `${spread(timesMs)} ms`,
      target: '< 2,500 ms',
      met: median(timesMs) < 2500,
    },
    {
      measure: 'Largest idle process',
      result: `${whole(largestMb)} MB; ${whole(median(totalsMb))} MB for all ${starts[0].residentMb.length}`,
      target: '< 100 MB',
      met: largestMb < 100,
    },
    ratioRow('--single-process to the usual start: first write', [singleTimesMs, timesMs], 'ms', {
      atMost: 0.33,
    }),
    ratioRow('--single-process to the usual start: idle memory', [singleTotalsMb, totalsMb], 'MB', {
      atMost: 0.25,
    }),
    {
      measure: "--single-process: first write of this run's first start",
      result: `${whole(first.firstWriteMs)} ms`,
    },
  ];
}
