import { crc32c } from '@node-rs/crc32';

/**
 * A frame is a checksummed payload, the unit of every binary file that is not in one of Kafka's formats. Its header
 * is an int32 length and a CRC-32C.
 */
export const FRAME_HEADER_BYTES = 8;

export function frame(payload: Buffer): Buffer {
  const framed = Buffer.allocUnsafe(FRAME_HEADER_BYTES + payload.length);
  framed.writeUInt32BE(payload.length, 0);
  framed.writeUInt32BE(crc32c(payload), 4);
  framed.set(payload, FRAME_HEADER_BYTES);
  return framed;
}

/** Returns the payload of the frame at `at`, if the frame is intact. Zeroed bytes are not a frame. */
export function unframe(bytes: Buffer, at = 0): Buffer | undefined {
  const start = at + FRAME_HEADER_BYTES;
  if (start > bytes.length) return undefined;
  const length = bytes.readUInt32BE(at);
  if (length === 0 || start + length > bytes.length) return undefined;
  const payload = bytes.subarray(start, start + length);
  return crc32c(payload) === bytes.readUInt32BE(at + 4) ? payload : undefined;
}

export function frameJson(value: unknown): Buffer {
  return frame(Buffer.from(JSON.stringify(value)));
}

export function unframeJson<T>(bytes: Buffer): T | undefined {
  const payload = unframe(bytes);
  return payload && (JSON.parse(payload.toString()) as T);
}

/** Frames two copies of a small record that nothing can rebuild. `unframeEither` needs only one of them intact. */
export function frameTwice(payload: Buffer): Buffer {
  const framed = frame(payload);
  return Buffer.concat([framed, framed]);
}

export function unframeEither(bytes: Buffer): Buffer | undefined {
  return unframe(bytes) ?? unframe(bytes, bytes.length >> 1);
}
