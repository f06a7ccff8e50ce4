import { setMaxListeners } from 'node:events';
import type { MetadataStore } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import {
  type ChannelAcceptor,
  type ChannelListener,
  Credential,
  type Transport,
  TransportError,
  type TransportFault,
} from '@highwater/rpc';
import { ChannelEnd } from './channel.ts';
import type { Process } from './process.ts';
import type { SeededRandom } from './random.ts';
import type { Scheduler } from './scheduler.ts';

export const STORE = 'store';
const STORE_TIMEOUT_MS = 2000;

export interface Message {
  from: string;
  to: string;
  /** A route's name, or a store method's. */
  route: string;
  isReply: boolean;
}

/**
 * `hold` delivers the message once the rule is lifted. `repeat` also delivers a copy of a call's request much later.
 * `cut` drops it and, if it is on a channel, resets that channel's connection.
 */
export type Fate = 'drop' | 'hold' | 'repeat' | 'cut';

interface Rule {
  fate: Fate;
  matches(message: Message): boolean;
  held: (() => void)[];
}

interface Server {
  process: Process;
  transport: Transport;
  handlers: Map<string, (request: object, context: { signal: AbortSignal }) => unknown>;
  acceptors: Map<string, ChannelAcceptor<object, object>>;
  channels: Set<ChannelEnd>;
}

/** Carries calls and channels between processes and to the store, late or not at all. */
export class Network {
  /** Sees each message as it is sent. */
  onMessage = (_message: Message) => {};
  readonly #scheduler: Scheduler;
  readonly #random: SeededRandom;
  readonly #servers = new Map<string, Server>();
  readonly #rules = new Set<Rule>();
  #ports = 0;

  constructor(scheduler: Scheduler, random: SeededRandom) {
    this.#scheduler = scheduler;
    this.#random = random;
  }

  /** Returns a function that lifts the rule. */
  impose(fate: Fate, matches: (message: Message) => boolean) {
    const rule = { fate, matches, held: [] };
    this.#rules.add(rule);
    return () => this.#lift(rule);
  }

  heal() {
    for (const rule of this.#rules) this.#lift(rule);
  }

  transportFor(process: Process): Transport {
    const address = `${process.name}:${++this.#ports}`;
    const handlers: Server['handlers'] = new Map();
    const acceptors: Server['acceptors'] = new Map();
    const channels = new Set<ChannelEnd>();
    const transport: Transport = {
      credential: new Credential(),
      handle: (route, handler) => void handlers.set(route.name, handler),
      accept: (route, acceptor) => void acceptors.set(route.name, acceptor),
      listen: async () => {
        this.#servers.set(address, { process, transport, handlers, acceptors, channels });
        return address;
      },
      call: (to, route, request, options) =>
        this.#call(process, transport.credential.text, to, route.name, request, options),
      open: (to, route, listener) => this.#open(process, transport.credential.text, to, route.name, listener),
      close: async () => {
        this.#servers.delete(address);
        for (const channel of channels) channel.close();
      },
    };
    return transport;
  }

  storeFor(process: Process, reach: () => MetadataStore): MetadataStore {
    const remote =
      (route: 'read' | 'transact' | 'acquireLease' | 'releaseLease') =>
      (...args: unknown[]) =>
        new Promise((resolve, reject) => {
          const timer = process.after(STORE_TIMEOUT_MS, () => reject(new Error('The store did not answer.')));
          this.#carry({ from: process.name, to: STORE, route, isReply: false }, async () => {
            const reply = await reach()[route](...args);
            this.#carry({ from: STORE, to: process.name, route, isReply: true }, () => {
              timer.cancel();
              process.defer(() => resolve(reply));
            });
          });
        });
    return {
      description: 'the simulated store',
      read: remote('read'),
      transact: remote('transact'),
      acquireLease: remote('acquireLease'),
      releaseLease: remote('releaseLease'),
      close: async () => {},
    };
  }

  #call(
    caller: Process,
    credential: string,
    address: string,
    route: string,
    request: object,
    { timeoutMs, signal },
  ) {
    const peer = address.split(':')[0] as string;
    const sent = pack(request);
    return new Promise((resolve, reject) => {
      let hangUp: AbortController | undefined;
      const finish = (settle: () => void) => {
        timer.cancel();
        signal?.removeEventListener('abort', onAbort);
        settle();
      };
      const failWith = (fault: TransportFault) =>
        finish(() => reject(new TransportError(fault, `${route} to ${address}: ${fault}`)));
      const giveUp = (fault: TransportFault) => {
        failWith(fault);
        this.#scheduler.defer(() => server?.process.defer(() => hangUp?.abort()));
      };
      const onAbort = () => giveUp('aborted');
      const timer = caller.after(timeoutMs, () => giveUp('timeout'));
      const server = this.#servers.get(address);
      if (signal?.aborted) return onAbort();
      // As in the real transport, any number of calls may share a signal.
      if (signal) setMaxListeners(0, signal);
      signal?.addEventListener('abort', onAbort);

      const answer = (settle: () => void) =>
        this.#carry({ from: peer, to: caller.name, route, isReply: true }, () => caller.defer(settle));
      this.#carry({ from: caller.name, to: peer, route, isReply: false }, (isCopy) => {
        const reply = isCopy ? () => {} : answer;
        if (!server || server.process.dead || !this.#servers.has(address))
          return reply(() => failWith('refused'));
        const forget = server.process.onDeath(() => reply(() => failWith('dropped')));
        server.process.defer(async () => {
          try {
            const refusal = server.transport.credential.whyRefused(credential);
            if (refusal) throw new HighwaterError('CLUSTER_AUTHORIZATION_FAILED', refusal);
            const context = {
              get signal() {
                hangUp ??= new AbortController();
                return hangUp.signal;
              },
            };
            const result = pack(await server.handlers.get(route)?.(sent(), context))();
            reply(() => finish(() => resolve(result)));
          } catch (error) {
            if (!(error instanceof HighwaterError)) this.#scheduler.abort(error);
            reply(() => finish(() => reject(new HighwaterError(error.code, error.message))));
          }
          forget();
        });
      });
    });
  }

  #open(
    caller: Process,
    credential: string,
    address: string,
    route: string,
    listener: ChannelListener<object>,
  ) {
    const peer = address.split(':')[0] as string;
    const found = this.#servers.get(address);
    const server = found?.process.dead ? undefined : found;
    const cut = () => {
      const cause = new TransportError('dropped', `${route} to ${address}: cut`);
      caller.defer(() => near.close(cause));
      server?.process.defer(() => far.close(cause));
    };
    const endOf = (process: Process | undefined, message: Message) =>
      new ChannelEnd(
        process,
        (deliver) => this.#carry(message, (isCopy) => isCopy || deliver(), cut),
        (error) => this.#scheduler.abort(error),
      );
    const near = endOf(caller, { from: caller.name, to: peer, route, isReply: false });
    const far = endOf(server?.process, { from: peer, to: caller.name, route, isReply: true });
    [near.peer, far.peer, near.listener] = [far, near, listener];
    let accepted: ChannelListener<object> | undefined;
    server?.channels.add(far);
    far.listener = server && {
      onMessage(message, payload) {
        const refusal = server.transport.credential.whyRefused(credential);
        if (refusal) throw new HighwaterError('CLUSTER_AUTHORIZATION_FAILED', refusal);
        accepted ??= server.acceptors.get(route)?.(far);
        accepted?.onMessage(message, payload);
      },
      onClose(cause) {
        server.channels.delete(far);
        accepted?.onClose(cause);
      },
    };
    return near;
  }

  #carry(message: Message, deliver: (isCopy: boolean) => void, cut?: () => void) {
    this.onMessage(message);
    const rule =
      this.#rules.size > 0 ? [...this.#rules].find((candidate) => candidate.matches(message)) : undefined;
    if (rule?.fate === 'drop') return;
    if (rule?.fate === 'cut') return cut?.();
    if (rule?.fate === 'hold') return void rule.held.push(() => this.#carry(message, deliver, cut));
    this.#scheduler.after(0.1 + 2 * this.#random.fraction() ** 4, () => deliver(false));
    if (rule && !message.isReply && message.to !== STORE) {
      this.#scheduler.after(this.#random.below(3000), () => deliver(true));
    }
  }

  #lift(rule: Rule) {
    this.#rules.delete(rule);
    for (const send of rule.held.splice(0)) send();
  }
}

/** What the wire does to a message: JSON, and the batches as bytes. Each delivery gets its own copy. */
function pack(message) {
  const batches = message.batches?.map((batch) => Buffer.from(batch));
  const json = JSON.stringify(batches ? { ...message, batches: 0 } : message);
  return () => {
    const copy = JSON.parse(json);
    if (batches) copy.batches = batches.map((batch) => Buffer.from(batch));
    return copy;
  };
}
