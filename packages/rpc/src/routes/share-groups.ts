// The coordinator's routes for the members of share groups (KIP-932). Both are safe to send again after a lost reply.

import type { Route } from '../transport/contract.ts';
import type { GroupRef } from './coordinator.ts';
import type { Refused } from './kafka-groups.ts';

export const JOIN_EPOCH = 0;
export const LEAVE_EPOCH = -1;

export interface ShareMember {
  readonly memberId: string;
  readonly epoch: number;
  readonly rackId: string | null;
  readonly clientId: string;
  readonly host: string;
  /** The names of the topics that the member subscribes to, whether or not they exist. */
  readonly topics: readonly string[];
}

export interface ShareHeartbeat extends GroupRef, Omit<ShareMember, 'topics'> {
  /** Null if the subscription has not changed. A null `rackId` means the same. */
  readonly topics: readonly string[] | null;
  readonly sessionTimeoutMs: number;
}

export type ShareHeartbeatReply = Pick<ShareMember, 'epoch' | 'topics'> | Refused;

/** Joins, stays in or leaves a share group, according to the epoch. */
export const HeartbeatShareMember: Route<ShareHeartbeat, ShareHeartbeatReply> = {
  name: 'heartbeat-share-member',
};

export interface ShareGroupView {
  /** Grows with each join, leave and change of a subscription. It is 0 while there are no members. */
  readonly epoch: number;
  readonly members: readonly ShareMember[];
  /** Whether a consumer group has this name. */
  readonly isConsumerGroup: boolean;
}

export const DescribeShareMembers: Route<GroupRef, ShareGroupView> = { name: 'describe-share-members' };
