import type { Socket } from 'node:net';
import { type BrokerConfig, needsLogin } from '@highwater/config';
import { type Failure, HighwaterError } from '@highwater/protocol';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { type AccessControl, hostOf } from '../access/access-control.ts';
import type { Caller } from '../access/caller.ts';
import { messageFor } from '../access/disclosure.ts';
import { guardAccess, guardApi } from '../access/guarded-api.ts';
import { clientLeft } from './flow/refusals.ts';
import { ExtendedProblem } from './problem.ts';
import type { Front } from './route.ts';

/** The part of `Front` that is the same for every caller. */
export type SharedFront = Omit<Front, 'caller' | 'access' | 'enforcesAcls'>;

/** Finds out who sent a request, and gives its route the broker as that caller may use it. */
export class Sessions {
  /** What the routes that need no login work with. */
  readonly forStrangers: Front;
  readonly #shared: SharedFront;
  readonly #access: AccessControl;
  readonly #config: BrokerConfig;
  /** A connection's next request nearly always has the same credentials. */
  readonly #latest = new WeakMap<Socket, { readonly header: string | undefined; readonly front: Front }>();
  readonly #senders = new WeakMap<FastifyRequest, Caller>();

  constructor(shared: SharedFront, access: AccessControl, config: BrokerConfig) {
    this.#shared = shared;
    this.#access = access;
    this.#config = config;
    this.forStrangers = this.#frontOf(access.isEnforced ? access.stranger('') : access.anonymous(''));
  }

  needsLogin(socket: Socket): boolean {
    if (!this.#access.isEnforced) return false;
    const listenerName = this.#shared.connections.listenerOf(socket);
    return listenerName === undefined || needsLogin(this.#config, listenerName);
  }

  frontFor(reply: FastifyReply): Front | Promise<Front> {
    if (!this.#access.isEnforced) return this.forStrangers;
    const { socket, headers } = reply.request.raw;
    const header = headers.authorization;
    const latest = this.#latest.get(socket);
    if (latest && latest.header === header && latest.front.caller.isCurrent()) {
      this.#senders.set(reply.request, latest.front.caller);
      return latest.front;
    }
    // Behind a proxy, others share the connection, and could guess passwords against this cache without limit.
    this.#latest.delete(socket);
    return this.#identify(socket, header).then((caller) => {
      if (reply.raw.destroyed) throw clientLeft();
      const front = this.#frontOf(caller);
      this.#latest.set(socket, { header, front });
      this.#senders.set(reply.request, caller);
      return front;
    });
  }

  /**
   * Returns as much of a failure as the request's sender may know. A route has already done this for an
   * `ExtendedProblem`.
   */
  disclose(failure: Failure, request: FastifyRequest): Failure {
    if (failure instanceof ExtendedProblem) return failure;
    const caller = this.#senders.get(request) ?? this.forStrangers.caller;
    return { code: failure.code, message: messageFor(caller, failure) };
  }

  async #identify(socket: Socket, header: string | undefined): Promise<Caller> {
    if (this.needsLogin(socket))
      return this.#access.logins.withPassword(...readBasic(header), hostOf(socket));
    this.#access.checkCaughtUp();
    return this.#access.anonymous(hostOf(socket));
  }

  #frontOf(caller: Caller): Front {
    const access = this.#access;
    const { api } = this.#shared;
    return {
      ...this.#shared,
      api: access.isEnforced ? guardApi(api, access, caller) : api,
      access: guardAccess(access.admin, caller),
      caller,
      enforcesAcls: access.isEnforced,
    };
  }
}

function readBasic(header = ''): [name: string, password: string] {
  const [, encoded = ''] = /^basic +([a-z\d+/]+={0,2})$/i.exec(header) ?? [];
  const pair = Buffer.from(encoded, 'base64').toString();
  const at = pair.indexOf(':');
  if (at >= 0) return [pair.slice(0, at), pair.slice(at + 1)];
  throw new HighwaterError(
    'SASL_AUTHENTICATION_FAILED',
    'This listener needs a login. Send "Authorization: Basic", as curl -u NAME does.',
  );
}
