import type { BrokerConfig } from '@highwater/config';
import { ApiVersions, KafkaWireError, SaslAuthenticate, SaslHandshake } from '@highwater/protocol/kafka';
import { type AccessControl, needsLogin } from '../../access/access-control.ts';
import { type Caller, LOGIN_ENDED } from '../../access/caller.ts';
import { plain, type Step, scram } from './mechanisms.ts';

type Mechanism = BrokerConfig['sasl.enabled.mechanisms'][number];

/** Who one connection is, from its handshake on. */
export class Login {
  caller: Caller;
  /** `failed` ends the connection, once the client has been told. */
  state: 'unknown' | 'proving' | 'known' | 'failed';
  /** After version 0 of the handshake, the messages come with no request around them. */
  #isBare = false;
  readonly #access: AccessControl;
  #step: Step | undefined;

  constructor(access: AccessControl, config: BrokerConfig, listenerName: string, host: string) {
    this.#access = access;
    this.state = needsLogin(config, listenerName) ? 'unknown' : 'known';
    this.caller = this.state === 'known' ? access.anonymous(host) : access.stranger(host);
  }

  get expectsBareMessage(): boolean {
    return this.#isBare && this.state === 'proving';
  }

  /** Throws if the connection may not send that request now. */
  admit(apiKey: number): void {
    if (this.state === 'known') {
      if (!this.caller.isCurrent()) throw new KafkaWireError(this.#access.whyNotReady ?? LOGIN_ENDED.message);
    } else if (
      apiKey !== ApiVersions.key &&
      apiKey !== SaslHandshake.key &&
      apiKey !== SaslAuthenticate.key
    ) {
      throw new KafkaWireError(
        'This listener needs a login. Set security.protocol and sasl.mechanism in the client.',
      );
    }
  }

  begin(mechanism: Mechanism, isBare: boolean): void {
    const { logins } = this.#access;
    const { host } = this.caller;
    this.#step = mechanism === 'PLAIN' ? plain(logins, host) : scram(mechanism, logins, host);
    this.#isBare = isBare;
    this.state = 'proving';
  }

  /** Resolves to the reply. */
  async proceed(message: Buffer): Promise<Buffer> {
    const { reply, next } = await (this.#step as Step)(message.toString());
    this.#step = typeof next === 'function' ? next : undefined;
    if (typeof next !== 'function') [this.caller, this.state] = [next, 'known'];
    return Buffer.from(reply);
  }

  /** Only a client that has yet to log in is cut off. */
  fail(): void {
    if (this.state !== 'known') this.state = 'failed';
  }
}
