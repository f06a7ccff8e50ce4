import { api, readPartition } from './api.ts';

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
