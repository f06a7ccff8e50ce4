import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { Consumer, getHeader, Producer, RetryJob, Worker } from '@highwater/client';
import { context, SpanStatusCode, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { range, sharedCluster } from '../support/client.ts';
import { startProxy } from '../support/proxy.ts';

const shared = sharedCluster({ singleProcess: true });
const options = () => ({ bootstrap: shared.cluster.bootstrap });
const exporter = new InMemorySpanExporter();
const GIVEN = `00-${'ab'.repeat(16)}-${'cd'.repeat(8)}-01`;

const spansOf = (name: string) => exporter.getFinishedSpans().filter((span) => span.name === name);
const activeTraceId = () => trace.getActiveSpan()?.spanContext().traceId;
const headerOf = ({ traceId, spanId }) => `00-${traceId}-${spanId}-01`;
const inNewTrace = <T>(work: () => T) =>
  trace.getTracer('test').startActiveSpan('call', { root: true }, work);

async function read(topic: string, count: number) {
  await using consumer = new Consumer(options()).subscribe(topic);
  const records = [];
  for await (const record of consumer) if (records.push(record) === count) break;
  return records;
}

test('with no SDK, a record gets no header', async () => {
  expect((await read(await shared.topicWith(1), 1))[0].headers).toEqual([]);
});

describe('with an SDK', () => {
  beforeAll(() => {
    new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
    return () => void [trace.disable(), context.disable()];
  });

  test('each record has the trace of its own call, through an async serializer, lingering and a retry', async () => {
    const topic = await shared.topicWith(0);
    let writeCount = 0;
    const proxy = await startProxy(`http://${shared.cluster.bootstrap}`, ({ url }) =>
      url.includes('/records') && writeCount++ === 0 ? 'lose-reply' : undefined,
    );
    const valueSerializer = async (value) => String(value);
    await using producer = new Producer({ bootstrap: proxy.address, lingerMs: 20, valueSerializer });
    const traceIds = [];
    await Promise.all(
      range(3).map((value) =>
        inNewTrace(() => traceIds.push(activeTraceId()) && producer.send({ topic, value })),
      ),
    );
    await inNewTrace(() => traceIds.push(activeTraceId()) && producer.transact([{ topic, value: 3 }]));

    const spans = spansOf(`send ${topic}`);
    expect(spans.map((span) => span.spanContext().traceId)).toEqual(traceIds);
    expect(spans.map(({ attributes }) => attributes['messaging.kafka.offset'])).toEqual(range(4));
    const headers = (await read(topic, 4)).map((record) => getHeader(record, 'traceparent'));
    expect(headers).toEqual(spans.map((span) => headerOf(span.spanContext())));
    const writes = proxy.requests.filter(({ url }) => /records|transactions/.test(url));
    expect(writes.map(({ headers }) => headers['trace-records'])).toEqual(['false', 'false', 'false']);

    await expect(producer.send({ topic, value: 4, partition: 7 })).rejects.toThrow();
    expect(spansOf(`send ${topic}`)[4].status.code).toBe(SpanStatusCode.ERROR);
  });

  test('consumer.trace continues a traceparent that the sender set, and ignores a malformed one', async () => {
    const topic = await shared.topicWith(0);
    await using producer = new Producer(options());
    const parents = [GIVEN, GIVEN.toUpperCase(), `${GIVEN}-x`, `00-${'0'.repeat(32)}-${'cd'.repeat(8)}-01`];
    for (const traceparent of parents)
      await inNewTrace(() =>
        producer.send({ topic, value: 1, headers: { traceparent, tracestate: 'a=1,b=2' } }),
      );
    const records = await read(topic, 4);
    expect(records.map((record) => getHeader(record, 'traceparent'))).toEqual(parents);

    await using consumer = new Consumer(options());
    for (const record of records) await consumer.trace(record, () => producer.send({ topic, value: 2 }));
    consumer.trace(records, () => {});
    const spans = spansOf(`process ${topic}`);
    expect(spans.map((span) => span.parentSpanContext?.spanId)).toEqual([
      'cd'.repeat(8),
      ...Array(4).fill(undefined),
    ]);
    expect(spans[4].links.map((link) => headerOf(link.context))).toEqual([GIVEN]);
    const next = (await read(topic, 5))[4];
    expect(getHeader(next, 'traceparent')).toContain('ab'.repeat(16));
    expect(getHeader(next, 'tracestate')).toBe('a=1,b=2');
  });

  test("each attempt of a job is a child of its record, and no request runs in a caller's trace", async () => {
    const topic = await shared.topicWith(0);
    const requestTraces = [];
    const noteRequest = () => requestTraces.push(activeTraceId());
    subscribe('undici:request:create', noteRequest);
    onTestFinished(() => void unsubscribe('undici:request:create', noteRequest));
    await using producer = new Producer(options());
    await inNewTrace(() => producer.send({ topic, value: 1 }));
    await inNewTrace(() => read(topic, 1));
    const handlerTraces = [];
    const worker = new Worker({
      ...options(),
      queue: topic,
      topics: topic,
      maxWaitMs: 50,
      handler({ attempt }) {
        handlerTraces.push(activeTraceId());
        if (attempt === 1) throw new RetryJob('Not yet.', { delayMs: 1 });
      },
      onSettled: (_, outcome) => outcome === 'accepted' && worker.close(),
    });
    await inNewTrace(() => worker.run());

    const { traceId, spanId } = spansOf(`send ${topic}`)[0].spanContext();
    expect(handlerTraces).toEqual([traceId, traceId]);
    expect(spansOf(`process ${topic}`)).toMatchObject([
      { parentSpanContext: { spanId }, status: { code: SpanStatusCode.ERROR, message: 'Not yet.' } },
      {
        parentSpanContext: { spanId },
        status: { code: SpanStatusCode.UNSET },
        attributes: { 'highwater.job.attempt': 2 },
      },
    ]);
    expect(new Set(requestTraces)).toEqual(new Set([undefined]));
  });
});
