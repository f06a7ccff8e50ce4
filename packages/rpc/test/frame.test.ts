import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeFrame, encodeFrame } from '../src/transport/frame.ts';

const messages = fc.record(
  {
    text: fc.string({ unit: 'binary' }),
    batches: fc.array(fc.uint8Array().map((bytes) => Buffer.from(bytes))),
  },
  { requiredKeys: ['text'], noNullPrototype: true },
);

test('a message comes back as it was, and not when it is cut short or has more after it', () => {
  fc.assert(
    fc.property(messages, fc.nat(), (message, cut) => {
      const { parts, sizeBytes } = encodeFrame(message);
      const body = Buffer.concat(parts);
      expect(body).toHaveLength(sizeBytes);
      expect(decodeFrame(body)).toEqual(message);
      expect(() => decodeFrame(body.subarray(0, cut % sizeBytes))).toThrow('malformed');
      expect(() => decodeFrame(Buffer.concat([body, Buffer.alloc(1)]))).toThrow('malformed');
    }),
    { seed: 1 },
  );
});

test.each(['null\n', '{"batches":1}\n', '{"batches":[-1,2]}\nx', '{"batches":["1"]}\nx'])(
  '%j is refused',
  (text) => {
    expect(() => decodeFrame(Buffer.from(text))).toThrow(
      expect.objectContaining({ code: 'INVALID_REQUEST' }),
    );
  },
);
