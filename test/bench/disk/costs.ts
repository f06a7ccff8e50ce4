import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { hundredths, sum, whole } from '../report.ts';
import type { DiskModel, DiskName } from './model.ts';

export interface DiskCosts {
  /** Of all the cluster's processes together. */
  syncsPerSecond: number;
  /** Bytes written to any file in the log directories, for each byte that the topic's segments gained. */
  writtenPerStored: number;
}

/** The topic's partition folders in those log directories. */
export const foldersOf = (logDirs: string[], topic: string) =>
  logDirs.flatMap((dir) =>
    readdirSync(dir)
      .filter((name) => name.startsWith(`${topic}-`))
      .map((name) => join(dir, name)),
  );

function storedBytes(logDirs: string[], topic: string) {
  const files = foldersOf(logDirs, topic).flatMap((folder) =>
    readdirSync(folder).map((name) => join(folder, name)),
  );
  return sum(files.filter((file) => file.endsWith('.log')).map((file) => statSync(file).size));
}

/** Runs `work`, which writes to the topic, on the named disk, and tells what it asked of that disk. */
export async function withDiskCosts<Result>(
  { diskModel, logDirs }: { diskModel: DiskModel; logDirs: string[] },
  { topic, disk }: { topic: string; disk: DiskName },
  work: () => Promise<Result>,
): Promise<DiskCosts & { result: Result }> {
  const beforeBytes = storedBytes(logDirs, topic);
  const startMs = performance.now();
  const { result, syncs, writtenBytes } = await diskModel.run(disk, work);
  const seconds = (performance.now() - startMs) / 1000;
  const gainedBytes = storedBytes(logDirs, topic) - beforeBytes;
  // Otherwise a server that got round the model would look as if it were fast on a slow disk.
  if (writtenBytes < gainedBytes / 2)
    throw new Error(`The disk model saw only ${writtenBytes} of the ${gainedBytes} bytes that were stored.`);
  return { result, syncsPerSecond: syncs / seconds, writtenPerStored: writtenBytes / gainedBytes };
}

export const describeCosts = ({ syncsPerSecond, writtenPerStored }: DiskCosts) =>
  `${whole(syncsPerSecond)} syncs/s, ${hundredths(writtenPerStored)} B written for each stored`;
