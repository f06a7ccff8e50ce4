import type { Arena } from './arena.ts';
import { type Comparison, ratesOf } from './comparison.ts';
import { SETTINGS } from './sides.ts';
import { RECORD_SIZES, sizeOf } from './tools.ts';

const TARGETS = { 'neither syncing': { atLeast: 1 }, 'both syncing': { atLeast: 1.5 } };

/** Each side's peak rate with and without syncs. The three settings are pairs of those runs. */
export async function peaks(arena: Arena, recordBytes: number, rounds?: number) {
  const sides = await arena.sides();
  const workloads = [false, true].flatMap((syncs) => sides.map((side) => ({ side, recordBytes, syncs })));
  const runs = await arena.alternate(workloads, (workload) => arena.produce(workload), rounds);
  return Object.entries(SETTINGS).map(([setting, syncs]) => ({
    setting,
    ...ratesOf(runs.filter(({ entry, name }) => entry.syncs === syncs[name])),
  }));
}

export const produceMeasure = (recordBytes: number, setting: string) =>
  `Produce ${sizeOf(recordBytes)}, ${setting}`;

export async function produce(arena: Arena): Promise<Comparison[]> {
  const rows = [];
  for (const recordBytes of RECORD_SIZES) {
    for (const { setting, ...rates } of await peaks(arena, recordBytes))
      rows.push({ measure: produceMeasure(recordBytes, setting), target: TARGETS[setting], ...rates });
  }
  return rows;
}
