import type { Episode } from '../faults/round.ts';
import type { Meter } from '../load/meter.ts';

/**
 * For each step of a fault that ran alone, the longest gap in the acknowledgements of a writer whose
 * broker it spared, until the next step or the cluster's recovery. Undefined if it spared none.
 */
export function pausesOf({ alone, steps, recoveredMs }: Episode, probes: Meter['probes']) {
  if (!alone || recoveredMs === undefined) return [];
  // Harm to several brokers at once is noted once for each.
  const turns = steps.filter(({ victims }, index) => victims !== steps[index - 1]?.victims);
  return turns.map(({ atMs, victims }, index) => {
    const endMs = turns[index + 1]?.atMs ?? recoveredMs;
    const gaps = [...probes]
      .filter(([broker]) => !victims.includes(broker))
      .map(([, writes]) => {
        const within = writes
          .map(({ acknowledgedMs }) => acknowledgedMs)
          .filter((ms) => ms > atMs && ms < endMs);
        const times = [atMs, ...within, endMs];
        return times.slice(1).reduce((longest, ms, before) => Math.max(longest, ms - times[before]), 0);
      });
    return gaps.length > 0 ? Math.max(...gaps) : undefined;
  });
}

export const percentile = (values: readonly number[], fraction: number) =>
  values.toSorted((a, b) => a - b)[Math.ceil(fraction * values.length) - 1];
