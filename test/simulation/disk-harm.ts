import type { SimulatedPartition } from './partition.ts';

/** Spoils the first batch of one replica, and returns its segment's path. */
export function flipBit({ cluster, folder }: SimulatedPartition, id: number) {
  const path = `${folder}/00000000000000000000.log`;
  const bytes = cluster.disk(id).readFile(path);
  bytes[70] ^= 1;
  cluster.disk(id).replaceFile(path, bytes);
  return path;
}
