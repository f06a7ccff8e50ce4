/** Reports bytes that are not a valid Kafka frame, or a value that no frame can carry. The connection must close. */
export class KafkaWireError extends Error {
  override readonly name = 'KafkaWireError';
}
