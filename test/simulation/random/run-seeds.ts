import { parseArgs } from 'node:util';
import { randomRun } from './random-run.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    acks: { type: 'string', default: 'all' },
    unclean: { type: 'boolean' },
    moves: { type: 'boolean' },
    slips: { type: 'boolean' },
    queues: { type: 'boolean' },
    logs: { type: 'boolean' },
  },
});
const [first = 1, last = positionals.length > 0 ? first : 300] = positionals.map(Number);
if (!Number.isInteger(first) || !Number.isInteger(last) || !['all', '1'].includes(values.acks)) {
  console.error(
    'Usage: npm run simulate -- [FIRST_SEED [LAST_SEED]] [--acks all|1] [--unclean] [--moves] [--slips] [--queues] [--logs]',
  );
  process.exit(2);
}
// Faults make many errors, and their stacks would take much of the time.
if (!values.logs) Error.stackTraceLimit = 0;

let [failed, acknowledged, deliveries] = [0, 0, 0];
for (let seed = first; seed <= last; seed++) {
  const run = await randomRun(seed, {
    acks: values.acks === '1' ? 1 : 'all',
    unclean: values.unclean,
    moves: values.moves,
    slips: values.slips,
    queues: values.queues,
  });
  acknowledged += run.acknowledged;
  deliveries += run.deliveries;
  for (const { atMs, service, message, fields } of values.logs ? run.logs : [])
    console.log(atMs.toFixed(1).padStart(9), service.padEnd(14), message, JSON.stringify(fields));
  if (run.violations.length > 0) failed++;
  for (const violation of run.violations.slice(0, 3)) console.log(`seed ${seed}: ${violation}`);
}
console.log(
  `${last - first + 1} seeds, ${acknowledged} acknowledged writes, ${deliveries} deliveries from queues, ${failed} with violations`,
);
process.exit(failed > 0 ? 1 : 0);
