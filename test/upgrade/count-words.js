// Counts the keys of `words` with the given release's Streams, and prints its statistics when it stops.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const [bundle, options] = process.argv.slice(2);
const { Streams, Topology } = await import(pathToFileURL(join(bundle, 'streams.js')).href);

const topology = new Topology('counter');
topology.stream('words').groupByKey().count('counts').to('word-counts');
const streams = new Streams(topology, { ...JSON.parse(options), sessionTimeoutMs: 3000 });
process.once('SIGTERM', () => streams.stop());
await streams.run();
console.log(JSON.stringify(streams.stats));
