// Moves OpenTelemetry contexts into and out of record headers, in the form of W3C Trace Context.
//
// The API package finds a user's SDK through a global, and ignores one that an older API than itself has registered.
// The libraries therefore bundle version 1.0, which works with every 1.x.

import {
  formatTraceParent,
  parseTraceParent,
  TRACE_PARENT_HEADER,
  TRACE_STATE_HEADER,
} from '@highwater/protocol/portable';
import {
  type Context,
  context,
  isSpanContextValid,
  ProxyTracerProvider,
  ROOT_CONTEXT,
  type SpanContext,
  trace,
} from '@opentelemetry/api';
import { getHeader } from '../headers.ts';
import type { RecordHeader } from '../producer/types.ts';
import { HeaderTraceState } from './trace-state.ts';

export type TraceContext = Context;

/** The global through which all 1.x copies of the API find each other. It is absent until something is registered. */
const API_GLOBAL = Symbol.for('opentelemetry.js.api.1');
const globals = globalThis as { [API_GLOBAL]?: unknown };

/**
 * Whether the program has registered an SDK. Until then, the API hands out a provider of its own class. Every `send`
 * asks, so the global is checked first, which is much cheaper than a call of the API.
 */
export function isTracing(): boolean {
  return globals[API_GLOBAL] !== undefined && !(trace.getTracerProvider() instanceof ProxyTracerProvider);
}

export function activeContext(): TraceContext {
  return context.active();
}

export function inContext<Result>(traceContext: TraceContext, work: () => Result): Result {
  return context.with(traceContext, work);
}

/** Runs work that serves many calls, so that it and what it starts belong to the trace of none of them. */
export function outsideTraces<Result>(work: () => Result): Result {
  return isTracing() ? context.with(ROOT_CONTEXT, work) : work();
}

/** Returns the span that the headers name, or undefined if their `traceparent` is missing or malformed. */
export function spanContextOf(headers: readonly RecordHeader[]): SpanContext | undefined {
  const parent = parseTraceParent(textOf(getHeader({ headers }, TRACE_PARENT_HEADER)));
  if (!parent) return undefined;
  const traceState = HeaderTraceState.parse(textOf(getHeader({ headers }, TRACE_STATE_HEADER)));
  return { ...parent, isRemote: true, ...(traceState && { traceState }) };
}

/** Returns the context that a record's headers carry. It is empty if they carry none. */
export function contextOfHeaders(headers: readonly RecordHeader[]): TraceContext {
  const span = spanContextOf(headers);
  return span ? trace.setSpanContext(ROOT_CONTEXT, span) : ROOT_CONTEXT;
}

/** Returns the headers with the context's span in place of any that they named. With no span, it returns them as they are. */
export function withTraceHeaders(
  headers: readonly RecordHeader[],
  traceContext: TraceContext = context.active(),
): readonly RecordHeader[] {
  const span = trace.getSpanContext(traceContext);
  if (!span || !isSpanContextValid(span)) return headers;
  const state = span.traceState?.serialize();
  return [
    ...headers.filter(({ key }) => key !== TRACE_PARENT_HEADER && key !== TRACE_STATE_HEADER),
    { key: TRACE_PARENT_HEADER, value: formatTraceParent(span) },
    ...(state ? [{ key: TRACE_STATE_HEADER, value: state }] : []),
  ];
}

function textOf(value: RecordHeader['value'] | undefined): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  return typeof value === 'string' ? value : '';
}
