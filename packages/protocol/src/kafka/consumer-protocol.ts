import { toBytes } from './codec/compile-writer.ts';
import {
  array,
  bytes,
  type Decoded,
  type Encodable,
  int32,
  NEVER,
  type Shape,
  string,
  structs,
} from './codec/fields.ts';
import { MessageCodec } from './codec/message-codec.ts';
import { KafkaWireError } from './codec/wire-error.ts';
import { WireReader } from './codec/wire-reader.ts';
import { MAX_REQUEST_ELEMENTS } from './messages.ts';

const MAX_VERSION = 3;

/** Kafka's `ConsumerProtocol`: the versioned messages that consumers put in the opaque bytes of group requests. */
class ConsumerMessage<S extends Shape> extends MessageCodec<S> {
  constructor(shape: S) {
    super(shape, NEVER);
  }

  /** Later versions only add fields at the end, so they are read as the latest that is known. */
  decode(encoded: Buffer): Decoded<S> {
    const reader = new WireReader(encoded, MAX_REQUEST_ELEMENTS);
    const version = reader.int16();
    if (version < 0) throw new KafkaWireError(`The consumer protocol has no version ${version}.`);
    return this.reader(Math.min(version, MAX_VERSION))(reader) as Decoded<S>;
  }

  encode(message: Encodable<S>, version = MAX_VERSION): Buffer {
    return toBytes((writer) => {
      writer.int16(version);
      this.writer(version)(writer, message);
    }, undefined);
  }
}

const topicPartitions = structs({ topic: string, partitions: array(int32) });
const userData = bytes.nullable().or(null);

/** A member's metadata in JoinGroup. */
export const ConsumerSubscription = new ConsumerMessage({
  topics: array(string),
  userData,
  ownedPartitions: topicPartitions.since(1),
  generationId: int32.since(2).or(-1),
  rackId: string.since(3).nullable().or(null),
});

/** A member's assignment in SyncGroup. Empty bytes mean that it has none yet, and must not be passed to `decode`. */
export const ConsumerAssignment = new ConsumerMessage({ assignedPartitions: topicPartitions, userData });
