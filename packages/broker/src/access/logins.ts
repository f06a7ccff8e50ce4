import { createHmac, randomBytes } from 'node:crypto';
import type { ScramCredential } from '@highwater/metadata';
import { HighwaterError, type ScramMechanism } from '@highwater/protocol';
import { getOrInsert, SerialQueue } from '@highwater/runtime';
import type { BrokerContext } from '../core/context.ts';
import { Caller, type Policy } from './caller.ts';
import { MAX_USER_NAME_BYTES } from './checks.ts';
import { FailedLogins } from './failed-logins.ts';
import {
  checkProof,
  DEFAULT_ITERATIONS,
  deriveCredential,
  isPassword,
  keyBytesOf,
  SALT_BYTES,
  type Salting,
} from './scram.ts';

/** The most passwords that may wait to be hashed. They are hashed one at a time, so that logins use at most one core and one pool thread. */
const MAX_WAITING_PASSWORDS = 256;

export interface LoginPolicy extends Policy {
  /** False while `checkCaughtUp` throws. */
  isCaughtUp(): boolean;
  /** `user` is undefined if no user has that name, since the text may be a password that was typed in the wrong place. */
  onFailedLogin(host: string, user: string | undefined): void;
}

/** What a SCRAM client is told, and the check of its answer. */
export interface Challenge extends Salting {
  answer(transcript: string, proof: Buffer): { caller: Caller; signature: Buffer };
}

/** Checks passwords, for both fronts. Nothing that it answers shows whether a user exists. */
export class Logins {
  readonly #context: BrokerContext;
  readonly #policy: LoginPolicy;
  readonly #failures: FailedLogins;
  readonly #hashing = new SerialQueue();
  readonly #waiting = new Map<string, Promise<boolean>>();
  readonly #digestKey = randomBytes(32);
  /** For each credential, a cheap digest of the password that matched it. HTTP sends the password with every request. */
  readonly #proven = new WeakMap<ScramCredential, string>();
  readonly #adminCredentials = new Map<ScramMechanism, Promise<ScramCredential>>();

  constructor(context: BrokerContext, policy: LoginPolicy) {
    this.#context = context;
    this.#policy = policy;
    this.#failures = new FailedLogins(context.clock, context.config['max.failed.logins.per.minute']);
  }

  /** For HTTP Basic and SASL PLAIN. The password is checked against the user's most recently set credential. */
  async withPassword(givenName: string, password: string, host: string): Promise<Caller> {
    const name = this.#admit(givenName, host);
    const { credential, isCurrent } = await this.#find(name, undefined);
    this.#failures.check(host, name);
    const digest = createHmac('sha256', this.#digestKey).update(password).digest('base64');
    if (this.#proven.get(credential) !== digest) {
      const key = JSON.stringify([host, name, credential.stored_key, digest]);
      // A client that opens many connections at once has its password hashed once.
      const checking = this.#waiting.get(key) ?? this.#queueHashing(key, credential, password, host, name);
      if (!(await checking)) throw wrongLogin();
      this.#proven.set(credential, digest);
    }
    if (isCurrent()) return new Caller(this.#policy, name, host, isCurrent);
    this.#policy.checkCaughtUp();
    throw wrongLogin();
  }

  async challenge(givenName: string, mechanism: ScramMechanism, host: string): Promise<Challenge> {
    const name = this.#admit(givenName, host);
    const { credential, isCurrent } = await this.#find(name, mechanism);
    const answer: Challenge['answer'] = (transcript, proof) => {
      this.#failures.check(host, name);
      if (!isCurrent()) this.#policy.checkCaughtUp();
      const signature = checkProof(credential, transcript, proof);
      if (signature && isCurrent())
        return { caller: new Caller(this.#policy, name, host, isCurrent), signature };
      this.#failures.note(host, name);
      this.#reportFailure(host, name);
      throw wrongLogin();
    };
    return { mechanism, iterations: credential.iterations, salt: credential.salt, answer };
  }

  /** Applies the limit on failed logins. An overlong name matches no user, and is cut so that counting it takes little memory. */
  #admit(givenName: string, host: string): string {
    const name = givenName.slice(0, MAX_USER_NAME_BYTES + 1);
    this.#failures.check(host, name);
    return name;
  }

  #isAdmin(name: string): boolean {
    const { config } = this.#context;
    return config['admin.password'] !== null && name === config['admin.username'];
  }

  async #find(
    name: string,
    mechanism: ScramMechanism | undefined,
  ): Promise<{ credential: ScramCredential; isCurrent: () => boolean }> {
    const orDefault = mechanism ?? 'SCRAM-SHA-512';
    if (this.#isAdmin(name))
      return { credential: await this.#adminCredential(orDefault), isCurrent: () => true };
    this.#policy.checkCaughtUp();
    const stored = (): ScramCredential | undefined => {
      const credentials = this.#policy.users.get(name)?.credentials;
      return mechanism ? credentials?.find((own) => own.mechanism === mechanism) : credentials?.at(-1);
    };
    const credential = stored() ?? this.#decoy(name, orDefault);
    return {
      credential,
      isCurrent: () => this.#policy.isCaughtUp() && stored()?.stored_key === credential.stored_key,
    };
  }

  #adminCredential(mechanism: ScramMechanism): Promise<ScramCredential> {
    const { config } = this.#context;
    return getOrInsert(this.#adminCredentials, mechanism, () =>
      deriveCredential(this.#decoy(config['admin.username'], mechanism), config['admin.password'] as string),
    );
  }

  /** A credential for an unknown user, which no password matches. Like a real one, it has the same salt on every broker. */
  #decoy(name: string, mechanism: ScramMechanism): ScramCredential {
    const seed = createHmac('sha256', this.#context.transport.credential.secret ?? this.#digestKey);
    const salt = seed.update(`${mechanism} ${name}`).digest().toString('base64', 0, SALT_BYTES);
    const key = Buffer.alloc(keyBytesOf(mechanism)).toString('base64');
    return { mechanism, iterations: DEFAULT_ITERATIONS, salt, stored_key: key, server_key: key };
  }

  /**
   * Queues the password for hashing. The login counts as failed until the hash matches, because even a slow answer tells
   * a guesser that the password is not the one in `#proven`.
   */
  #queueHashing(
    key: string,
    credential: ScramCredential,
    password: string,
    host: string,
    name: string,
  ): Promise<boolean> {
    const forgive = this.#failures.note(host, name);
    if (this.#waiting.size >= MAX_WAITING_PASSWORDS) {
      if (!this.#proven.has(credential)) forgive();
      throw new HighwaterError('BROKER_NOT_AVAILABLE', 'The broker has too many logins to check. Try again.');
    }
    const check = async (): Promise<boolean> => {
      const isRight = await isPassword(credential, password);
      if (isRight) forgive();
      else this.#reportFailure(host, name);
      return isRight;
    };
    const result = this.#hashing.run(check).finally(() => this.#waiting.delete(key));
    this.#waiting.set(key, result);
    return result;
  }

  #reportFailure(host: string, name: string): void {
    this.#policy.onFailedLogin(host, this.#isAdmin(name) || this.#policy.users.get(name) ? name : undefined);
  }
}

function wrongLogin(): HighwaterError {
  return new HighwaterError('SASL_AUTHENTICATION_FAILED', 'The user name or the password is wrong.');
}
