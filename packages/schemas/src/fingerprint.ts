import { createHash } from 'node:crypto';

/** Hashes the parts to 128 bits, in the form of a UUID. */
export function fingerprintOf(...parts: unknown[]): string {
  const hex = createHash('sha256').update(JSON.stringify(parts)).digest('hex');
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}
