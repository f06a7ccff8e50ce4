const TWO_TO_32 = 2 ** 32;

/** Stands for Java's Long.MAX_VALUE, 2^63 - 1, which no number equals. Kafka's clients use it for "no limit". */
export const LONG_MAX = 2 ** 63;
export const LONG_MAX_TEXT = '9223372036854775807';

/** Whether an int64 from the wire was read without rounding, and so can be stored and sent back. */
export function isExactInt64(value: number): boolean {
  return Number.isSafeInteger(value) || Math.abs(value) === LONG_MAX;
}

/** The result is exact up to 2^53, which covers offsets, timestamps and the producer ids that brokers hand out. */
export function readInt64(buffer: Buffer, at: number): number {
  return buffer.readInt32BE(at) * TWO_TO_32 + buffer.readUInt32BE(at + 4);
}

export function writeInt64(buffer: Buffer, at: number, value: number): void {
  const high = Math.floor(value / TWO_TO_32);
  buffer.writeInt32BE(high, at);
  buffer.writeUInt32BE(value - high * TWO_TO_32, at + 4);
}

// A varint is zigzag-encoded: its lowest bit is the sign, and the rest is the magnitude. The code keeps the two
// apart, since one number with both would be rounded beyond ±2^52. It divides rather than shifts, because timestamp
// deltas can pass 32 bits.
function magnitudeOf(value: number): number {
  return value < 0 ? -value - 1 : value;
}

export function varintSize(value: number): number {
  if (value >= 0 && value < 8192) return value < 64 ? 1 : 2;
  let size = 1;
  for (let rest = magnitudeOf(value); rest >= 64; rest /= 128) size++;
  return size;
}

/** Returns the position after the varint. */
export function writeVarint(buffer: Buffer, at: number, value: number): number {
  // Nearly all lengths and deltas take one or two bytes.
  if (value >= 0 && value < 8192) {
    buffer[at] = value < 64 ? value << 1 : (value << 1) | 128;
    if (value < 64) return at + 1;
    buffer[at + 1] = value >> 6;
    return at + 2;
  }
  let position = at;
  const magnitude = magnitudeOf(value);
  let byte = ((magnitude & 63) << 1) | (value < 0 ? 1 : 0);
  for (let rest = Math.floor(magnitude / 64); rest > 0; rest = Math.floor(rest / 128)) {
    buffer[position++] = byte | 128;
    byte = rest & 127;
  }
  buffer[position] = byte;
  return position + 1;
}
