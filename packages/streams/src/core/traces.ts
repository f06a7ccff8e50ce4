import type { PartitionOffset, RecordHeader } from '@highwater/client';
import { inProcessSpan, withTraceHeaders } from '@highwater/client/internal';
import type { Scope } from './plan.ts';

/**
 * Runs `work` in a span that continues the trace in `headers`, or else begins one. `work` gets headers that name the new
 * span, so whatever it writes or stores carries the trace on. With tracing off, it gets `headers` as they are.
 */
export function inSpan(
  { tracedAs }: Scope,
  { topic, partition, offset }: PartitionOffset,
  headers: readonly RecordHeader[],
  work: (headers: readonly RecordHeader[]) => void,
  linkedHeaders?: readonly RecordHeader[],
): void {
  if (tracedAs === undefined) work(headers);
  else
    inProcessSpan({ topic, partition, offset, headers }, { group: tracedAs, linkedHeaders }, () =>
      work(withTraceHeaders(headers)),
    );
}
