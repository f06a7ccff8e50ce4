import type { BrokerConfig } from '@highwater/config';
import { type Failure, HighwaterError, USER_PREFIX } from '@highwater/protocol';
import { decodeCursor, digestOf, splitPartitionKey } from '@highwater/rpc';
import type { MemberRef } from '../core/consumer-api.ts';
import type { BrokerContext } from '../core/context.ts';
import type { ActiveLink } from '../core/membership/active-link.ts';
import type { LocalMetadata } from '../core/membership/local-metadata.ts';
import type { MonitoringApi } from '../core/monitoring/api.ts';
import { AccessAdmin } from './access-admin.ts';
import { canonicalHost } from './acl-index.ts';
import { ANONYMOUS, Caller } from './caller.ts';
import { KnownUsers } from './known-users.ts';
import { type LoginPolicy, Logins } from './logins.ts';

/** Clients try again at once, so a fault of theirs would flood the log. */
const LOG_INTERVAL_MS = 1000;

export function needsLogin({ listenerProtocols }: BrokerConfig, listenerName: string): boolean {
  return listenerProtocols.get(listenerName)?.startsWith('SASL_') === true;
}

export function hostOf(socket: { readonly remoteAddress?: string | undefined }): string {
  return canonicalHost(socket.remoteAddress ?? '');
}

interface BrokerParts {
  readonly metadata: LocalMetadata;
  readonly controller: ActiveLink;
  readonly monitoring: MonitoringApi;
}

/** A broker's users and ACLs. It enforces them, on all its listeners, once one of those has a login. */
export class AccessControl {
  readonly isEnforced: boolean;
  readonly logins: Logins;
  readonly admin: AccessAdmin;
  readonly users: KnownUsers;
  readonly #context: BrokerContext;
  readonly #metadata: LocalMetadata;
  readonly #policy: LoginPolicy;
  readonly #nextLogMs = new Map<string, number>();
  #topicNames: ReadonlyMap<string, string> | undefined;

  constructor(context: BrokerContext, { metadata, controller, monitoring }: BrokerParts) {
    const { config } = context;
    this.#context = context;
    this.#metadata = metadata;
    this.isEnforced = config.listeners.some(({ name }) => needsLogin(config, name));
    const superUsers = new Set(config['super.users']);
    if (config['admin.password'] !== null) superUsers.add(USER_PREFIX + config['admin.username']);
    this.users = new KnownUsers(context, metadata);
    this.#policy = {
      users: this.users,
      isCaughtUp: () => this.whyNotReady === undefined,
      needsNoAcl: (principal) => !this.isEnforced || superUsers.has(principal),
      checkCaughtUp: () => this.checkCaughtUp(),
      onDenial: ({ host }, { message }) => {
        monitoring.noteDenial();
        this.#warn({ client: host, cause: message }, 'refused a request');
      },
      onFailedLogin: (host, user) => {
        monitoring.noteFailedLogin();
        this.#warn({ client: host, user }, 'refused a login');
      },
    };
    this.logins = new Logins(context, this.#policy);
    this.admin = new AccessAdmin(context, metadata, controller);
    metadata.listen(() => {
      this.#topicNames = undefined;
    });
  }

  get whyNotReady(): string | undefined {
    if (this.users.isCutOff)
      return 'The broker hears from neither the metadata store nor most brokers, so its users and ACLs may be out of date.';
    if (!this.isEnforced || this.#metadata.hasCaughtUp) return undefined;
    return 'The broker is starting, or waits for the users and ACLs to be restored from the other brokers.';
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

  /** The topics, of those that still exist, in which a cursor has positions. */
  topicsOf({ group, member }: MemberRef, cursor: string): Set<string> {
    this.#topicNames ??= new Map(this.#metadata.image.userTopics.map(({ id, name }) => [id, name]));
    const keys = [...decodeCursor(cursor, digestOf(group, member)).positions.keys()];
    return new Set(keys.flatMap((key) => this.#topicNames?.get(splitPartitionKey(key).topicId) ?? []));
  }

  #warn(fields: object, message: string): void {
    const { clock, logger } = this.#context;
    if (clock.monotonicMs() < (this.#nextLogMs.get(message) ?? 0)) return;
    this.#nextLogMs.set(message, clock.monotonicMs() + LOG_INTERVAL_MS);
    logger.warn(fields, message);
  }
}
