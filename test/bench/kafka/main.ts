import { mkdirSync, writeFileSync } from 'node:fs';
import table from 'text-table';
import { KAFKA_VERSION } from '../../interop/peers/kafka.ts';
import type { Options } from '../options.ts';
import { median, whole } from '../report.ts';
import { Arena, WARM_JIT_SHARE } from './arena.ts';
import { chartOf } from './chart.ts';
import { startClient } from './client.ts';
import { type Comparison, cellsOf } from './comparison.ts';
import { consume } from './consume.ts';
import { failover } from './failover.ts';
import { footprint } from './footprint.ts';
import { latency } from './latency.ts';
import { produce } from './produce.ts';

const CHARTS = new URL('../../../docs/charts/', import.meta.url);

/** They run in this order: cold starts need the machine empty, and a killed broker comes back cold. */
export const KAFKA_BENCHMARKS = {
  'kafka-footprint': { run: footprint, title: 'Start and memory (less is better)' },
  'kafka-produce': { run: produce, title: 'Producing with 3 replicas and acks=all (more is better)' },
  'kafka-consume': { run: consume, title: 'Consuming (more is better)' },
  'kafka-latency': { run: latency, title: 'From producer to consumer (less is better)' },
  'kafka-failover': { run: failover, title: 'Failover (less is better)' },
};

function print(rows: Comparison[], asMarkdown: boolean) {
  const cells = rows.map(cellsOf);
  const headings = Object.keys(cells[0]);
  const body = cells.map((row) => Object.values(row));
  if (!asMarkdown) return console.log(`\n${table([headings, ...body])}`);
  const lines = [headings, headings.map(() => '---'), ...body].map((line) => `| ${line.join(' | ')} |`);
  console.log(`\n${lines.join('\n')}`);
}

/** Runs the named benchmarks on Highwater and on Apache Kafka, and prints one table. */
export async function compareWithKafka(chosen: string[], options: Options) {
  console.log(`Kafka ${KAFKA_VERSION}. Ratios are Highwater's figure to Kafka's.`);
  await using client = await startClient();
  await using arena = new Arena(client, options);
  const rows: Comparison[] = [];
  try {
    for (const [name, { run, title }] of Object.entries(KAFKA_BENCHMARKS)) {
      if (!chosen.includes(name)) continue;
      console.log(`Running ${name}…`);
      const group = await run(arena, rows);
      rows.push(...group);
      if (!options.charts) continue;
      mkdirSync(CHARTS, { recursive: true });
      writeFileSync(new URL(`${name}.svg`, CHARTS), chartOf(title, group));
    }
  } finally {
    // A late failure should not cost the minutes before it.
    if (rows.length > 0) print(rows, options.charts);
    for (const { measure, jitShares } of rows) {
      const share = median(jitShares?.kafka ?? [0]);
      if (share > WARM_JIT_SHARE)
        console.log(
          `Kafka was not warm in "${measure}": its JIT took ${whole(share * 100)}% of its CPU time.`,
        );
    }
  }
}
