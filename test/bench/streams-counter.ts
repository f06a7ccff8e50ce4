// Counts by key, and answers a number of records with its memory once it has counted that many.
import { Streams, Topology } from '@highwater/streams';
import { sleep } from '../support/time.ts';
import { ownMemory } from './memory.ts';

const [bootstrap, stateDir] = process.argv.slice(2);
const topology = new Topology('counter');
topology.stream('keys').groupByKey().count('counts').to('keys-out');
const streams = new Streams(topology, { bootstrap, stateDir });

process.on('disconnect', () => streams.stop());
process.on('message', async (count: number) => {
  while (streams.stats.processed < count) await sleep(20);
  gc();
  process.send(ownMemory());
});
await streams.run();
