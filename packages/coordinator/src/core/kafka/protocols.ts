import { ConsumerAssignment, ConsumerSubscription, KafkaWireError } from '@highwater/protocol/kafka';
import type { Base64, JoinSettings } from '@highwater/rpc';

/** The one protocol type whose bytes have a known layout. Nothing depends on their keeping to it. */
export const CONSUMER = 'consumer';

type Offer = Pick<JoinSettings, 'protocols'>;

export function metadataOf({ protocols }: Offer, protocolName: string): Base64 | undefined {
  return protocols.find(([name]) => name === protocolName)?.[1];
}

export function offersSame(a: Offer, b: Offer): boolean {
  return (
    a.protocols.length === b.protocols.length &&
    a.protocols.every(
      ([name, metadata], at) => name === b.protocols[at]?.[0] && metadata === b.protocols[at][1],
    )
  );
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

/** A consumer's topics in order of name, or undefined if its metadata does not say. */
export function subscribedTopics(member: Offer, protocolName: string): string[] | undefined {
  const metadata = metadataOf(member, protocolName) ?? member.protocols[0]?.[1] ?? '';
  return decode(ConsumerSubscription, metadata)?.topics.sort();
}

export function assignedPartitions(assignment: Base64): { topic: string; partitions: number[] }[] {
  return decode(ConsumerAssignment, assignment)?.assignedPartitions ?? [];
}

function decode<Message>(codec: { decode(bytes: Buffer): Message }, text: Base64): Message | undefined {
  try {
    return codec.decode(Buffer.from(text, 'base64'));
  } catch (error) {
    if (error instanceof KafkaWireError) return undefined;
    throw error;
  }
}
