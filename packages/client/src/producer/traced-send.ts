import { TRACE_PARENT_HEADER } from '@highwater/protocol/portable';
import { type Span, trace } from '@opentelemetry/api';
import { activeContext, contextOfHeaders, spanContextOf, withTraceHeaders } from '../tracing/context.ts';
import { endSpan, placeOf, startSendSpan } from '../tracing/spans.ts';
import type { RecordHeader, SentRecord } from './types.ts';

/** The spans of one call of `send` or `transact`, which has one for each record. */
export class TracedSend {
  readonly #spans: Span[] = [];

  /** Starts the next record's span, and returns the headers that name it. A record that names another span keeps it. */
  begin(topic: string, headers: readonly RecordHeader[]): readonly RecordHeader[] {
    const active = activeContext();
    if (!headers.some(({ key }) => key === TRACE_PARENT_HEADER)) {
      const span = startSendSpan(topic, active);
      this.#spans.push(span);
      return withTraceHeaders(headers, trace.setSpan(active, span));
    }
    const given = spanContextOf(headers);
    const parent = given && !trace.getSpan(active) ? contextOfHeaders(headers) : active;
    this.#spans.push(startSendSpan(topic, parent, given ? [{ context: given }] : []));
    return headers;
  }

  /** Ends the spans when the call settles. The caller must hand on the result, so that an unhandled rejection stays one. */
  endWith<Sent extends SentRecord | SentRecord[]>(call: Promise<Sent>): Promise<Sent> {
    return call.then(
      (sent) => {
        const places: SentRecord[] = [sent].flat() as SentRecord[];
        for (const [index, span] of this.#spans.entries()) {
          const place = places[index];
          if (place) span.setAttributes(placeOf(place));
          endSpan(span);
        }
        return sent;
      },
      (error) => {
        for (const span of this.#spans) endSpan(span, { error });
        throw error;
      },
    );
  }
}
