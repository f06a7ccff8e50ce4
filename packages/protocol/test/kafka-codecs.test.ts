import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  ApiVersions,
  ConsumerAssignment,
  ConsumerSubscription,
  decodeRequest,
  decodeRequestHeader,
  decodeResponse,
  encodeRequest,
  encodeResponse,
  Fetch,
  FrameSplitter,
  KAFKA_ERRORS,
  KafkaWireError,
  MAX_REQUEST_ELEMENTS,
  Metadata,
  Produce,
} from '../src/kafka/index.ts';
import { APIS, damages, messagesOf, requestFrames, versionsOf } from './support/kafka-messages.ts';

const seed = 7;
const headerOf = (apiVersion) => ({ apiVersion, correlationId: 5, clientId: 'c' });

function unframe(parts) {
  const bytes = Buffer.concat(parts);
  expect(bytes.readInt32BE()).toBe(bytes.length - 4);
  return bytes.subarray(4);
}

test.each(APIS)('$name requests and responses come back as they were encoded, in every version', (api) => {
  for (const version of versionsOf(api)) {
    const header = headerOf(version);
    const messages = [
      messagesOf(api.request.shape, version),
      messagesOf(api.response.shape, version),
    ] as const;
    const property = fc.property(...messages, (request, response) => {
      const frame = unframe(encodeRequest(api, header, request));
      expect(decodeRequestHeader(frame)).toEqual({ ...header, apiKey: api.key });
      expect(decodeRequest(api, frame)).toEqual(request);
      // That one reply is always in version 0.
      fc.pre(api !== ApiVersions || response.errorCode !== KAFKA_ERRORS.UNSUPPORTED_VERSION);
      const decoded = decodeResponse(api, version, unframe(encodeResponse(api, header, response)));
      expect(decoded).toEqual({ correlationId: 5, body: response });
    });
    fc.assert(property, { seed, numRuns: 10 });
  }
});

test("members' subscriptions and assignments come back as they were encoded", () => {
  for (const codec of [ConsumerSubscription, ConsumerAssignment])
    for (const version of [0, 1, 2, 3]) {
      const property = fc.property(messagesOf(codec.shape, version), (message) => {
        expect(codec.decode(codec.encode(message, version))).toEqual(message);
      });
      fc.assert(property, { seed, numRuns: 20 });
    }
});

test('records are views of a request, and are linked into a response', () => {
  const records = Buffer.from('records');
  const topicData = [{ name: 't', partitionData: [{ index: 0, records }] }];
  const frame = unframe(encodeRequest(Produce, headerOf(11), { acks: 1, timeoutMs: 1, topicData }));
  const view = decodeRequest(Produce, frame).topicData[0].partitionData[0].records;
  frame.write('R', frame.indexOf('records'));
  expect(String(view)).toBe('Records');

  const partition = { partitionIndex: 0, errorCode: 0, highWatermark: 0, abortedTransactions: null, records };
  const parts = encodeResponse(Fetch, headerOf(12), { responses: [{ partitions: [partition] }] });
  expect(parts.some((part) => part === records)).toBe(true);
});

describe('bad input', () => {
  test('a damaged request decodes or is a wire error, and nothing else', () => {
    const outcomes = { decoded: 0, refused: 0 };
    const property = fc.property(requestFrames(APIS), damages, ({ api, frame }, damage) => {
      try {
        decodeRequest(api, damage(frame));
        outcomes.decoded++;
      } catch (error) {
        if (!(error instanceof KafkaWireError)) throw error;
        outcomes.refused++;
      }
    });
    fc.assert(property, { seed, numRuns: 5000 });
    expect(Math.min(outcomes.decoded, outcomes.refused)).toBeGreaterThan(500);
  });

  test('a count is refused before its elements are made', () => {
    const frameOf = (count) =>
      unframe(encodeRequest(Metadata, headerOf(1), { topics: Array(count).fill({ name: '' }) }));
    expect(decodeRequest(Metadata, frameOf(MAX_REQUEST_ELEMENTS)).topics).toHaveLength(MAX_REQUEST_ELEMENTS);
    expect(() => decodeRequest(Metadata, frameOf(MAX_REQUEST_ELEMENTS + 1))).toThrow(/more than 100000/);
    const lying = frameOf(0);
    lying.writeInt32BE(2 ** 31 - 1, lying.length - 4);
    expect(() => decodeRequest(Metadata, lying)).toThrow(/too short for the 2147483647 elements/);
  });
});

describe('splitting a stream into frames', () => {
  test('gives the same frames wherever it is cut', () => {
    const frames = fc.array(fc.uint8Array({ maxLength: 2000, size: 'max' }), { maxLength: 6 });
    const cuts = fc.array(fc.integer({ min: 1, max: 900 }), { minLength: 1 });
    const property = fc.property(frames, cuts, (payloads, sizes) => {
      const prefixOf = ({ length }) => Buffer.from([0, 0, length >> 8, length & 255]);
      const stream = Buffer.concat(payloads.flatMap((payload) => [prefixOf(payload), payload]));
      const splitter = new FrameSplitter(2000);
      const seen = [];
      for (let at = 0, index = 0; at < stream.length; at += sizes[index++ % sizes.length])
        seen.push(...splitter.push(stream.subarray(at, at + sizes[index % sizes.length])));
      const hexOf = (bytes) => Buffer.from(bytes).toString('hex');
      expect(seen.map(hexOf)).toEqual(payloads.map(hexOf));
      expect(splitter.pendingBytes).toBe(0);
    });
    fc.assert(property, { seed, numRuns: 100 });
  });

  test.each(['000007d1', 'ffffffff'])('refuses the length %s as soon as it is read', (hex) => {
    expect(() => new FrameSplitter(2000).push(Buffer.from(hex, 'hex'))).toThrow(KafkaWireError);
  });
});
