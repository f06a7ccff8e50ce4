// Counts by key, and answers a number of records with its memory once it has counted that many.
import { existsSync, readFileSync } from 'node:fs';
import { Streams, Topology } from '@highwater/streams';
import { sleep } from '../support/time.ts';

const STATUS = '/proc/self/status';
const [bootstrap, stateDir] = process.argv.slice(2);
const topology = new Topology('counter');
topology.stream('keys').groupByKey().count('counts').to('keys-out');
const streams = new Streams(topology, { bootstrap, stateDir });

process.on('disconnect', () => streams.stop());
process.on('message', async (count: number) => {
  while (streams.stats.processed < count) await sleep(20);
  gc();
  const { rss, heapUsed } = process.memoryUsage();
  // The system can drop the mapped pages of LMDB's files at any time. Only Linux tells them from the rest.
  const own = existsSync(STATUS)
    ? 1024 * Number(/RssAnon:\s*(\d+)/.exec(readFileSync(STATUS, 'utf8'))[1])
    : rss;
  process.send({ ownMb: own / 1e6, heapMb: heapUsed / 1e6, residentMb: rss / 1e6 });
});
await streams.run();
