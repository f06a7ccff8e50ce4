import type { MemoryDisk } from '@highwater/storage/memory';
import { WAL_PATH } from './cluster.ts';
import type { SimulatedPartition } from './partition.ts';

/** After this long, the write-ahead log no longer has a copy of a batch. */
export const CHECKPOINT_MS = 31_000;

export function flipBitInWal(disk: MemoryDisk, value: string) {
  const bytes = disk.readFile(WAL_PATH);
  bytes[bytes.indexOf(value)] ^= 1;
  disk.replaceFile(WAL_PATH, bytes);
}

/** Spoils the first batch of one replica, and returns its segment's path. */
export function flipBit({ cluster, folder }: SimulatedPartition, id: number) {
  const path = `${folder}/00000000000000000000.log`;
  const bytes = cluster.disk(id).readFile(path);
  bytes[70] ^= 1;
  cluster.disk(id).replaceFile(path, bytes);
  return path;
}
