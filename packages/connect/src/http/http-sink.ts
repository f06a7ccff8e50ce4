import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import {
  activeContext,
  checkNumbers,
  checkOptionNames,
  contextOfHeaders,
  inContext,
  withTraceHeaders,
} from '@highwater/client/internal';
import { Agent } from 'undici';
import { BadRecordError, ConnectError, RetryLaterError } from '../errors.ts';
import { isJson } from '../json.ts';
import { describe } from '../runtime/worker.ts';
import type { Context, RawRecord, Sink } from '../types.ts';

/** The statuses that blame the record. Any other may be the receiver's trouble, as a 404 is during a deployment. */
const BAD_RECORD_STATUSES = new Set([400, 413, 422, 431]);
const MAX_KEY_HEADER_BYTES = 4_096;
/** With this key in its context, an SDK's instrumentation of HTTP adds no second `traceparent` to a request. */
const SUPPRESS_TRACING = Symbol.for('OpenTelemetry SDK Context Key SUPPRESS_TRACING');

export interface HttpSinkOptions {
  url: string;
  /** Headers that are added to each request. */
  headers?: Record<string, string>;
  /** The time limit for a whole request. Default: 30,000. */
  timeoutMs?: number;
}

/** Says what is wrong with an HTTP sink's URL. The text never quotes the URL, which may hold a token. */
export function httpUrlFault(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return 'Use a URL that starts with http:// or https://.';
  return url.username || url.password
    ? 'Send credentials in an Authorization header, not in the URL.'
    : undefined;
}

export function httpHeaderFault(name: string, value: string): string | undefined {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) return "That is not a header's name.";
  if (/^(content-length|transfer-encoding|connection|keep-alive|upgrade|expect|idempotency-key)$/i.test(name))
    return 'The sink controls this header.';
  return /^[\t\x20-\x7e]*$/.test(value) ? undefined : "A header's value must be printable ASCII.";
}

/** Posts each record's value to a URL, one at a time. */
export function httpSink(options: HttpSinkOptions): Sink {
  checkOptionNames('httpSink', options, { url: true, headers: true, timeoutMs: true });
  const { url, headers = {}, timeoutMs = 30_000 } = options;
  checkNumbers(1, { timeoutMs });
  const own = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value] as const);
  const fault = httpUrlFault(url) ?? own.map((header) => httpHeaderFault(...header)).find(Boolean);
  if (fault) throw new ConnectError(fault);
  const { origin, pathname, search } = new URL(url);
  const agent = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

  // The worker's signal is not used: a stop lets the current request finish, so that its record is not repeated.
  async function post(record: RawRecord, { name }: Context): Promise<void> {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(new Error(`${timeoutMs} ms passed`)), timeoutMs);
    try {
      const { statusCode, headers, body } = await agent
        .request({
          origin,
          path: pathname + search,
          method: 'POST',
          headers: { ...headersOf(record, name), ...Object.fromEntries(own), ...traceHeadersOf(record) },
          body: record.value,
          signal: deadline.signal,
        })
        .catch((error) => Promise.reject(new Error(`${origin} gave no answer: ${describe(error)}`)));
      await body.dump().catch(() => {});
      if (statusCode < 300) return;
      const message = `${origin} answered ${statusCode}${statusCode < 400 ? ', and redirects are not followed' : ''}.`;
      if (BAD_RECORD_STATUSES.has(statusCode)) throw new BadRecordError(message);
      throw new RetryLaterError(message, delayAskedBy(String(headers['retry-after'])));
    } finally {
      clearTimeout(timer);
    }
  }

  return {
    maxBatchRecords: 1,
    async write(records, context) {
      for (const record of records) {
        await context.trace(record, () =>
          inContext(activeContext().setValue(SUPPRESS_TRACING, true), () => post(record, context)),
        );
      }
    },
    close: () => agent.close(),
  };
}

function headersOf(record: RawRecord, connector: string): Record<string, string> {
  const { topic, partition, offset, timestamp, key, value } = record;
  // The timestamp tells apart the records of a topic that was deleted and made again.
  const identity = JSON.stringify([connector, topic, partition, offset, timestamp]);
  const headers: Record<string, string> = {
    'idempotency-key': createHash('sha256').update(identity).digest('hex'),
    'highwater-topic': topic,
    'highwater-partition': String(partition),
    'highwater-offset': String(offset),
    'highwater-timestamp': String(timestamp),
  };
  if (key) {
    const encoded = percentEncode(key);
    if (encoded.length > MAX_KEY_HEADER_BYTES)
      throw new BadRecordError(`Its key takes over ${MAX_KEY_HEADER_BYTES} bytes as a header.`);
    headers['highwater-key'] = encoded;
  }
  if (value === null) headers['highwater-tombstone'] = 'true';
  else if (!isUtf8(value)) headers['content-type'] = 'application/octet-stream';
  else headers['content-type'] = isJson(value) ? 'application/json' : 'text/plain; charset=utf-8';
  return headers;
}

/** Names the sink's span if an SDK has made one, and otherwise the record's own context, if that is well formed. */
function traceHeadersOf({ headers }: RawRecord): Record<string, string> {
  const ofRecord = withTraceHeaders([], contextOfHeaders(headers));
  return Object.fromEntries(withTraceHeaders(ofRecord).map(({ key, value }) => [key, value as string]));
}

function percentEncode(bytes: Uint8Array): string {
  return Buffer.from(bytes)
    .toString('latin1')
    .replace(/[^\w.~-]/g, (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, '0').toUpperCase()}`);
}

/** Reads a `Retry-After` header, which is a number of seconds or a date, as milliseconds. */
function delayAskedBy(retryAfter: string): number {
  return /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now() || 0;
}
