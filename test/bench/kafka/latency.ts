import { median, whole } from '../report.ts';
import { type Arena, labelOf } from './arena.ts';
import { type Comparison, figure, samplesOf } from './comparison.ts';
import { peaks, produceMeasure } from './produce.ts';
import { SETTINGS, type Side } from './sides.ts';
import { sizeOf } from './tools.ts';
import { createTopic } from './topic.ts';

const RECORD_BYTES = 1000;
const MAX_PEAK_ROUNDS = 3;

/** Half of the slower side's peak in each setting. The peaks are measured unless `earlier` has them. */
async function offeredRates(arena: Arena, earlier: Comparison[]) {
  const { rate, rounds } = arena.options;
  const settings = Object.keys(SETTINGS);
  if (rate) return settings.map(() => rate);
  const known = settings.map((setting) =>
    earlier.find(({ measure }) => measure === produceMeasure(RECORD_BYTES, setting)),
  );
  const rows = known.every(Boolean)
    ? known
    : await peaks(arena, RECORD_BYTES, Math.min(rounds, MAX_PEAK_ROUNDS));
  return rows.map(({ samples }) => Math.round(Math.min(...Object.values<number[]>(samples).map(median)) / 2));
}

async function p99Ms(arena: Arena, side: Side, syncs: boolean, rate: number, purpose = 'latency') {
  const { client, options, producerSettings } = arena;
  await using topic = await createTopic(client, side, syncs);
  const load = [RECORD_BYTES, rate, options.seconds, ...producerSettings];
  const { result, usage } = await arena.metered(side, () =>
    client.run('Latency', side.bootstrap, topic.name, ...load),
  );
  const [p50, p99] = result[0].split(' ').map(Number);
  const label = labelOf({ side, recordBytes: RECORD_BYTES, syncs });
  console.log(
    `  ${purpose}: ${label}, ${whole(rate)} records/s: p50 ${figure(p50)} ms, p99 ${figure(p99)} ms. ${usage}`,
  );
  return p99;
}

/** The time from a record's being due at the producer to its arrival at a consumer. */
export async function latency(arena: Arena, earlier: Comparison[]): Promise<Comparison[]> {
  const sides = await arena.sides();
  const rates = await offeredRates(arena, earlier);
  const settings = Object.entries(SETTINGS).map(([setting, syncs], index) => ({
    setting,
    syncs,
    rate: rates[index],
  }));
  await arena.warmUp(1 / 6, async (side) => {
    for (const { syncs, rate } of settings.slice(0, 2))
      await p99Ms(arena, side, syncs[side.name], rate, 'warm-up');
  });

  const rows = [];
  for (const { setting, syncs, rate } of settings) {
    const runs = await arena.alternate(sides, (side) => p99Ms(arena, side, syncs[side.name], rate));
    rows.push({
      measure: `End-to-end p99 at ${whole(rate)} × ${sizeOf(RECORD_BYTES)} a second, ${setting}`,
      unit: 'ms',
      samples: samplesOf(runs),
      target: syncs.highwater === syncs.kafka ? { atMost: 1 } : undefined,
    });
  }
  return rows;
}
