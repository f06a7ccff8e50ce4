// Counts the topic `earthquakes` by network and by day: node count-earthquakes.js
// Run it twice, and the two share the work. Kill either, and the counts are still exact.
import { Streams, Topology } from 'highwater/streams';

const bootstrap = process.env.BOOTSTRAP ?? 'localhost:9092,localhost:9093,localhost:9094';
const HOUR_MS = 3_600_000;

const topology = new Topology('quake-counts');
const quakes = topology.stream('earthquakes', { timestamp: (quake) => quake.properties.time });

quakes
  .groupBy((quake) => quake.properties.net)
  .count('by-network')
  .to('quakes-by-network');

quakes
  .groupBy(() => 'all')
  .windowedBy({ sizeMs: 24 * HOUR_MS, graceMs: HOUR_MS })
  .count('by-day')
  .keyBy(({ start }) => new Date(start).toISOString().slice(0, 10))
  .map(({ value }) => value)
  .to('quakes-by-day');

const streams = new Streams(topology, {
  bootstrap,
  onAssignment: (partitions) => console.log(`Working on ${partitions.length} partitions.`),
});
process.once('SIGINT', () => streams.stop());
await streams.run();
