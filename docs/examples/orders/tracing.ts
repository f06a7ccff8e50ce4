// Appends each span to spans.ndjson. In production, use an OTLP exporter with a BatchSpanProcessor.
import { appendFileSync } from 'node:fs';
import { NodeTracerProvider, SimpleSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-node';

const toFile: SpanExporter = {
  export(spans, done) {
    for (const span of spans) {
      const { traceId, spanId } = span.spanContext();
      const { name, attributes, parentSpanContext: parent } = span;
      const links = span.links.map(({ context }) => context.traceId);
      const line = JSON.stringify({ traceId, spanId, parentId: parent?.spanId, name, attributes, links });
      appendFileSync('spans.ndjson', `${line}\n`);
    }
    done({ code: 0 });
  },
  async shutdown() {},
};

new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(toFile)] }).register();
