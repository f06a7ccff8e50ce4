import { createHash } from 'node:crypto';
import { needsSnapshot } from './config.ts';
import type { Table } from './inspect.ts';
import type { TableVersion } from './position.ts';

const [TEXT_OID, VARCHAR_OID] = [25, 1043];

/** Treats varchar as text, since a change between the two leaves every value as it was. */
export function plainType(oid: number): number {
  return oid === VARCHAR_OID ? TEXT_OID : oid;
}

export function versionOf({ columns, formats, keyOid, membership, file, labels }: Table): TableVersion {
  const layout = columns.map(({ number, name, typeOid, isGenerated }) => [
    number,
    name,
    plainType(typeOid),
    isGenerated,
  ]);
  return {
    shape: digestOf([layout, formats, keyOid]),
    publication: digestOf(membership?.history ?? null),
    alterations: digestOf(columns.map(({ xmin }) => xmin)),
    file,
    labels,
  };
}

/** Names the DDL that may have changed a table's rows between two versions without a word in the stream, if any. */
export function unstreamedChange(before: TableVersion, after: TableVersion): string | undefined {
  if (before.shape !== after.shape) return 'its columns, their types or its primary key were altered';
  if (before.publication !== after.publication) return 'it may not have been published all the time';
  // Either alone is harmless: TRUNCATE and VACUUM FULL make a new file, and SET NOT NULL alters a column.
  if (before.file !== after.file && before.alterations !== after.alterations) return 'it was rewritten';
  if (Object.entries(before.labels).some(([xmin, count]) => after.labels[xmin] !== count))
    return 'an enum label was renamed';
  // A new label may have been used under another name. The stream shows that, unless another new label has that name.
  if (labelCount(after) > labelCount(before) + 1) return 'several enum labels were added';
  return undefined;
}

function labelCount({ labels }: TableVersion): number {
  return Object.values(labels).reduce((sum, count) => sum + count, 0);
}

/** Identifies a table, its entry in the publication, its key and its topic. The position stores this text. */
export function fingerprintOf({ oid, membership, keyColumns, keyTypes, topic }: Table): string {
  return JSON.stringify([oid, membership?.since, keyColumns, keyTypes, topic]);
}

/** Stops at a table that the snapshot did not have, or whose records would get other keys or go to another topic. */
export function checkFingerprints(tables: readonly Table[], known: readonly string[]): void {
  // The entry in the publication is left out of the comparison, since a table that was published again is only stale.
  const identityOf = (fingerprint: string): string => JSON.stringify(JSON.parse(fingerprint).toSpliced(1, 1));
  const identities = new Set(known.map(identityOf));
  const unknown = tables.find((table) => !identities.has(identityOf(fingerprintOf(table))));
  if (unknown) {
    throw needsSnapshot(
      `Since the snapshot, ${unknown.sqlName} was added or made again, or its primary key or topic has changed.`,
    );
  }
}

export function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 16);
}
