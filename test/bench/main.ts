import { cpus } from 'node:os';
import { access } from './access.ts';
import { clientReads, clientWrites } from './clients/main.ts';
import { coordinator } from './coordinator.ts';
import { failover } from './failover.ts';
import { footprint } from './footprint.ts';
import { groupPolls, groups } from './groups.ts';
import { httpBare, httpSynced } from './http-keyed.ts';
import { httpProduce } from './http-produce.ts';
import { httpSchemas } from './http-schemas.ts';
import { compareWithKafka, KAFKA_BENCHMARKS } from './kafka/main.ts';
import { type Options, parseCommandLine } from './options.ts';
import { queues, queueVariants } from './queues/main.ts';
import { attempt, printTable, type Row, yesOrNo } from './report.ts';
import { SCALE } from './scale/index.ts';
import { waitingReaders } from './scale/readers.ts';
import { streamJoin } from './stream-join.ts';
import { streams } from './streams.ts';
import { transactions } from './transactions.ts';

/** These follow --rounds and the like, as the comparisons with Kafka do. */
const ADJUSTABLE = {
  'http-cloud': (options: Options) => httpSynced('cloud', options),
  'http-laptop': (options: Options) => httpSynced('laptop', options),
  'http-bare': httpBare,
  'http-schemas': httpSchemas,
  'client-writes': clientWrites,
  'client-reads': clientReads,
  'group-polls': groupPolls,
  'waiting-readers': waitingReaders,
  queues: (options: Options) => queues('own', options),
  'queues-cloud': (options: Options) => queues('cloud', options),
  'queues-variants': queueVariants,
};

const BENCHMARKS: Record<string, (options: Options) => Promise<Row[]>> = {
  ...ADJUSTABLE,
  'http-produce': httpProduce,
  access,
  transactions,
  failover,
  footprint,
  groups,
  coordinator,
  streams,
  'stream-join': streamJoin,
  ...SCALE,
};

const kafka = Object.keys(KAFKA_BENCHMARKS);
const adjustable = Object.keys(ADJUSTABLE);
const headline = [
  ...adjustable,
  'failover',
  'footprint',
  ...kafka.filter((name) => name !== 'kafka-syncing'),
];
const { chosen, options } = parseCommandLine({
  plain: Object.keys(BENCHMARKS),
  adjustable,
  sets: { headline, scale: Object.keys(SCALE), kafka },
});

// Exit handlers end the clusters and remove their data, and a signal alone would skip them.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

console.log(
  `Node.js ${process.version}, ${cpus().length} × ${cpus()[0]?.model}. Medians, with the range in brackets.`,
);
const rows: Row[] = [];
for (const name of chosen.filter((name) => !kafka.includes(name))) {
  await attempt(name, async () => rows.push(...(await BENCHMARKS[name](options))));
}
if (rows.length > 0) {
  const cells = rows.map(({ measure, result, target = '', met }) => ({
    Measure: measure,
    Result: result,
    Target: target,
    Met: yesOrNo(met),
  }));
  printTable(cells, options.charts);
}
if (chosen.some((name) => kafka.includes(name))) await compareWithKafka(chosen, options);
else if (process.argv.length === 2)
  console.log(
    'The comparisons with Kafka need Java and Maven, and were left out. Run: npm run bench -- kafka',
  );
