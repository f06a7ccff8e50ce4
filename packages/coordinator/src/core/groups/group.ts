import type { GroupState, GroupSummary } from '@highwater/protocol';
import type { GroupReport, KafkaView, MemberInGeneration, Refused } from '@highwater/rpc';
import { Notifier } from '@highwater/runtime';
import type { CoordinatorContext } from '../context.ts';
import type { StoredGroup } from '../log/state.ts';
import type { OffsetMetadataManager } from '../offsets/offset-metadata-manager.ts';
import type { PendingMemberIds } from './classic/pending-member-ids.ts';
import { type GroupStore, rememberedTopics } from './group-store.ts';

export const UNKNOWN_MEMBER: Refused = { error: 'UNKNOWN_MEMBER_ID' };

/** What all groups share. */
export interface GroupContext extends CoordinatorContext {
  readonly groupStore: GroupStore;
  readonly offsets: OffsetMetadataManager;
  readonly pendingMemberIds: PendingMemberIds;
}

/**
 * The topics that one member reads, or undefined if its metadata cannot be decoded. A topic has no id if the
 * coordinator knows no topic of that name.
 */
export type Subscription = readonly { readonly name: string; readonly id: string | undefined }[] | undefined;

export type HttpDescription = Pick<GroupReport, 'strategy' | 'members'>;
export type KafkaDescription = Pick<KafkaView, 'protocolName' | 'members'>;

/** A group that has members, whatever its protocol. Kafka's counterpart is `Group`. */
export abstract class Group {
  abstract readonly protocol: NonNullable<GroupSummary['protocol']>;
  /** The protocol type that Kafka's tools show. */
  abstract readonly protocolType: string;
  /** Completes "Group X has …" in the error for a client of another type of group. */
  abstract readonly membersInWords: string;
  abstract readonly memberCount: number;
  abstract readonly state: GroupState;
  /** When a member last joined, or this coordinator took over. */
  lastJoinMs: number;
  protected readonly context: GroupContext;
  protected readonly stored: StoredGroup;
  /** Wakes the requests that wait for the group to change. */
  protected readonly changed: Notifier;
  protected isClosed = false;

  constructor(context: GroupContext, stored: StoredGroup) {
    this.context = context;
    this.stored = stored;
    this.changed = new Notifier(context.clock);
    this.lastJoinMs = this.nowMs;
  }

  /** Has one entry for each member. */
  abstract subscriptions(): Subscription[];
  abstract describeForHttp(): HttpDescription;
  abstract describeForKafka(): KafkaDescription;
  /** Returns why a Kafka client may not commit the group's offsets, or undefined if it may. */
  abstract validateOffsetCommit(member: MemberInGeneration, isTransactional: boolean): Refused | undefined;
  /** Removes the members whose time is up. */
  abstract expireMembers(): void;
  /** Gives every member a full session, after a time in which the coordinator could not hear them. */
  abstract renewSessions(): void;

  /** Ends the requests that are waiting, because the coordinator steps down. */
  close(): void {
    this.isClosed = true;
    this.changed.notify();
  }

  protected get nowMs(): number {
    return this.context.clock.monotonicMs();
  }
}

/** A class of group. `GROUP_TYPES` in group-coordinator.ts lists them all. */
export interface GroupType<Instance extends Group = Group> {
  new (context: GroupContext, stored: StoredGroup): Instance;
  /** Completes "… can join once" in the error for a client of this type of group. */
  readonly clientsInWords: string;
  hasMembersIn(stored: StoredGroup): boolean;
}

/** A transactional producer names no member before version 3 of TxnOffsetCommit (KIP-447). */
export function namesMember({ generation, memberId, instanceId }: MemberInGeneration): boolean {
  return generation >= 0 || memberId !== '' || instanceId !== null;
}

/** A member whose subscription cannot be decoded may be reading any of the group's topics. */
export function topicIdsOf(stored: StoredGroup, subscription: Subscription): string[] {
  return subscription?.flatMap(({ id }) => id ?? []) ?? rememberedTopics(stored);
}
