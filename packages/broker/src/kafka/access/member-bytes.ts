import { ConsumerAssignment, ConsumerSubscription, KafkaWireError } from '@highwater/protocol/kafka';

interface MemberBytes {
  readonly memberMetadata: Buffer;
  readonly memberAssignment: Buffer;
}

const NEWEST_VERSION = 3;
const NO_BYTES = Buffer.alloc(0);

/**
 * A described member's subscription and assignment, with only the topics that are shown. Bytes that the
 * broker cannot read could name any topic, so an assignor's user data and other protocols' bytes are left out.
 */
export function redactMemberBytes(
  { memberMetadata, memberAssignment }: MemberBytes,
  protocolType: string,
  isShown: (topic: string) => boolean,
): MemberBytes {
  if (protocolType !== 'consumer') return { memberMetadata: NO_BYTES, memberAssignment: NO_BYTES };
  return {
    memberMetadata: unlessUnreadable(() => {
      const subscription = ConsumerSubscription.decode(memberMetadata);
      return ConsumerSubscription.encode(
        {
          ...subscription,
          topics: subscription.topics.filter(isShown),
          ownedPartitions: subscription.ownedPartitions.filter(({ topic }) => isShown(topic)),
          userData: null,
        },
        versionOf(memberMetadata),
      );
    }),
    memberAssignment: unlessUnreadable(() => {
      const { assignedPartitions } = ConsumerAssignment.decode(memberAssignment);
      return ConsumerAssignment.encode(
        { assignedPartitions: assignedPartitions.filter(({ topic }) => isShown(topic)) },
        versionOf(memberAssignment),
      );
    }),
  };
}

/** The member's own version, or the newest whose fields are known. */
function versionOf(encoded: Buffer): number {
  return Math.min(encoded.readInt16BE(0), NEWEST_VERSION);
}

function unlessUnreadable(rewrite: () => Buffer): Buffer {
  try {
    return rewrite();
  } catch (error) {
    if (error instanceof KafkaWireError) return NO_BYTES;
    throw error;
  }
}
