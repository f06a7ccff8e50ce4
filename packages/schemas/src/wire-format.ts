// Confluent's wire format: a zero byte, the schema's id as a big-endian int32, and then the payload.

export const WIRE_PREFIX_BYTES = 5;
const MAGIC_BYTE = 0;

/** No JSON text starts with a zero byte, so a value cannot be both. */
export function isWireFormat(value: Buffer): boolean {
  return value.length >= WIRE_PREFIX_BYTES && value[0] === MAGIC_BYTE;
}

export function schemaIdOf(value: Buffer): number {
  return value.readInt32BE(1);
}

export function payloadOf(value: Buffer): Buffer {
  return value.subarray(WIRE_PREFIX_BYTES);
}

export function wirePrefixOf(schemaId: number): Buffer {
  const prefix = Buffer.alloc(WIRE_PREFIX_BYTES, MAGIC_BYTE);
  prefix.writeInt32BE(schemaId, 1);
  return prefix;
}
