// Carries the W3C trace context of an HTTP write into its records.

import type { IncomingHttpHeaders } from 'node:http';
import {
  type RecordHeader,
  TRACE_PARENT_HEADER,
  TRACE_RECORDS_HEADER,
  TRACE_STATE_HEADER,
} from '@highwater/protocol';
import type { RecordToWrite } from '../../core/api.ts';
import type { ParsedWrite } from './parsed-write.ts';

const PARENT_KEY = Buffer.from(TRACE_PARENT_HEADER);
const STATE_KEY = Buffer.from(TRACE_STATE_HEADER);
/** The version, the trace id, the parent id and the flags. Only a version after 00 may have more. */
const TRACE_PARENT =
  /^(?!ff)[\da-f]{2}-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}(?:$|(?<!^00.*)-)/;
const TRACE_PARENT_LENGTH = 55;
/** Every record gets a copy, so a longer `tracestate` than the standard asks to be passed on is dropped. */
const MAX_TRACE_STATE_LENGTH = 512;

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
  const { [TRACE_PARENT_HEADER]: parent, [TRACE_STATE_HEADER]: state } = request;
  if (typeof parent !== 'string' || !TRACE_PARENT.test(parent)) return undefined;
  if (String(request[TRACE_RECORDS_HEADER]).toLowerCase() === 'false') return undefined;
  const headers = [{ key: PARENT_KEY, value: Buffer.from(`00${parent.slice(2, TRACE_PARENT_LENGTH)}`) }];
  if (typeof state === 'string' && state !== '' && state.length <= MAX_TRACE_STATE_LENGTH)
    headers.push({ key: STATE_KEY, value: Buffer.from(state, 'latin1') });
  return headers;
}
