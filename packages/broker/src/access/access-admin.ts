import { randomBytes } from 'node:crypto';
import { aclsOf } from '@highwater/metadata';
import {
  type Acl,
  type AclFilter,
  HighwaterError,
  matchesAcl,
  SCRAM_MECHANISMS,
  type UserDescription,
} from '@highwater/protocol';
import { AlterAccess, type AlterAccessRequest, type CredentialChange } from '@highwater/rpc';
import type { BrokerContext } from '../core/context.ts';
import type { ActiveLink } from '../core/membership/active-link.ts';
import type { LocalMetadata } from '../core/membership/local-metadata.ts';
import { checkAcl, checkPassword, checkUserName } from './checks.ts';
import { DEFAULT_ITERATIONS, deriveCredential, isPassword, SALT_BYTES } from './scram.ts';

const MAX_CHANGES = 5000;
/** The controller tries each filter on every ACL, so one request may bring only this many. */
const MAX_FILTERS = 100;

/** What the HTTP front uses of `AccessAdmin`. */
export type AccessApi = Omit<AccessAdmin, 'checkName' | 'alterCredentials'>;

/** Administers users and ACLs. A change resolves once no loss of the metadata store can undo it. */
export class AccessAdmin {
  readonly #context: BrokerContext;
  readonly #metadata: LocalMetadata;
  readonly #controller: ActiveLink;

  constructor(context: BrokerContext, metadata: LocalMetadata, controller: ActiveLink) {
    this.#context = context;
    this.#metadata = metadata;
    this.#controller = controller;
  }

  listUsers(): UserDescription[] {
    return [...this.#metadata.image.users.values()]
      .filter(({ credentials }) => credentials.length > 0)
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map(({ name, credentials }) => ({
        name,
        credentials: credentials.map(({ mechanism, iterations }) => ({ mechanism, iterations })),
      }));
  }

  /** Creates the user if it does not exist. */
  async setPassword(name: string, password: string): Promise<void> {
    this.checkName(name);
    checkPassword(password);
    const set = [];
    for (const mechanism of SCRAM_MECHANISMS) {
      const held = this.#metadata.image.users
        .get(name)
        ?.credentials.find((own) => own.mechanism === mechanism);
      const salt = randomBytes(SALT_BYTES).toString('base64');
      // A new salt would end the user's sessions, although its password is the same.
      if (held && (await isPassword(held, password))) set.push(held);
      else set.push(await deriveCredential({ mechanism, iterations: DEFAULT_ITERATIONS, salt }, password));
    }
    await this.alterCredentials([
      { user: name, remove: [], set: set.map((own) => ({ ...own, paired: true })) },
    ]);
  }

  /** The user's ACLs stay. */
  async deleteUser(name: string): Promise<void> {
    const existed = this.#metadata.image.users.get(name)?.credentials.length;
    if (!existed) this.checkName(name);
    // The controller is asked even about an unknown user. This broker's metadata may be behind, or an earlier
    // deletion may not have reached enough brokers.
    await this.alterCredentials([{ user: name, remove: SCRAM_MECHANISMS, set: [] }]);
    if (!existed) throw new HighwaterError('RESOURCE_NOT_FOUND', `There is no user ${JSON.stringify(name)}.`);
  }

  checkName(name: string): void {
    const { config } = this.#context;
    checkUserName(name);
    if (config['admin.password'] === null || name !== config['admin.username']) return;
    throw new HighwaterError(
      'UNACCEPTABLE_CREDENTIAL',
      `The user ${name} comes from the brokers' settings. Change admin.password there.`,
    );
  }

  async alterCredentials(credentials: readonly CredentialChange[]): Promise<void> {
    checkCount(credentials, MAX_CHANGES, 'users');
    await this.#change({ credentials });
  }

  listAcls(filter: AclFilter): Acl[] {
    return [...this.#metadata.image.users.values()]
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((user) => aclsOf(user).filter((acl) => matchesAcl(filter, acl)));
  }

  async createAcls(acls: readonly Acl[]): Promise<void> {
    checkCount(acls, MAX_CHANGES, 'ACLs');
    for (const acl of acls) checkAcl(acl);
    await this.#change({ createAcls: acls });
  }

  /** Resolves to what each filter deleted. */
  async deleteAcls(filters: readonly AclFilter[]): Promise<Acl[][]> {
    checkCount(filters, MAX_FILTERS, 'filters');
    return this.#change({ deleteAcls: filters });
  }

  async #change(request: AlterAccessRequest): Promise<Acl[][]> {
    const { stamp, deleted } = await this.#controller.call(AlterAccess, request);
    await this.#metadata.awaitChange(stamp, {
      timeoutMessage:
        'The change was made, but this broker cannot read it from the metadata store, and does not apply it yet.',
    });
    return deleted;
  }
}

function checkCount(items: readonly unknown[], limit: number, noun: string): void {
  if (items.length > limit)
    throw new HighwaterError('INVALID_REQUEST', `One request takes at most ${limit} ${noun}.`);
}
