import type { HeaderValue, RecordHeader } from './producer/types.ts';

/** The value of the record's last header with exactly this name, as Kafka's `lastHeader` gives it. Undefined if there is none. */
export function getHeader(
  { headers }: { readonly headers: readonly RecordHeader[] },
  name: string,
): HeaderValue | undefined {
  return headers.findLast(({ key }) => key === name)?.value;
}
