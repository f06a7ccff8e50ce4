import { deadLetterTopicOf } from '@highwater/config';
import { type Failure, HighwaterError, USER_PREFIX } from '@highwater/protocol';
import { decodeCursor, digestOf, splitPartitionKey } from '@highwater/rpc';
import { rateLimitedWarning } from '@highwater/runtime';
import type { MemberRef } from '../core/consumer-api.ts';
import type { BrokerContext } from '../core/context.ts';
import type { ActiveLink } from '../core/membership/active-link.ts';
import type { KnownUsers } from '../core/membership/known-users.ts';
import type { LocalMetadata } from '../core/membership/local-metadata.ts';
import type { MonitoringApi } from '../core/monitoring/api.ts';
import { AccessAdmin } from './access-admin.ts';
import { canonicalHost } from './acl-index.ts';
import { ANONYMOUS, Caller } from './caller.ts';
import { type LoginPolicy, Logins } from './logins.ts';

/** A refused client tries again at once, and would flood the log. */
const LOG_INTERVAL_MS = 1000;

export function hostOf(socket: { readonly remoteAddress?: string | undefined }): string {
  return canonicalHost(socket.remoteAddress ?? '');
}

interface BrokerParts {
  readonly users: KnownUsers;
  readonly metadata: LocalMetadata;
  readonly controller: ActiveLink;
  readonly monitoring: MonitoringApi;
}

/** Logins, rights and the administration of both. It stands between the two fronts and the broker's core. */
export class AccessControl {
  readonly isEnforced: boolean;
  readonly logins: Logins;
  readonly admin: AccessAdmin;
  readonly #users: KnownUsers;
  readonly #context: BrokerContext;
  readonly #metadata: LocalMetadata;
  readonly #policy: LoginPolicy;
  #topicNames: ReadonlyMap<string, string> | undefined;

  constructor(context: BrokerContext, { users, metadata, controller, monitoring }: BrokerParts) {
    const { config, logger, clock } = context;
    const warnOfDenial = rateLimitedWarning(logger, clock, 'refused a request', LOG_INTERVAL_MS);
    const warnOfLogin = rateLimitedWarning(logger, clock, 'refused a login', LOG_INTERVAL_MS);
    this.#context = context;
    this.#metadata = metadata;
    this.isEnforced = users.areAclsEnforced;
    const superUsers = new Set(config['super.users']);
    if (config['admin.password'] !== null) superUsers.add(USER_PREFIX + config['admin.username']);
    this.#users = users;
    this.#policy = {
      users,
      isCaughtUp: () => this.whyNotReady === undefined,
      needsNoAcl: (principal) => !this.isEnforced || superUsers.has(principal),
      checkCaughtUp: () => this.checkCaughtUp(),
      onDenial: ({ host }, { message }) => {
        monitoring.noteDenial();
        warnOfDenial({ client: host, cause: message });
      },
      onFailedLogin: (host, user) => {
        monitoring.noteFailedLogin();
        warnOfLogin({ client: host, user });
      },
    };
    this.logins = new Logins(context, this.#policy);
    this.admin = new AccessAdmin(context, metadata, controller);
    metadata.listen(() => {
      this.#topicNames = undefined;
    });
  }

  get whyNotReady(): string | undefined {
    return this.#users.whyNotReady;
  }

  checkCaughtUp(): void {
    if (this.whyNotReady) throw new HighwaterError('BROKER_NOT_AVAILABLE', this.whyNotReady);
  }

  /** The caller on a listener with no login. */
  anonymous(host: string): Caller {
    return new Caller(this.#policy, ANONYMOUS, host, this.#policy.isCaughtUp);
  }

  /** A caller that has yet to log in, and so may do nothing. */
  stranger(host: string): Caller {
    return new Caller(this.#policy, ANONYMOUS, host, () => false);
  }

  /** For a request that creates its topic if that is missing. */
  whyNotAutoCreate(caller: Caller, topic: string): Failure | undefined {
    const creates =
      this.#context.config['auto.create.topics.enable'] && !this.#metadata.image.topics.has(topic);
    const denial = creates ? caller.whyNotCreate(topic) : undefined;
    return denial && { ...denial, message: `The topic does not exist. ${denial.message}` };
  }

  /** For a request that acts on every topic that a queue reads. */
  whyNotReadTopicsOf(caller: Caller, queueName: string): Failure | undefined {
    const { image } = this.#metadata;
    const queue = image.queues.get(queueName);
    return queue && caller.whyNotReadUnnamed(image.topicsOf(queue).map(({ name }) => name));
  }

  /**
   * For a request that chooses a queue's dead-letter topic, or with null returns it to the default. The broker will copy
   * records from the queue's topics to that one, so the caller must have the rights to do the same.
   */
  whyNotDeadLetterTopic(caller: Caller, queueName: string, chosen: string | null): Failure | undefined {
    const { image } = this.#metadata;
    const topic = chosen?.trim();
    const current = deadLetterTopicOf(image.queues.get(queueName) ?? { name: queueName, config: {} });
    const isChange = current !== (topic || deadLetterTopicOf({ name: queueName, config: {} }));
    const denial = topic ? caller.whyNot('write', 'topic', topic) : undefined;
    if (denial || !isChange) return denial;
    return (
      (topic && !image.topics.has(topic) ? caller.whyNotCreate(topic) : undefined) ??
      this.whyNotReadTopicsOf(caller, queueName)
    );
  }

  /** The topics, of those that still exist, in which a cursor has positions. */
  topicsOf({ group, member }: MemberRef, cursor: string): Set<string> {
    this.#topicNames ??= new Map(this.#metadata.image.userTopics.map(({ id, name }) => [id, name]));
    const keys = [...decodeCursor(cursor, digestOf(group, member)).positions.keys()];
    return new Set(keys.flatMap((key) => this.#topicNames?.get(splitPartitionKey(key).topicId) ?? []));
  }
}
