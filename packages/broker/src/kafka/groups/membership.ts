import { HighwaterError } from '@highwater/protocol';
import type { JoinGroup, RequestOf, SyncGroup } from '@highwater/protocol/kafka';
import {
  AwaitKafkaJoin,
  type Joined,
  JoinKafkaGroup,
  MAX_GROUP_BYTES,
  MAX_MEMBER_BYTES,
  type MemberInGeneration,
  PARK_MS,
  type Refused,
  type Synced,
  SyncKafkaGroup,
} from '@highwater/rpc';
import type { Random } from '@highwater/runtime';
import type { KafkaConnection } from '../../core/kafka-api.ts';

const MAX_PROTOCOLS = 32;
const MAX_LABEL_LENGTH = 255;

interface MemberConnection extends KafkaConnection {
  readonly random: Random;
  readonly clientId: string;
  readonly clientHost: string;
  readonly version: number;
}

export function memberOf(request: {
  groupId: string;
  generationId: number;
  memberId: string;
  groupInstanceId: string | null;
}): MemberInGeneration {
  const { groupId, generationId, memberId, groupInstanceId } = request;
  return { group: groupId, generation: generationId, memberId, instanceId: groupInstanceId };
}

/** Resolves once the rebalance has gathered its members, through any change of coordinator. */
export async function joinGroup(
  request: RequestOf<typeof JoinGroup>,
  { broker: { coordinator }, random, clientId, clientHost, version, signal }: MemberConnection,
): Promise<(Joined | Refused) & { readonly memberId: string }> {
  const {
    groupInstanceId: instanceId,
    protocolType,
    protocols,
    sessionTimeoutMs,
    rebalanceTimeoutMs,
  } = request;
  const labels = [instanceId ?? '', protocolType, ...protocols.map(({ name }) => name)];
  if (protocols.length > MAX_PROTOCOLS || labels.some(({ length }) => length > MAX_LABEL_LENGTH)) {
    const message = `A join has up to ${MAX_PROTOCOLS} protocols, and names of up to ${MAX_LABEL_LENGTH} characters.`;
    throw new HighwaterError('INVALID_REQUEST', message);
  }
  checkSize(
    "A member's metadata",
    protocols.map(({ metadata }) => metadata),
    MAX_MEMBER_BYTES,
  );

  const isNew = request.memberId === '';
  // The prefix is cut at a whole character, so that the id comes back from the client unchanged.
  const prefix = [...(instanceId ?? clientId)].slice(0, MAX_LABEL_LENGTH).join('');
  const memberId = isNew ? `${prefix}-${random.id()}` : request.memberId;
  const join = {
    group: request.groupId,
    memberId,
    instanceId,
    joinId: random.id(),
    canSkipAssignment: version >= 9,
  };
  let answer = await coordinator.call(JoinKafkaGroup, {
    ...join,
    isNew,
    mustConfirmId: version >= 4,
    protocolType,
    settings: {
      clientId,
      host: clientHost,
      sessionTimeoutMs,
      rebalanceTimeoutMs: rebalanceTimeoutMs < 0 ? sessionTimeoutMs : rebalanceTimeoutMs,
      protocols: protocols.map(({ name, metadata }) => [name, metadata.toString('base64')] as const),
    },
  });
  while ('parked' in answer)
    answer = await coordinator.call(AwaitKafkaJoin, join, { waitMs: PARK_MS, signal });
  return { ...answer, memberId };
}

/** Resolves once the leader has sent the assignments, through any change of coordinator. */
export async function syncGroup(
  request: RequestOf<typeof SyncGroup>,
  { broker: { coordinator }, signal }: MemberConnection,
): Promise<Synced | Refused> {
  const { protocolType, protocolName, assignments } = request;
  for (const { assignment } of assignments) checkSize('An assignment', [assignment], MAX_MEMBER_BYTES);
  checkSize(
    "A group's assignments",
    assignments.flatMap(({ memberId, assignment }) => [memberId, assignment]),
    MAX_GROUP_BYTES,
  );
  const sync = {
    ...memberOf(request),
    protocolType,
    protocolName,
    assignments: assignments.map(
      ({ memberId, assignment }) => [memberId, assignment.toString('base64')] as const,
    ),
  };
  for (;;) {
    const answer = await coordinator.call(SyncKafkaGroup, sync, { waitMs: PARK_MS, signal });
    if (!('parked' in answer)) return answer;
  }
}

function checkSize(what: string, parts: readonly (Buffer | string)[], maxBytes: number): void {
  const sizeBytes = parts.reduce((sum, { length }) => sum + length, 0);
  if (sizeBytes > maxBytes)
    throw new HighwaterError('MESSAGE_TOO_LARGE', `${what} may have ${maxBytes} bytes, not ${sizeBytes}.`);
}
