// The stored form of entries. Changing it changes the format of the state topics.

import { getOrInsert } from '@highwater/runtime';
import { byOffset, type Death, type Entry, type Lock } from './entry.ts';
import { newLock } from './locks.ts';

const ROW_LENGTH = 8;
const COUNT_BYTES = 4;
const HASH_BYTES = 8;

export interface StoredEntries {
  /**
   * Each run of consecutive entries that are otherwise alike is a row of eight numbers: the first offset, the count,
   * the attempts, the due time, the key's hash, the first place, the copy's offset, and a reference. The
   * offset, the time and the hash are differences from the row before. A positive reference counts into `locks`, and
   * a negative one into `deaths`.
   */
  readonly rows: readonly number[];
  readonly locks: readonly (readonly [
    token: number,
    member: string,
    durationMs: number,
    expiresAtMs: number,
  ])[];
  readonly deaths: readonly Death[];
}

/** The entries must be in order of offset. */
export function encodeEntries(entries: readonly Entry[]): StoredEntries {
  const rows: number[] = [];
  const locks = new Map<Lock, number>();
  const deaths = new Map<Death, number>();
  let before: Entry | undefined;
  for (let at = 0, end = 1; at < entries.length; at = end++) {
    const entry = entries[at] as Entry;
    while (end < entries.length && continues(entries[end - 1] as Entry, entries[end] as Entry)) end++;
    let reference = 0;
    if (entry.lock) reference = getOrInsert(locks, entry.lock, () => locks.size + 1);
    if (entry.death) reference = -getOrInsert(deaths, entry.death, () => deaths.size + 1);
    rows.push(
      entry.offset - (before?.offset ?? 0),
      end - at,
      entry.attempts,
      entry.dueMs - (before?.dueMs ?? 0),
      entry.keyHash - (before?.keyHash ?? 0),
      entry.place,
      entry.copyOffset,
      reference,
    );
    before = entry;
  }
  return {
    rows,
    locks: Array.from(locks.keys(), (lock) => [lock.token, lock.member, lock.durationMs, lock.expiresAtMs]),
    deaths: [...deaths.keys()],
  };
}

/** Each entry refers to its lock, but is not attached to it yet. */
export function decodeEntries({ rows, locks: terms, deaths }: StoredEntries): Entry[] {
  const locks = terms.map(([token, member, durationMs, expiresAtMs]) =>
    newLock({ token, member, durationMs, expiresAtMs }),
  );
  const entries: Entry[] = [];
  let firstOffset = 0;
  let dueMs = 0;
  let keyHash = 0;
  for (let at = 0; at < rows.length; at += ROW_LENGTH) {
    firstOffset += rows[at] as number;
    const endOffset = firstOffset + (rows[at + 1] as number);
    const attempts = rows[at + 2] as number;
    dueMs += rows[at + 3] as number;
    keyHash += rows[at + 4] as number;
    const place = rows[at + 5] as number;
    const copyOffset = rows[at + 6] as number;
    const reference = rows[at + 7] as number;
    const lock = reference > 0 ? locks[reference - 1] : undefined;
    const death = reference < 0 ? deaths[-reference - 1] : undefined;
    for (let offset = firstOffset; offset < endOffset; offset++)
      entries.push({
        offset,
        attempts,
        dueMs,
        keyHash,
        place: place && place + offset - firstOffset,
        copyOffset,
        lock,
        death,
      });
  }
  return entries;
}

/**
 * Turns a page's entries, in any order, into its blob: a 32-bit count, that many key hashes as doubles, and the entries
 * as JSON. The hashes are those of the keys' heads, which a new leader needs without the rest.
 */
export function encodePageBlob(entries: readonly Entry[]): Buffer {
  const heads = entries.filter(({ keyHash, place }) => keyHash !== 0 && place === 0);
  const keys = Buffer.allocUnsafe(COUNT_BYTES + heads.length * HASH_BYTES);
  let at = keys.writeUInt32LE(heads.length);
  for (const { keyHash } of heads) at = keys.writeDoubleLE(keyHash, at);
  return Buffer.concat([keys, Buffer.from(JSON.stringify(encodeEntries(entries.toSorted(byOffset))))]);
}

export function decodePageBlob(blob: Buffer): Entry[] {
  return decodeEntries(JSON.parse(blob.toString('utf8', endOfKeys(blob))) as StoredEntries);
}

export function forEachHeadKey(blob: Buffer, visit: (keyHash: number) => void): void {
  const view = new DataView(blob.buffer, blob.byteOffset, endOfKeys(blob));
  for (let at = COUNT_BYTES; at < view.byteLength; at += HASH_BYTES) visit(view.getFloat64(at, true));
}

function endOfKeys(blob: Buffer): number {
  return COUNT_BYTES + blob.readUInt32LE() * HASH_BYTES;
}

function continues(before: Entry, entry: Entry): boolean {
  return (
    entry.offset === before.offset + 1 &&
    entry.attempts === before.attempts &&
    entry.dueMs === before.dueMs &&
    entry.keyHash === before.keyHash &&
    entry.copyOffset === before.copyOffset &&
    entry.lock === before.lock &&
    entry.death === before.death &&
    entry.place === (before.place && before.place + 1)
  );
}
