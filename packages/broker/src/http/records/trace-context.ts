// Carries the W3C trace context of an HTTP write into its records.

import type { IncomingHttpHeaders } from 'node:http';
import {
  formatTraceParent,
  MAX_TRACE_STATE_LENGTH,
  parseTraceParent,
  type RecordHeader,
  TRACE_PARENT_HEADER,
  TRACE_RECORDS_HEADER,
  TRACE_STATE_HEADER,
} from '@highwater/protocol';
import type { RecordToWrite } from '../../core/api.ts';
import type { ParsedWrite } from './parsed-write.ts';

const PARENT_KEY = Buffer.from(TRACE_PARENT_HEADER);
const STATE_KEY = Buffer.from(TRACE_STATE_HEADER);

/**
 * Adds the request's `traceparent` and `tracestate` to each record that has no `traceparent` of its own. A malformed one
 * is ignored, as the standard asks.
 */
export function withTraceContext<Write extends ParsedWrite>(
  write: Write,
  request: IncomingHttpHeaders,
): Write {
  const added = traceHeadersOf(request);
  if (!added) return write;
  const records = write.records.map((record): RecordToWrite => {
    const { key, value, headers, timestampMs, partition } = record;
    if (headers.some((header) => header.key.equals(PARENT_KEY))) return record;
    const all = headers.length === 0 ? added : [...headers, ...added];
    return { key, value, headers: all, timestampMs, partition, asSent: record };
  });
  const headerCount = write.headerCount + records.length * added.length;
  return { ...write, locate: write.locate, records, headerCount };
}

function traceHeadersOf(request: IncomingHttpHeaders): RecordHeader[] | undefined {
  const { [TRACE_PARENT_HEADER]: header, [TRACE_STATE_HEADER]: state } = request;
  const parent = typeof header === 'string' && parseTraceParent(header);
  if (!parent) return undefined;
  if (String(request[TRACE_RECORDS_HEADER]).toLowerCase() === 'false') return undefined;
  const headers = [{ key: PARENT_KEY, value: Buffer.from(formatTraceParent(parent)) }];
  if (typeof state === 'string' && state !== '' && state.length <= MAX_TRACE_STATE_LENGTH)
    headers.push({ key: STATE_KEY, value: Buffer.from(state, 'latin1') });
  return headers;
}
