import type { UserRecord } from '@highwater/metadata';
import {
  CLUSTER_RESOURCE,
  type ErrorCode,
  type Failure,
  HighwaterError,
  type Operation,
  type ResourceType,
  SYSTEM_TOPICS,
  USER_PREFIX,
  WILDCARD,
} from '@highwater/protocol';
import { AclIndex, BITS, EVERY_OPERATION } from './acl-index.ts';

/** The user of a listener that has no login. */
export const ANONYMOUS = 'ANONYMOUS';

const MAX_QUOTED_LENGTH = 255;

const RESOURCES: Record<ResourceType, { readonly code: ErrorCode; readonly noun: string }> = {
  topic: { code: 'TOPIC_AUTHORIZATION_FAILED', noun: 'the topic' },
  group: { code: 'GROUP_AUTHORIZATION_FAILED', noun: 'the group' },
  transactionalId: { code: 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED', noun: 'the transactional id' },
  cluster: { code: 'CLUSTER_AUTHORIZATION_FAILED', noun: 'the cluster' },
};

export const LOGIN_ENDED: Failure = {
  code: 'SASL_AUTHENTICATION_FAILED',
  message: 'The user was removed, or its password was changed.',
};

/** The users and settings by which a caller's rights are decided. */
export interface Policy {
  readonly users: { get(name: string): UserRecord | undefined };
  /** Throws a retriable error while this broker may still hold users who were removed. */
  checkCaughtUp(): void;
  needsNoAcl(principal: string): boolean;
  onDenial(caller: Caller, denial: Failure): void;
}

/** A cached decision. It is valid while both user records are the same objects, since a change replaces them. */
interface Decision {
  readonly type: ResourceType;
  readonly name: string;
  readonly own: UserRecord | undefined;
  readonly everyones: UserRecord | undefined;
  readonly operations: number;
}

/** A client and its rights (Kafka's authorizer). Both fronts make every decision here, on the ACLs of that moment. */
export class Caller {
  readonly principal: string;
  readonly host: string;
  readonly isLoggedIn: boolean;
  /** False once the caller's user is removed or its password is changed, and while the broker cannot tell whether it was. */
  readonly isCurrent: () => boolean;
  readonly #policy: Policy;
  readonly #name: string;
  readonly #needsNoAcl: boolean;
  /** The last decision is cached, since a connection mostly asks about the same resource again. */
  #last: Decision | undefined;

  constructor(policy: Policy, name: string, host: string, isCurrent: () => boolean) {
    this.principal = USER_PREFIX + name;
    this.host = host;
    this.isLoggedIn = name !== ANONYMOUS;
    this.isCurrent = isCurrent;
    this.#policy = policy;
    this.#name = name;
    this.#needsNoAcl = policy.needsNoAcl(this.principal);
  }

  /** The allowed operations, as a bit mask. Nothing is allowed without an ACL, and a denial wins over an allowance. */
  operationsOn(type: ResourceType, name = CLUSTER_RESOURCE): number {
    if (!this.isCurrent()) return 0;
    if (this.#needsNoAcl) return EVERY_OPERATION;
    const own = this.#policy.users.get(this.#name);
    const everyones = this.#policy.users.get(WILDCARD);
    const last = this.#last;
    if (last?.name === name && last.type === type && last.own === own && last.everyones === everyones)
      return last.operations;
    const verdict = { allowed: 0, denied: 0 };
    for (const user of [own, everyones]) if (user) AclIndex.of(user).judge(type, name, this.host, verdict);
    this.#last = { type, name, own, everyones, operations: verdict.allowed & ~verdict.denied };
    return this.#last.operations;
  }

  may(operation: Operation, type: ResourceType, name?: string): boolean {
    return (this.operationsOn(type, name) & BITS[operation]) !== 0;
  }

  mayOnSome(operation: Operation, type: ResourceType): boolean {
    const names = [this.#name, WILDCARD].flatMap((user) => this.#aclsOf(user)?.namesOf(type) ?? []);
    return [WILDCARD, ...names].some((name) => this.may(operation, type, name));
  }

  /** Like `may`, but a denial is explained, counted and logged. Use it for a resource that the client named. */
  whyNot(operation: Operation, type: ResourceType, name?: string): Failure | undefined {
    if (this.may(operation, type, name)) return undefined;
    const { code, noun } = RESOURCES[type];
    const resource =
      name === undefined ? noun : `${noun} ${JSON.stringify(name.slice(0, MAX_QUOTED_LENGTH))}`;
    const message = `${this.principal} lacks the right "${operation}" on ${resource}. An administrator can give it with highwater acls.`;
    this.#policy.onDenial(this, { code, message });
    return { code, message };
  }

  /** The right to create on the cluster includes the right to create every topic. */
  whyNotCreate(topic: string): Failure | undefined {
    return this.may('create', 'cluster') ? undefined : this.whyNot('create', 'topic', topic);
  }

  /** For a queue's topics, which the client did not name. The denial names none that the caller may not describe. */
  whyNotReadUnnamed(topics: readonly string[]): Failure | undefined {
    const topic = topics.find((name) => !this.may('read', 'topic', name));
    const denial = topic === undefined ? undefined : this.whyNot('read', 'topic', topic);
    if (!denial || this.may('describe', 'topic', topic)) return denial;
    return {
      ...denial,
      message: `${this.principal} lacks the right "read" on a topic that the queue reads.`,
    };
  }

  /** A caller that may describe the cluster sees every group in a list. */
  mayList(group: string): boolean {
    return this.may('describe', 'cluster') || this.may('describe', 'group', group);
  }

  /** Whether cluster-wide lists, such as moves and metrics, show the topic. A caller that may alter the cluster sees all. */
  mayListTopic(topic: string): boolean {
    return (
      SYSTEM_TOPICS.includes(topic) || this.may('describe', 'topic', topic) || this.may('alter', 'cluster')
    );
  }

  require(operation: Operation, type: ResourceType, name?: string): void {
    this.refuse(this.whyNot(operation, type, name));
  }

  /** Throws the denial, if there is one. If the login has ended, that is the error instead. */
  refuse(denial: Failure | undefined): void {
    if (!denial) return;
    if (this.isCurrent()) throw HighwaterError.from(denial);
    this.#policy.checkCaughtUp();
    throw HighwaterError.from(LOGIN_ENDED);
  }

  #aclsOf(name: string): AclIndex | undefined {
    const user = this.#policy.users.get(name);
    return user && AclIndex.of(user);
  }
}
