import { cpus } from 'node:os';
import { coordinator } from './coordinator.ts';
import { failover } from './failover.ts';
import { footprint } from './footprint.ts';
import { groups } from './groups.ts';
import { httpProduce } from './http-produce.ts';
import { streams } from './streams.ts';
import { transactions } from './transactions.ts';

const BENCHMARKS = {
  'http-produce': httpProduce,
  transactions,
  failover,
  footprint,
  groups,
  coordinator,
  streams,
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
const unknown = chosen.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${Object.keys(BENCHMARKS).join(', ')}.`);
  process.exit(2);
}

console.log(
  `Node.js ${process.version}, ${cpus().length} × ${cpus()[0]?.model}. Medians, with the range in brackets.`,
);
const rows = [];
for (const name of chosen) {
  console.log(`Running ${name}…`);
  rows.push(...(await BENCHMARKS[name]()));
}
console.table(Object.fromEntries(rows.map(({ measure, ...columns }) => [measure, columns])));
