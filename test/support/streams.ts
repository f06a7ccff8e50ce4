import { Streams, Topology } from '@highwater/streams';
import { onTestFinished } from 'vitest';
import { api, readPartition } from './api.ts';
import { temporaryDirectory } from './commands.ts';

/** An instance of the application that goes from `input` to `<input>-out`. `source` has the stream's options. */
export function startStreams({ bootstrap }, input: string, build, { source = {}, ...options } = {}) {
  const topology = new Topology(`${input}-app`);
  build(topology.stream(input, source), topology).to(`${input}-out`);
  const streams = new Streams(topology, { bootstrap, stateDir: temporaryDirectory(), ...options });
  const ended = streams.run();
  ended.catch(() => {});
  onTestFinished(() => streams.stop());
  return Object.assign(streams, { ended });
}

/** Every committed record of a topic, partition by partition. */
export async function readTopic(url: string, topic: string) {
  const { partitions } = await api(url, `/topics/${topic}`);
  return (await Promise.all(partitions.map(({ partition }) => readPartition(url, topic, partition)))).flat();
}

/** Each key's values, in order. */
export async function valuesByKey(url: string, topic: string) {
  const values: Record<string, unknown[]> = {};
  for (const { key, value } of await readTopic(url, topic)) {
    values[key] ??= [];
    values[key].push(value);
  }
  return values;
}
