// Makes the spans of OpenTelemetry's conventions for messaging.

import { HighwaterError } from '@highwater/protocol/portable';
import {
  type Link,
  ROOT_CONTEXT,
  type Span,
  type SpanAttributes,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { isThenable } from '../checks.ts';
import type { RecordHeader } from '../producer/types.ts';
import { reasonOf } from '../worker/reasons.ts';
import { contextOfHeaders, inContext, isTracing, spanContextOf, type TraceContext } from './context.ts';

const TRACER_NAME = 'highwater';
/** An SDK keeps no more links than this by default. */
const MAX_LINKS = 128;

export interface TracedRecord {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly headers: readonly RecordHeader[];
}

export interface ProcessOptions {
  /** The group, queue, application or connector that reads the records. */
  readonly group?: string | undefined;
  readonly attributes?: Readonly<Record<string, string | number | boolean>>;
  /** The headers of another record that the work uses, such as a join's right one. `inProcessSpan` links to its span. */
  readonly linkedHeaders?: readonly RecordHeader[] | undefined;
}

/**
 * Runs `work` in a span that is a child of the record's context, or begins a trace if the record has none. The span
 * ends when `work` returns or its promise settles. With tracing off, this only calls `work`.
 */
export function inProcessSpan<Result>(
  record: TracedRecord,
  options: ProcessOptions,
  work: () => Result,
): Result {
  if (!isTracing()) return work();
  const parent = contextOfHeaders(record.headers);
  const linked = options.linkedHeaders && spanContextOf(options.linkedHeaders);
  const links = linked ? [{ context: linked }] : [];
  const span = startProcessSpan(record.topic, options, placeOf(record), parent, links);
  return runIn(span, work);
}

/**
 * Like `inProcessSpan`, for records that are handled together. Their traces must stay apart, so the span begins a trace
 * of its own, and links to each of theirs. A lone record gets the span of `inProcessSpan`.
 */
export function inBatchSpan<Result>(
  records: readonly TracedRecord[],
  options: ProcessOptions,
  work: () => Result,
): Result {
  const [first] = records;
  if (!first || !isTracing()) return work();
  if (records.length === 1) return inProcessSpan(first, options, work);
  const links: Link[] = [];
  for (const record of records) {
    const context = spanContextOf(record.headers);
    if (!context) continue;
    const attributes = { 'messaging.destination.name': record.topic, ...placeOf(record) };
    if (links.push({ context, attributes }) === MAX_LINKS) break;
  }
  const topic = records.every(({ topic }) => topic === first.topic) ? first.topic : undefined;
  const count = { 'messaging.batch.message_count': records.length };
  return runIn(startProcessSpan(topic, options, count, ROOT_CONTEXT, links), work);
}

/** Starts the span of one record that is being written. The caller must pass it to `endSpan`. */
export function startSendSpan(topic: string, parent: TraceContext, links: Link[] = []): Span {
  const options = { kind: SpanKind.PRODUCER, attributes: attributesOf('send', topic), links };
  return trace.getTracer(TRACER_NAME).startSpan(`send ${topic}`, options, parent);
}

export function placeOf({ partition, offset }: Pick<TracedRecord, 'partition' | 'offset'>): SpanAttributes {
  return {
    'messaging.destination.partition.id': String(partition),
    ...(offset >= 0 && { 'messaging.kafka.offset': offset }),
  };
}

export function endSpan(span: Span, failure?: { error: unknown }): void {
  if (failure) {
    const { error } = failure;
    const message = reasonOf(error);
    const kind = error instanceof Error ? error.name : '_OTHER';
    span.setAttribute('error.type', error instanceof HighwaterError ? error.code : kind);
    span.recordException(error instanceof Error ? error : message);
    span.setStatus({ code: SpanStatusCode.ERROR, message });
  }
  span.end();
}

function startProcessSpan(
  topic: string | undefined,
  { group, attributes: extra }: ProcessOptions,
  own: SpanAttributes,
  parent: TraceContext,
  links: Link[],
): Span {
  const attributes = {
    ...attributesOf('process', topic),
    ...(group !== undefined && { 'messaging.consumer.group.name': group }),
    ...own,
    ...extra,
  };
  const name = topic === undefined ? 'process' : `process ${topic}`;
  return trace.getTracer(TRACER_NAME).startSpan(name, { kind: SpanKind.CONSUMER, attributes, links }, parent);
}

/** The system is given as Kafka, whose model and attributes these are, so that tracing tools show them as such. */
function attributesOf(operation: 'send' | 'process', topic: string | undefined): SpanAttributes {
  return {
    'messaging.system': 'kafka',
    'messaging.operation.name': operation,
    'messaging.operation.type': operation,
    ...(topic !== undefined && { 'messaging.destination.name': topic }),
  };
}

function runIn<Result>(span: Span, work: () => Result): Result {
  const fail = (error: unknown): never => {
    endSpan(span, { error });
    throw error;
  };
  const succeed = <Value>(value: Value): Value => {
    endSpan(span);
    return value;
  };
  return inContext(trace.setSpan(ROOT_CONTEXT, span), () => {
    let result: Result;
    try {
      result = work();
    } catch (error) {
      return fail(error);
    }
    // A lazy thenable, such as a query builder, does its work on each `then`, so the caller gets a promise in its place.
    return isThenable(result) ? (Promise.resolve(result).then(succeed, fail) as Result) : succeed(result);
  });
}
