import { messageOf, type WireRecord } from '@highwater/client/internal';
import { storedTotal } from './aggregation.ts';
import { checkKey } from './checks.ts';
import { describeOffset } from './errors.ts';
import type { Parsed } from './packing.ts';
import { otherPartitionsFor } from './placement.ts';
import type { Original, Scope, Table } from './plan.ts';
import type { RecordInfo } from './types.ts';

/**
 * Encodes a table's record for the local store. The value is not deserialized yet, so a value that cannot be read fails
 * only the records that are joined with it.
 */
export function toRow({ partition, offset, value, valueFormat }: WireRecord): string | null {
  return value === null ? null : JSON.stringify([partition, offset, valueFormat === 'base64', value]);
}

/** Finds the table's row for a record's key, and deserializes it. */
export function lookUp<Value>(
  table: Table<Value>,
  record: RecordInfo,
  scope: Scope,
  { keyBytes, isKeyBinary }: Original,
): Parsed<Value> | undefined {
  const { topic, serializeKey } = table;
  if (table.totals) return record.key === null ? undefined : findTotal(topic, record.key, scope);
  // The table may have the key as the stream's topic has it, or as the text that the keyDeserializer made of that.
  let row = keyBytes && !serializeKey ? find(topic, keyBytes, scope) : undefined;
  if (row === undefined && (serializeKey || !isKeyBinary) && record.key !== null) {
    checkKey(record.key);
    row = find(topic, serializeKey ? serializeKey(record.key) : record.key, scope);
  }
  if (row === undefined) return undefined;

  const [partition, offset, isBase64, value] = JSON.parse(row) as [number, number, boolean, string];
  try {
    return table.read({ value, valueFormat: isBase64 ? 'base64' : undefined });
  } catch (cause) {
    const where = describeOffset({ topic, partition, offset });
    throw new Error(`The table's value at ${where} cannot be read (${messageOf(cause)}).`, { cause });
  }
}

/** A total may be one that the current batch has changed, since the two commit together. */
function findTotal<Total>(changelog: string, key: string, scope: Scope): Parsed<Total> | undefined {
  let total = storedTotal<Total>(scope.state(changelog), key);
  if (total) return total;
  for (const partition of otherPartitionsFor(Buffer.from(key), scope.partition, scope.placementOf(changelog)))
    total ??= storedTotal(scope.state(changelog, partition), key);
  return total;
}

/** Looks in the record's own partition first, and then in any other where a partitioner may have put the key. */
function find(topic: string, key: string | Uint8Array, scope: Scope): string | undefined {
  if (typeof key !== 'string' && !(key instanceof Uint8Array))
    throw new TypeError(`The table's keySerializer gave ${typeof key}, not a string or a Uint8Array.`);
  const own = scope.committed(topic, scope.partition).get(key);
  const placement = scope.placementOf(topic);
  if (own !== undefined || placement.searchable.size === 0) return own;

  const found = otherPartitionsFor(Buffer.from(key), scope.partition, placement)
    .map((partition) => ({ partition, row: scope.committed(topic, partition).get(key) }))
    .filter(({ row }) => row !== undefined);
  if (found.length <= 1) return found[0]?.row;
  throw new Error(
    `Table "${topic}" has its key in partitions ${found.map(({ partition }) => partition).join(' and ')}, so there is no one latest value. ` +
      'Write the table with one partitioner, and delete the old row with a tombstone in its partition.',
  );
}
