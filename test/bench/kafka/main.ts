import { mkdirSync, writeFileSync } from 'node:fs';
import { KAFKA_VERSION } from '../../interop/peers/kafka.ts';
import type { Options } from '../options.ts';
import { attempt, median, printTable, whole } from '../report.ts';
import { Arena, WARM_JIT_SHARE } from './arena.ts';
import { chartOf } from './chart.ts';
import { startClient } from './client.ts';
import { type Comparison, cellsOf } from './comparison.ts';
import { consume, share } from './consume.ts';
import { failover } from './failover.ts';
import { footprint } from './footprint.ts';
import { cloudLatency, latency } from './latency.ts';
import { batches, cloud, long, produce, syncing } from './produce.ts';

const CHARTS = new URL('../../../docs/charts/', import.meta.url);

interface Benchmark {
  run(arena: Arena, earlier: Comparison[]): Promise<Comparison[]>;
  /** The title of its chart, if it has one. */
  title?: string;
}

/** They run in this order: cold starts need the machine empty, and a killed broker comes back cold. */
export const KAFKA_BENCHMARKS: Record<string, Benchmark> = {
  'kafka-footprint': { run: footprint, title: 'Start and memory (less is better)' },
  'kafka-produce': { run: produce, title: 'Producing with 3 replicas and acks=all (more is better)' },
  'kafka-cloud': { run: cloud, title: 'Producing on a cloud volume (more is better)' },
  'kafka-long': { run: long },
  'kafka-batches': { run: batches },
  'kafka-syncing': { run: syncing },
  'kafka-consume': { run: consume, title: 'Consuming (more is better)' },
  'kafka-share': { run: share },
  'kafka-latency': { run: latency, title: 'From producer to consumer (less is better)' },
  'kafka-cloud-latency': { run: cloudLatency },
  'kafka-failover': { run: failover, title: 'Failover (less is better)' },
};

/** Runs the named benchmarks on Highwater and on Apache Kafka, and prints one table. */
export async function compareWithKafka(chosen: string[], options: Options) {
  console.log(`Kafka ${KAFKA_VERSION}. Ratios are Highwater's figure to Kafka's.`);
  await using client = await startClient();
  await using arena = new Arena(client, options);
  const rows: Comparison[] = [];
  for (const [name, { run, title }] of Object.entries(KAFKA_BENCHMARKS)) {
    if (!chosen.includes(name)) continue;
    await attempt(name, async () => {
      const group = await run(arena, rows);
      rows.push(...group);
      if (!options.charts || !title) return;
      mkdirSync(CHARTS, { recursive: true });
      // A row with a limit in place of a ratio is about Highwater alone.
      writeFileSync(
        new URL(`${name}.svg`, CHARTS),
        chartOf(
          title,
          group.filter(({ limit }) => !limit),
        ),
      );
    });
  }
  if (rows.length > 0) printTable(rows.map(cellsOf), options.charts);
  for (const { measure, jitShares } of rows) {
    const share = median(jitShares?.kafka ?? [0]);
    if (share > WARM_JIT_SHARE)
      console.log(`Kafka was not warm in "${measure}": its JIT took ${whole(share * 100)}% of its CPU time.`);
  }
}
