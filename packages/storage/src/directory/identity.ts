import { join } from 'node:path';
import { StartupError } from '@highwater/protocol';
import type { Disk } from '../disk/disk.ts';
import { replaceFile } from '../disk/replace-file.ts';

export const IDENTITY_FILE = 'meta.properties';
/** Version 3 reads all that earlier versions wrote, so an upgrade changes only this number. */
const FORMAT_VERSION = 3;

/** The content of `meta.properties`, which says whose directory this is. */
export interface Identity {
  readonly brokerId: number;
  readonly directoryId: string;
  readonly clusterId: string | null;
}

/**
 * Reads `meta.properties`, or returns undefined for a directory that no broker has used. Refuses a directory that is
 * not this broker's. An older format version is raised before anything else is written, so that an older release
 * never meets the newer files.
 */
export async function openIdentity(
  disk: Disk,
  path: string,
  brokerId: number,
): Promise<Identity | undefined> {
  const file = join(path, IDENTITY_FILE);
  const text = (await disk.readFile(file))?.toString();
  if (text === undefined) return undefined;
  const values = new Map(
    Array.from(text.matchAll(/^\s*([\w.]+)[ \t]*=(.*)$/gm), (m) => [m[1], m[2]?.trim()]),
  );

  const version = values.get('highwater.format.version');
  if (version === undefined && values.has('version'))
    throw new StartupError(`${path} is a log directory of Apache Kafka. Set log.dirs to another folder.`);
  if (Number(version) > FORMAT_VERSION)
    throw new StartupError(
      `${path} has format version ${version}, and this Highwater reads up to version ${FORMAT_VERSION}. Upgrade Highwater.`,
    );
  const owner = values.get('broker.id') ?? '';
  const directoryId = values.get('directory.id');
  if (!/^[1-9]\d*$/.test(version ?? '') || !/^\d+$/.test(owner) || !directoryId)
    throw new StartupError(
      `${file} is damaged: it needs highwater.format.version, broker.id and directory.id. Restore it, or delete it to rejoin the cluster as a replica that is out of sync.`,
    );
  if (Number(owner) !== brokerId)
    throw new StartupError(
      `${path} belongs to broker.id ${owner}, not ${brokerId}. Correct broker.id, or set log.dirs to another folder.`,
    );
  const identity = { brokerId, directoryId, clusterId: values.get('cluster.id') || null };
  if (Number(version) < FORMAT_VERSION) await writeIdentity(disk, path, identity);
  return identity;
}

export function writeIdentity(disk: Disk, path: string, identity: Identity): Promise<void> {
  const lines = [
    `highwater.format.version=${FORMAT_VERSION}`,
    `broker.id=${identity.brokerId}`,
    `directory.id=${identity.directoryId}`,
    ...(identity.clusterId === null ? [] : [`cluster.id=${identity.clusterId}`]),
  ];
  return replaceFile(disk, join(path, IDENTITY_FILE), Buffer.from(`${lines.join('\n')}\n`));
}
