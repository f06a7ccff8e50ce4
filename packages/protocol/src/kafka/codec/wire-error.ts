/** Bytes that are not a valid Kafka frame, or a value that none can carry. The connection cannot go on. */
export class KafkaWireError extends Error {
  override readonly name = 'KafkaWireError';
}
