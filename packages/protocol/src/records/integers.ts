const TWO_TO_32 = 2 ** 32;

/** Exact up to 2^53, which covers offsets, timestamps and the producer ids that brokers hand out. */
export function readInt64(buffer: Buffer, at: number): number {
  return buffer.readInt32BE(at) * TWO_TO_32 + buffer.readUInt32BE(at + 4);
}

export function writeInt64(buffer: Buffer, at: number, value: number): void {
  const high = Math.floor(value / TWO_TO_32);
  buffer.writeInt32BE(high, at);
  buffer.writeUInt32BE(value - high * TWO_TO_32, at + 4);
}

// Arithmetic rather than shifts, since timestamp deltas pass 32 bits. Exact within ±2^52.
function zigzag(value: number): number {
  return value < 0 ? -2 * value - 1 : 2 * value;
}

export function varintSize(value: number): number {
  let size = 1;
  for (let rest = zigzag(value); rest >= 128; rest /= 128) size++;
  return size;
}

/** Returns the position after the varint. */
export function writeVarint(buffer: Buffer, at: number, value: number): number {
  let position = at;
  let rest = zigzag(value);
  while (rest >= 128) {
    buffer[position++] = (rest & 127) | 128;
    rest = Math.floor(rest / 128);
  }
  buffer[position] = rest;
  return position + 1;
}
