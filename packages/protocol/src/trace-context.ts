// W3C Trace Context, whose headers have the same names in an HTTP request and in a record.

export const TRACE_PARENT_HEADER = 'traceparent';
export const TRACE_STATE_HEADER = 'tracestate';
/** The standard lets a longer `tracestate` be dropped, and every record would get a copy. */
export const MAX_TRACE_STATE_LENGTH = 512;

/** The version, the trace id, the parent id and the flags. Only a version after 00 may have more, and ff is no version. */
const TRACE_PARENT =
  /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(?:$|(?<!^00.*)-)/;

/** The fields of a `traceparent`, named as in OpenTelemetry's `SpanContext`. */
export interface TraceParent {
  readonly traceId: string;
  readonly spanId: string;
  readonly traceFlags: number;
}

/** Returns undefined for a malformed header, which the standard asks to ignore. */
export function parseTraceParent(header: string): TraceParent | undefined {
  const [, traceId, spanId, flags] = TRACE_PARENT.exec(header) ?? [];
  return traceId && spanId && flags ? { traceId, spanId, traceFlags: Number.parseInt(flags, 16) } : undefined;
}

export function formatTraceParent({ traceId, spanId, traceFlags }: TraceParent): string {
  return `00-${traceId}-${spanId}-${(traceFlags & 0xff).toString(16).padStart(2, '0')}`.toLowerCase();
}
