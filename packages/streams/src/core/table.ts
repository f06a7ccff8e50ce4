import { messageOf, type WireRecord } from '@highwater/client/internal';
import { placeOf } from './errors.ts';
import type { Store, TableSource } from './plan.ts';

/** A row is kept as it was read, so that one that cannot be read stops only the records that need it. */
export function toRow({ partition, offset, value, valueFormat }: WireRecord): string | null {
  return value === null ? null : JSON.stringify([partition, offset, valueFormat === 'base64', value]);
}

export function lookUp<Value>(
  { topic, deserialize }: TableSource<Value>,
  rows: Store,
  key: string,
): Value | undefined {
  const row = rows.get(key);
  if (row === undefined) return undefined;
  const [partition, offset, isBase64, value] = JSON.parse(row) as [number, number, boolean, string];
  try {
    return deserialize(Buffer.from(value, isBase64 ? 'base64' : 'utf8'));
  } catch (cause) {
    const place = placeOf({ topic, partition, offset });
    throw new Error(`The table's value at ${place} cannot be read (${messageOf(cause)}).`, { cause });
  }
}
