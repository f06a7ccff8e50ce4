import { cpus, loadavg } from 'node:os';
import { nowMs } from '../../../support/time.ts';
import type { Episode } from '../faults/round.ts';
import { Meter } from '../load/meter.ts';
import type { Options } from '../options.ts';
import type { Outcome } from '../run.ts';
import { clock, count } from './format.ts';
import { pausesOf, percentile } from './pauses.ts';

export interface Table {
  title: string;
  columns: string[];
  rows: string[][];
}

export type Summary = ReturnType<typeof summarize>;
type Measured = Episode & { startMs: number; pausesMs: (number | undefined)[] };

const EXAMPLES_A_KIND = 3;
/** Less than this without a write, a read or a commit can be a rebalance or a busy machine. */
const STALL_SECONDS = 15;
const ACTIVITIES = ['written', 'read', 'commits'] as const;

const inMs = (ms?: number) => (ms === undefined ? '' : `${count(ms)} ms`);
const secondsOf = ({ startMs, endMs }: Measured, meter: Meter) =>
  Array.from(
    { length: meter.secondAt(endMs) - meter.secondAt(startMs) + 1 },
    (_, index) => meter.seconds[meter.secondAt(startMs) + index],
  );

export function summarize(
  { episodes, violations, meter = new Meter(), ...outcome }: Outcome,
  options: Options,
) {
  const { seed, shape, acks, unclean, rate } = options;
  const measured: Measured[] = episodes.map((episode) => ({
    ...episode,
    startMs: episode.steps[0].atMs,
    pausesMs: pausesOf(episode, meter.probes),
  }));
  const failures = [...new Set(outcome.failures), ...measured.flatMap((episode) => stallsIn(episode, meter))];
  const passed = violations.length === 0 && failures.length === 0;
  const lengthMs = nowMs() - meter.startMs;
  const { written, read, commits } = meter.totals;
  return {
    passed,
    meter,
    lengthMs,
    episodes: measured,
    verdict: `${passed ? 'Passed' : 'Failed'}: ${count(violations.length)} violations and ${failures.length} other failures in ${episodes.length} faults`,
    facts: [
      `Seed ${seed}, shape ${shape.replicas}/${shape.minimum}, acks=${acks}${unclean ? ', unclean election' : ''}, up to ${rate} records a second.`,
      `In ${clock(lengthMs)}, ${count(written)} records were acknowledged and ${count(read)} read, with ${count(commits)} commits.`,
      `Node.js ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, load average ${loadavg()[0].toFixed(1)}.`,
    ],
    problems: problemTable(violations, failures),
    pauses: pauseTable(measured),
    workloads: workloadTable(meter),
    faults: faultTable(measured, meter),
  };
}

function stallsIn(episode: Measured, meter: Meter) {
  if (!episode.alone || !episode.fault.harmless) return [];
  return ACTIVITIES.flatMap((activity) => {
    let idle = 0;
    const stalled = secondsOf(episode, meter).some((second) => {
      idle = second?.[activity] ? 0 : idle + 1;
      return idle >= STALL_SECONDS;
    });
    return stalled
      ? [`During ${episode.fault.name}, the count of "${activity}" stood still for ${STALL_SECONDS} s.`]
      : [];
  });
}

function problemTable(violations: Outcome['violations'], failures: string[]): Table {
  const kinds = [...new Set(violations.map(({ kind }) => kind))];
  const rows = kinds.flatMap((kind) => {
    const all = violations.filter((violation) => violation.kind === kind);
    return all
      .slice(0, EXAMPLES_A_KIND)
      .map(({ detail }, index) => (index === 0 ? [kind, count(all.length), detail] : ['', '', detail]));
  });
  return {
    title: 'Violations and failures',
    columns: ['Kind', 'Count', 'Examples'],
    rows: [...rows, ...failures.map((failure) => ['failure', '1', failure])],
  };
}

function pauseTable(episodes: Measured[]): Table {
  const timed = episodes
    .flatMap(({ fault, pausesMs }) => pausesMs.map((pauseMs) => ({ fault, pauseMs })))
    .filter(({ pauseMs }) => pauseMs !== undefined);
  const rows = [...new Set(timed.map(({ fault }) => fault))].map((fault) => {
    const pauses = timed.filter((step) => step.fault === fault).map(({ pauseMs }) => pauseMs);
    const missed = pauses.filter((ms) => ms >= fault.pauseTargetMs).length;
    const verdict = fault.pauseTargetMs ? (missed ? `missed in ${missed}` : 'met') : '';
    const figures = [percentile(pauses, 0.5), Math.max(...pauses), fault.pauseTargetMs].map(inMs);
    return [fault.name, `${pauses.length}`, ...figures, verdict];
  });
  return {
    title: 'Pauses in writes, for faults that ran alone',
    columns: ['Fault', 'Samples', 'Median', 'Longest', 'Target', 'Result'],
    rows: rows.sort(([a], [b]) => a.localeCompare(b)),
  };
}

function workloadTable({ tallies }: Meter): Table {
  const rows = [...tallies].map(([name, { records, errors }]) => [
    name,
    count(records),
    [...errors].map(([error, times]) => `${error} ${count(times)}`).join(', '),
  ]);
  return { title: 'Workloads', columns: ['Workload', 'Records', 'Errors'], rows };
}

function faultTable(episodes: Measured[], meter: Meter): Table {
  const rows = episodes.map((episode) => {
    const { startMs, endMs, recoveredMs, fault, steps, pausesMs } = episode;
    const during = (activity: string) =>
      count(secondsOf(episode, meter).reduce((sum, second) => sum + (second?.[activity] ?? 0), 0));
    return [
      clock(startMs - meter.startMs),
      fault.name,
      steps.map(({ description }) => description).join('; '),
      inMs(endMs - startMs),
      recoveredMs === undefined ? 'never' : inMs(recoveredMs - endMs),
      pausesMs.map(inMs).join('; '),
      ...ACTIVITIES.map(during),
    ];
  });
  const columns = ['At', 'Fault', 'What', 'Length', 'Healthy after', 'Pause', 'Written', 'Read', 'Commits'];
  return { title: 'Faults', columns, rows };
}
