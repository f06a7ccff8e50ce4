import { misuse } from './checks.ts';
import type { HeaderValue, RecordHeader } from './producer/types.ts';

/**
 * Returns the value of the record's last header with exactly this name, as Kafka's `lastHeader` does, or undefined if
 * there is none.
 */
export function getHeader(
  { headers }: { readonly headers: readonly RecordHeader[] },
  name: string,
): HeaderValue | undefined {
  if (!Array.isArray(headers)) throw misuse('getHeader takes a record that was read, and then the name.');
  return headers.findLast(({ key }) => key === name)?.value;
}
