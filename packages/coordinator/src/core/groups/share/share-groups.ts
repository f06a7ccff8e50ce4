import { HighwaterError } from '@highwater/protocol';
import {
  checkName,
  JOIN_EPOCH,
  LEAVE_EPOCH,
  type ShareGroupView,
  type ShareHeartbeat,
  type ShareHeartbeatReply,
  type ShareMember,
} from '@highwater/rpc';
import { isSameList } from '@highwater/runtime';
import type { CoordinatorContext } from '../../context.ts';

/** The memory for the members of all share groups. */
export const MAX_SHARE_MEMBER_BYTES = 64 * 1024 * 1024;
const MEMBER_OVERHEAD_BYTES = 512;
const TOPIC_OVERHEAD_BYTES = 32;
const EXPIRY_INTERVAL_MS = 1000;

interface Session {
  readonly member: ShareMember;
  readonly sizeBytes: number;
  readonly timeoutMs: number;
  heardMs: number;
}

interface ShareGroup {
  epoch: number;
  readonly sessions: Map<string, Session>;
}

/**
 * The members of Kafka's share groups (KIP-932). Delivery does not depend on them, so they are not stored: a member
 * that a new coordinator does not know joins again. A group is here only while it has members.
 */
export class ShareGroups {
  readonly #context: CoordinatorContext;
  readonly #groups = new Map<string, ShareGroup>();
  #sizeBytes = 0;
  #nextExpiryMs = 0;

  constructor(context: CoordinatorContext) {
    this.#context = context;
  }

  get namesWithMembers(): string[] {
    return [...this.#groups.keys()];
  }

  /** Whether Kafka's consumers must keep off this name. A consumer group that had the name first keeps it. */
  excludesConsumers(name: string): boolean {
    return !this.#context.state.groups.has(name) && this.#exists(name);
  }

  heartbeat(request: ShareHeartbeat): ShareHeartbeatReply {
    const { group: name, memberId, epoch } = request;
    checkName('group', name);
    const group = this.#groups.get(name) ?? { epoch: 0, sessions: new Map<string, Session>() };
    const before = group.sessions.get(memberId);
    if (!before) {
      if (epoch !== JOIN_EPOCH) return { error: 'UNKNOWN_MEMBER_ID' };
      this.#checkJoin(name, group);
    } else if (epoch === LEAVE_EPOCH) {
      this.#remove(name, group, before);
      return { epoch, topics: [] };
    } else if (epoch > before.member.epoch) return { error: 'FENCED_MEMBER_EPOCH' };

    const topics = request.topics ?? before?.member.topics ?? [];
    const hasChanged = !before || !isSameList(topics, before.member.topics);
    const member: ShareMember = {
      memberId,
      epoch: hasChanged ? group.epoch + 1 : group.epoch,
      rackId: request.rackId ?? before?.member.rackId ?? null,
      clientId: request.clientId,
      host: request.host,
      topics,
    };
    const sizeBytes = sizeBytesOf(name, member);
    this.#reserve(sizeBytes - (before?.sizeBytes ?? 0));
    const heardMs = this.#context.clock.monotonicMs();
    group.epoch = member.epoch;
    group.sessions.set(memberId, { member, sizeBytes, timeoutMs: request.sessionTimeoutMs, heardMs });
    this.#groups.set(name, group);
    return { epoch: member.epoch, topics };
  }

  describe(name: string): ShareGroupView {
    checkName('group', name);
    const group = this.#groups.get(name);
    return {
      epoch: group?.epoch ?? 0,
      members: Array.from(group?.sessions.values() ?? [], ({ member }) => member),
      isConsumerGroup: this.#context.state.groups.has(name),
    };
  }

  expireMembers(): void {
    const nowMs = this.#context.clock.monotonicMs();
    if (nowMs < this.#nextExpiryMs) return;
    this.#nextExpiryMs = nowMs + EXPIRY_INTERVAL_MS;
    for (const [name, group] of this.#groups) {
      for (const session of group.sessions.values())
        if (nowMs - session.heardMs > session.timeoutMs) this.#remove(name, group, session);
    }
  }

  /** Gives every member a full session, after a time in which the coordinator could not hear them. */
  renewSessions(): void {
    const nowMs = this.#context.clock.monotonicMs();
    for (const { sessions } of this.#groups.values())
      for (const session of sessions.values()) session.heardMs = nowMs;
  }

  #exists(name: string): boolean {
    return this.#groups.has(name) || this.#context.isShareGroupQueue(name);
  }

  #checkJoin(name: string, { sessions }: ShareGroup): void {
    const { state, config } = this.#context;
    const quoted = JSON.stringify(name);
    if (state.groups.has(name) && !this.#exists(name)) {
      throw new HighwaterError(
        'GROUP_ID_NOT_FOUND',
        `Group ${quoted} is a consumer group. Give the share group another name.`,
      );
    }
    if (sessions.size >= config['group.max.size']) {
      throw new HighwaterError(
        'GROUP_MAX_SIZE_REACHED',
        `Share group ${quoted} has its limit of ${config['group.max.size']} members (group.max.size).`,
      );
    }
  }

  #reserve(addedBytes: number): void {
    if (this.#sizeBytes + addedBytes > MAX_SHARE_MEMBER_BYTES) {
      throw new HighwaterError(
        'POLICY_VIOLATION',
        `The coordinator holds at most ${MAX_SHARE_MEMBER_BYTES} bytes of share groups' members.`,
      );
    }
    this.#sizeBytes += addedBytes;
  }

  #remove(name: string, group: ShareGroup, { member, sizeBytes }: Session): void {
    this.#sizeBytes -= sizeBytes;
    group.epoch++;
    group.sessions.delete(member.memberId);
    if (group.sessions.size === 0) this.#groups.delete(name);
  }
}

function sizeBytesOf(group: string, { clientId, rackId, topics }: ShareMember): number {
  const ownBytes = MEMBER_OVERHEAD_BYTES + group.length + clientId.length + (rackId?.length ?? 0);
  return topics.reduce((sum, topic) => sum + TOPIC_OVERHEAD_BYTES + topic.length, ownBytes);
}
