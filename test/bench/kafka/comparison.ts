import type { DiskCosts } from '../disk/costs.ts';
import { figure, hundredths, median, spread, whole, yesOrNo } from '../report.ts';
import type { Run } from './arena.ts';
import { SIDE_NAMES, type SideName } from './sides.ts';

/** One value for each round. A side that did not run is missing. */
export type Samples = Partial<Record<SideName, number[]>>;

export interface Comparison {
  measure: string;
  unit: string;
  samples: Samples;
  cpuSecondsPerGb?: Samples;
  syncsPerSecond?: Samples;
  writtenPerStored?: Samples;
  jitShares?: Samples;
  /** For Highwater's figure divided by Kafka's. */
  target?: { atLeast: number } | { atMost: number };
  /** The most that Highwater's own figure may be, where the target is no ratio. */
  limit?: number;
}

export const TITLES = { highwater: 'Highwater', kafka: 'Kafka' };

/** Picks one value from each result of each side. */
export function samplesOf<Result>(
  bySide: { name: SideName; results: Result[] }[],
  pick: (result: Result) => number = Number,
): Samples {
  return Object.fromEntries(bySide.map(({ name, results }) => [name, results.map(pick)]));
}

export const ratesOf = (bySide: { name: SideName; results: Run[] }[]) => ({
  unit: 'records/s',
  samples: samplesOf(bySide, (run) => run.recordsPerSecond),
  cpuSecondsPerGb: samplesOf(bySide, (run) => run.cpuSecondsPerGb),
  jitShares: samplesOf(bySide, (run) => run.jitShare),
});

export const diskCostsOf = (bySide: { name: SideName; results: DiskCosts[] }[]) => ({
  syncsPerSecond: samplesOf(bySide, (run) => run.syncsPerSecond),
  writtenPerStored: samplesOf(bySide, (run) => run.writtenPerStored),
});

/** The ratio of the medians, and the range of the ratios within a round. */
function verdictOf({ samples: { highwater, kafka }, target, limit, unit }: Comparison) {
  if (!highwater || !kafka) return {};
  const ratio = median(highwater) / median(kafka);
  const ratios = highwater.map((value, round) => value / kafka[round]);
  const [middle, low, high] = [ratio, Math.min(...ratios), Math.max(...ratios)].map((value) =>
    value.toFixed(value < 0.1 ? 3 : 2),
  );
  const verdict = { Ratio: `${middle} (${low}–${high})`, Target: '', Met: '' };
  if (limit) return { ...verdict, Target: `≤ ${limit} ${unit}`, Met: yesOrNo(median(highwater) <= limit) };
  if (!target) return verdict;
  const [sign, bound, met] =
    'atLeast' in target
      ? ['≥', target.atLeast, ratio >= target.atLeast]
      : ['≤', target.atMost, ratio <= target.atMost];
  return { ...verdict, Target: `${sign} ${bound.toFixed(2)}`, Met: yesOrNo(met) };
}

/** A row of the table, by the headings of its columns. */
export function cellsOf(comparison: Comparison): Record<string, string> {
  const { measure, unit, samples, cpuSecondsPerGb, syncsPerSecond, writtenPerStored } = comparison;
  const names = SIDE_NAMES.filter((name) => samples[name]);
  const pair = (costs: Samples | undefined, format: (value: number) => string) =>
    costs ? names.map((name) => format(median(costs[name]))).join(' to ') : '';
  return {
    Measure: `${measure}, ${unit}`,
    ...Object.fromEntries(names.map((name) => [TITLES[name], spread(samples[name], figure)])),
    ...verdictOf(comparison),
    'Server CPU s/GB': pair(cpuSecondsPerGb, figure),
    'Syncs/s': pair(syncsPerSecond, whole),
    'Written per stored': pair(writtenPerStored, hundredths),
  };
}
