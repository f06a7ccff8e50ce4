import { describeCosts, withDiskCosts } from '../disk/costs.ts';
import { DISKS } from '../disk/model.ts';
import { figure, median, whole } from '../report.ts';
import { type Arena, labelOf, WARM_UP_RUN_SECONDS } from './arena.ts';
import { type Comparison, diskCostsOf, samplesOf } from './comparison.ts';
import { peaks, produceMeasure } from './produce.ts';
import { CLOUD, DEFAULTS, type Setting, type Side } from './sides.ts';
import { sizeOf } from './tools.ts';
import { createTopic } from './topic.ts';

const RECORD_BYTES = 1000;
const CLOUD_RATE = 3000;
/** How many syncs' time the median may take on the cloud disk. */
const CLOUD_SYNCS = 6;

/** Half of the slower side's peak. The peaks are measured unless `earlier` has them. */
async function halfPeak(arena: Arena, earlier: Comparison[]) {
  const { samples } =
    earlier.find(({ measure }) => measure === produceMeasure(RECORD_BYTES, DEFAULTS)) ??
    (await peaks(arena, RECORD_BYTES, [DEFAULTS], { ...arena.options, rounds: 1 }))[0];
  return Math.round(Math.min(...Object.values<number[]>(samples).map(median)) / 2);
}

/** The times from a record's being due at the producer to its arrival at a consumer. */
async function delays(arena: Arena, setting: Setting, rate: number) {
  const { client, options } = arena;

  async function run(side: Side, seconds: number, purpose: string) {
    await using topic = await createTopic(client, side, setting);
    const load = [RECORD_BYTES, rate, seconds, ...arena.producerSettings(setting)];
    const metered = await arena.metered(side, () =>
      withDiskCosts(side, { topic: topic.name, disk: setting.disk }, () =>
        client.run('Latency', side.bootstrap, topic.name, ...load),
      ),
    );
    const { result: printed, ...costs } = metered.result;
    const [p50Ms, p99Ms] = printed[0].split(' ').map(Number);
    console.log(
      `  ${purpose}: ${labelOf({ side, recordBytes: RECORD_BYTES, setting })}, ${whole(rate)} records/s: ` +
        `p50 ${figure(p50Ms)} ms, p99 ${figure(p99Ms)} ms, ${describeCosts(costs)}. ${metered.usage}`,
    );
    return { p50Ms, p99Ms, cores: metered.cores, ...costs };
  }

  const sides = await arena.sides();
  await arena.warmUp(1 / 8, (side) => run(side, Math.min(options.seconds, WARM_UP_RUN_SECONDS), 'warm-up'));
  return arena.alternate(sides, (side) => run(side, options.seconds, 'latency'));
}

const loadOf = (rate: number, { title }: Setting) =>
  `at ${whole(rate)} × ${sizeOf(RECORD_BYTES)} a second, ${title}`;

export async function latency(arena: Arena, earlier: Comparison[]): Promise<Comparison[]> {
  const rate = arena.options.rate ?? (await halfPeak(arena, earlier));
  const runs = await delays(arena, DEFAULTS, rate);
  const load = loadOf(rate, DEFAULTS);
  return [
    { measure: `End-to-end median ${load}`, unit: 'ms', samples: samplesOf(runs, (run) => run.p50Ms) },
    {
      measure: `End-to-end p99 ${load}`,
      unit: 'ms',
      samples: samplesOf(runs, (run) => run.p99Ms),
      target: { atMost: 0.5 },
      ...diskCostsOf(runs),
    },
  ];
}

/** A light load that is spread thin, so that nearly every record is alone in its batch. */
export async function cloudLatency(arena: Arena): Promise<Comparison[]> {
  const runs = await delays(arena, CLOUD, CLOUD_RATE);
  return [
    {
      measure: `End-to-end median ${loadOf(CLOUD_RATE, CLOUD)}`,
      unit: 'ms',
      samples: samplesOf(runs, (run) => run.p50Ms),
      limit: CLOUD_SYNCS * DISKS.cloud.syncMs,
      ...diskCostsOf(runs),
    },
    { measure: "The servers' CPU at that rate", unit: 'cores', samples: samplesOf(runs, (run) => run.cores) },
  ];
}
