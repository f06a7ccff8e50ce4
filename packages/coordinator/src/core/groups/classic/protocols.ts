import { ConsumerAssignment, ConsumerSubscription, KafkaWireError } from '@highwater/protocol/kafka';
import type { Base64, JoinSettings } from '@highwater/rpc';
import type { GenerationRecord } from '../../log/records.ts';

// A classic member offers protocols, such as a consumer's assignors, each with metadata that is opaque to the
// coordinator.

/** The one protocol type whose bytes have a known layout. A member whose bytes do not follow it can still join. */
export const CONSUMER = 'consumer';

type Offer = Pick<JoinSettings, 'protocols'>;
export type TopicAssignment = { topic: string; partitions: number[] };

export function metadataOf({ protocols }: Offer, protocolName: string): Base64 | undefined {
  return protocols.find(([name]) => name === protocolName)?.[1];
}

export function offersSame(a: Offer, b: Offer): boolean {
  return JSON.stringify(a.protocols) === JSON.stringify(b.protocols);
}

/** Each member votes for its favourite among the protocols that all of them have. */
export function electProtocol(members: readonly Offer[]): string | undefined {
  let common = members[0]?.protocols.map(([name]) => name) ?? [];
  for (const member of members) common = common.filter((name) => metadataOf(member, name) !== undefined);
  const votes = new Map(common.map((name) => [name, 0]));
  for (const { protocols } of members) {
    const [name] = protocols.find(([candidate]) => votes.has(candidate)) ?? [];
    if (name !== undefined) votes.set(name, (votes.get(name) as number) + 1);
  }
  return [...votes].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/**
 * A consumer's topics in order of name. Returns undefined if the member is no consumer, or its metadata
 * cannot be decoded.
 */
export function subscribedTopics(member: Offer, current: GenerationRecord): string[] | undefined {
  if (current.protocolType !== CONSUMER) return undefined;
  const metadata = metadataOf(member, current.protocolName) ?? member.protocols[0]?.[1] ?? '';
  return decode(ConsumerSubscription, metadata)?.topics.sort();
}

export function assignedPartitions(
  assignment: Base64,
  { protocolType }: GenerationRecord,
): TopicAssignment[] {
  return protocolType === CONSUMER ? (decode(ConsumerAssignment, assignment)?.assignedPartitions ?? []) : [];
}

function decode<Message>(codec: { decode(bytes: Buffer): Message }, text: Base64): Message | undefined {
  try {
    return codec.decode(Buffer.from(text, 'base64'));
  } catch (error) {
    if (error instanceof KafkaWireError) return undefined;
    throw error;
  }
}
