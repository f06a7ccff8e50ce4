// Sums orders times their rates with the given release's Streams. It fails at the amount `stopsAt`, if one is given.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const [bundle, json] = process.argv.slice(2);
const { stopsAt, ...options } = JSON.parse(json);
const { Streams, Topology } = await import(pathToFileURL(join(bundle, 'streams.js')).href);

function add(total, amount) {
  if (amount === stopsAt) throw new Error('This one is left for the next release.');
  return total + amount;
}

const topology = new Topology('sums');
topology
  .stream('sum-orders')
  .join(topology.table('sum-rates'), (count, rate) => count * Number(rate))
  .groupBy(() => 'all')
  .aggregate('total', () => 0, add)
  .to('sum-totals');
const streams = new Streams(topology, { ...options, sessionTimeoutMs: 3000 });
process.once('SIGTERM', () => streams.stop());
await streams.run();
