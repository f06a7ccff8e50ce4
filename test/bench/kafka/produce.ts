import { whole } from '../report.ts';
import { type Arena, labelOf, type Workload } from './arena.ts';
import { type Comparison, diskCostsOf, ratesOf } from './comparison.ts';
import { CLOUD, DEFAULTS, LARGE_BATCHES, type Setting, SYNCED, UNSYNCED } from './sides.ts';
import { RECORD_SIZES, sizeOf } from './tools.ts';

const LARGER_RECORD_BYTES = 1000;
/** The long run is this many times as long as the others, which makes a minute by default. */
const LONG_RUN_FACTOR = 6;
const MAX_WRITTEN_PER_STORED = 1.3;
const TARGETS = new Map([
  [DEFAULTS, { atLeast: 1.25 }],
  [CLOUD, { atLeast: 1.25 }],
  [UNSYNCED, { atLeast: 1.6 }],
  [SYNCED, { atLeast: 1.5 }],
]);

export const produceMeasure = (recordBytes: number, { title }: Setting) =>
  `Produce ${sizeOf(recordBytes)}, ${title}`;

/** Each side's peak rate in each setting. Settings that ask the same of a side share its runs. */
export async function peaks(
  arena: Arena,
  recordBytes: number,
  settings: Setting[],
  { rounds, seconds } = arena.options as { rounds: number; seconds: number },
): Promise<Comparison[]> {
  const sides = await arena.sides();
  const workloadsOf = (setting: Setting): Workload[] => sides.map((side) => ({ side, recordBytes, setting }));
  const distinct = new Map(settings.flatMap(workloadsOf).map((workload) => [labelOf(workload), workload]));
  const runs = await arena.alternate(
    [...distinct.values()],
    (workload) => arena.produce(workload, seconds),
    rounds,
  );
  return settings.map((setting) => {
    const labels = workloadsOf(setting).map(labelOf);
    const own = runs.filter(({ entry }) => labels.includes(labelOf(entry)));
    return {
      measure: produceMeasure(recordBytes, setting),
      target: TARGETS.get(setting),
      ...ratesOf(own),
      ...diskCostsOf(own),
    };
  });
}

async function bothSizes(arena: Arena, settings: Setting[]) {
  const rows: Comparison[] = [];
  for (const recordBytes of RECORD_SIZES) rows.push(...(await peaks(arena, recordBytes, settings)));
  return rows;
}

/** For a setting whose code paths the common warm-up does not take. */
async function warmFirst(arena: Arena, setting: Setting) {
  await arena.sides();
  await arena.warmUpWrites(1 / 6, setting);
  return bothSizes(arena, [setting]);
}

const writtenRow = (batches: string, { writtenPerStored }: Comparison): Comparison => ({
  measure: `Written for each byte stored, ${batches}`,
  unit: 'B',
  samples: writtenPerStored,
  limit: MAX_WRITTEN_PER_STORED,
});

export async function produce(arena: Arena): Promise<Comparison[]> {
  const rows = await bothSizes(arena, [DEFAULTS, UNSYNCED]);
  // At its peak rate the producer fills every batch to its default size.
  const fullest = rows.find(({ measure }) => measure === produceMeasure(LARGER_RECORD_BYTES, DEFAULTS));
  return [...rows, writtenRow('full batches of 16 KB', fullest)];
}

export const cloud = (arena: Arena) => warmFirst(arena, CLOUD);
export const syncing = (arena: Arena) => warmFirst(arena, SYNCED);

/** One run that outlasts any buffer, so that the syncs which were put off count too. */
export async function long(arena: Arena): Promise<Comparison[]> {
  const seconds = arena.options.seconds * LONG_RUN_FACTOR;
  const [row] = await peaks(arena, LARGER_RECORD_BYTES, [CLOUD], { rounds: 1, seconds });
  return [{ ...row, measure: `${row.measure}, for ${whole(seconds)} s` }];
}

/** The bytes written hardly vary, so one round is enough. */
export async function batches(arena: Arena): Promise<Comparison[]> {
  const [row] = await peaks(arena, LARGER_RECORD_BYTES, [LARGE_BATCHES], { ...arena.options, rounds: 1 });
  return [writtenRow(LARGE_BATCHES.title, row)];
}
