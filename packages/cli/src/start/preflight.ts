import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tryLockFile } from '@highwater/os';
import { messageOf, StartupError } from '@highwater/protocol';
import { type ClusterAccess, LISTENER_NAME, PLANNED_KEYS } from '@highwater/supervisor';

// The checks that `highwater start` makes before it starts any service.

const COUNT_FILE = 'broker-count';

export function checkOverrides(overrides: readonly string[]): void {
  const key = PLANNED_KEYS.find((key) => overrides.some((text) => text.toLowerCase().startsWith(`${key}=`)));
  if (key === undefined) return;
  const forSecurity = key.endsWith('listeners')
    ? ` For TLS and logins, use --override listener.security.protocol.map=${LISTENER_NAME}:SASL_SSL.`
    : '';
  throw new StartupError(
    `"highwater start" sets ${key} itself. Use --brokers, --port, --dir and --metadata, or run each service with "highwater broker", "controller" and "coordinator".${forSecurity}`,
  );
}

export function checkAdmin({ hasSasl, admin }: ClusterAccess, hasTopics: boolean): void {
  if (!hasTopics || !hasSasl || admin) return;
  throw new StartupError('With SASL, --topic needs the super user. Set HIGHWATER_ADMIN_PASSWORD.');
}

/** Locks the directory until this process ends. A second cluster in it would join the first one's store. */
export function lockDirectory(dir: string): void {
  let locked: boolean;
  try {
    mkdirSync(dir, { recursive: true });
    locked = tryLockFile(join(dir, 'start.lock')) !== undefined;
  } catch (error) {
    throw new StartupError(`Cannot keep data in ${dir} (${messageOf(error)}). Choose another --dir.`);
  }
  if (!locked) {
    throw new StartupError(`Another "highwater start" is using ${dir}. Stop it, or choose another --dir.`);
  }
}

/**
 * How many brokers the last start ran. Counting folders is not enough, as the last broker's folder may be missing.
 */
export function lastBrokerCount(dir: string): number {
  const file = join(dir, COUNT_FILE);
  return existsSync(file) ? Number.parseInt(readFileSync(file, 'utf8'), 10) || 0 : 0;
}

export function saveBrokerCount(dir: string, brokers: number): void {
  writeFileSync(join(dir, COUNT_FILE), `${brokers}\n`);
}

/**
 * Refuses fewer brokers than the directory holds. Those left out would take their partitions, and perhaps the
 * groups' offsets, offline.
 */
export function checkBrokerCount(dir: string, earlier: number, brokers: number): void {
  if (brokers >= earlier) return;
  throw new StartupError(
    `${dir} holds ${earlier} brokers, so --brokers cannot be ${brokers}. Leave the flag out, or choose another --dir. ` +
      `To shrink the cluster, remove broker ${earlier} with "highwater drain", delete its folder, and start with --brokers ${earlier - 1}.`,
  );
}
