import { cpus } from 'node:os';
import { access } from './access.ts';
import { coordinator } from './coordinator.ts';
import { failover } from './failover.ts';
import { footprint } from './footprint.ts';
import { groups } from './groups.ts';
import { httpProduce } from './http-produce.ts';
import { compareWithKafka, KAFKA_BENCHMARKS } from './kafka/main.ts';
import { parseCommandLine } from './options.ts';
import { SCALE } from './scale/index.ts';
import { streams } from './streams.ts';
import { transactions } from './transactions.ts';

const BENCHMARKS = {
  'http-produce': httpProduce,
  access,
  transactions,
  failover,
  footprint,
  groups,
  coordinator,
  streams,
  ...SCALE,
};

const kafka = Object.keys(KAFKA_BENCHMARKS);
const { chosen, options } = parseCommandLine(Object.keys(BENCHMARKS), { scale: Object.keys(SCALE), kafka });

// Exit handlers end the clusters and remove their data, and a signal alone would skip them.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

console.log(
  `Node.js ${process.version}, ${cpus().length} × ${cpus()[0]?.model}. Medians, with the range in brackets.`,
);
const rows = [];
try {
  for (const name of chosen.filter((name) => !kafka.includes(name))) {
    console.log(`Running ${name}…`);
    rows.push(...(await BENCHMARKS[name]()));
  }
} finally {
  if (rows.length > 0)
    console.table(Object.fromEntries(rows.map(({ measure, ...columns }) => [measure, columns])));
}
if (chosen.some((name) => kafka.includes(name))) await compareWithKafka(chosen, options);
else console.log(`Left out, as they need Java and Maven: ${kafka.join(', ')}. Run: npm run bench -- kafka`);
