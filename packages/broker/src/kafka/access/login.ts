import { type BrokerConfig, needsLogin } from '@highwater/config';
import { ApiVersions, KafkaWireError, SaslAuthenticate, SaslHandshake } from '@highwater/protocol/kafka';
import type { AccessControl } from '../../access/access-control.ts';
import { type Caller, LOGIN_ENDED } from '../../access/caller.ts';
import { plain, type Step, scram } from './mechanisms.ts';

type Mechanism = BrokerConfig['sasl.enabled.mechanisms'][number];

/** The SASL exchange of one connection, and the caller that it has proved to be. */
export class Login {
  caller: Caller;
  /** `proving` lasts from the handshake to the last SASL message. `failed` closes the connection after the reply. */
  state: 'unknown' | 'proving' | 'known' | 'failed';
  /** After SaslHandshake version 0, SASL messages come as raw frames and not inside SaslAuthenticate (KIP-152). */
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

  /** Takes the client's next SASL message, and resolves to the reply. */
  async proceed(message: Buffer): Promise<Buffer> {
    const { reply, next } = await (this.#step as Step)(message.toString());
    this.#step = typeof next === 'function' ? next : undefined;
    if (typeof next !== 'function') [this.caller, this.state] = [next, 'known'];
    return Buffer.from(reply);
  }

  /** Marks the connection to be closed after the reply, unless the client is logged in already. */
  fail(): void {
    if (this.state !== 'known') this.state = 'failed';
  }
}
