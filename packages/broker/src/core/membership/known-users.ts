import { needsLogin } from '@highwater/config';
import { compareStamps, parseStampedKey, type UserRecord } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import { ListUserStamps, ReadUsers } from '@highwater/rpc';
import { getOrInsert, sleep } from '@highwater/runtime';
import type { BrokerContext } from '../context.ts';
import type { LocalMetadata } from './local-metadata.ts';

const ROUND_MS = 500;
/** A user has up to 5,000 ACLs, and this many users fit in one reply. */
const USERS_PER_READ = 16;

interface Peer {
  /** The version of the peer's users that this broker has read completely. */
  version?: string;
  heardInRound: number;
  isAsked: boolean;
}

/**
 * The users and ACLs that a broker enforces: those of its own metadata, or newer ones that other brokers hold.
 *
 * A broker's own metadata stands still while it is cut off from the store, reads a replaced Redis master, or
 * cannot write to its disk. So it also asks its peers, and keeps what it learns in memory. A change is confirmed
 * once half of the brokers have it, so any majority includes a broker that knows of it.
 */
export class KnownUsers {
  /** This broker hears from neither the store nor a majority, so a user may have been removed without its knowledge. */
  #isCutOff = false;
  /** A broker enforces ACLs on all its listeners once one of them has a login. */
  readonly areAclsEnforced: boolean;
  readonly #context: BrokerContext;
  readonly #metadata: LocalMetadata;
  readonly #learned = new Map<string, UserRecord>();
  readonly #peers = new Map<number, Peer>();
  #changeCount = 0;
  /** A peer's silence is counted in rounds and not in time, so that a pause of this process is not blamed on the peer. */
  #round = 0;

  constructor(context: BrokerContext, metadata: LocalMetadata) {
    this.#context = context;
    this.#metadata = metadata;
    this.areAclsEnforced = context.config.listeners.some(({ name }) => needsLogin(context.config, name));
    metadata.listen((changes) => {
      for (const [path] of changes) {
        const key = parseStampedKey(path);
        if (key?.kind === 'user') this.#onOwnChange(key.name);
      }
    });
  }

  /** Why this broker may still hold a user or an ACL that has been removed, or undefined if it is up to date. */
  get whyNotReady(): string | undefined {
    if (this.#isCutOff)
      return 'The broker hears from neither the metadata store nor most brokers, so its users and ACLs may be out of date.';
    if (!this.areAclsEnforced || this.#metadata.hasCaughtUp) return undefined;
    return 'The broker is starting, or waits for the users and ACLs to be restored from the other brokers.';
  }

  get(name: string): UserRecord | undefined {
    return this.#learned.get(name) ?? this.#metadata.image.users.get(name);
  }

  /** Registers the routes by which peers read this broker's users. Call it before the transport listens. */
  answerPeers(): void {
    const { transport, incarnation } = this.#context;
    transport.handle(ListUserStamps, ({ knownVersion }) => {
      const version = `${incarnation}:${this.#changeCount}`;
      const users =
        version === knownVersion ? [] : new Map([...this.#metadata.image.users, ...this.#learned]).values();
      return {
        version,
        stamps: Array.from(users, ({ name, generation, version }) => ({ name, generation, version })),
      };
    });
    transport.handle(ReadUsers, ({ names }) => ({ users: names.flatMap((name) => this.get(name) ?? []) }));
  }

  /** Asks one peer in each round, or all of them while the store is unreachable, until the signal aborts. */
  async followPeers(isStoreUnreachable: () => boolean, signal: AbortSignal): Promise<void> {
    const { clock, config, brokerId, fail } = this.#context;
    const patienceRounds = Math.ceil(config['broker.session.timeout.ms'] / ROUND_MS);
    let storeHeardInRound = 0;
    for (; !signal.aborted; this.#round++) {
      const others = [...this.#metadata.image.brokers].filter(([id]) => id !== brokerId);
      const live = others.filter(([, broker]) => broker.live);
      if (!isStoreUnreachable()) storeHeardInRound = this.#round;
      const asked = isStoreUnreachable()
        ? others
        : live.filter((_, index) => index === this.#round % live.length);
      for (const [id, { address }] of asked) this.#learnFrom(this.#peer(id), address, signal).catch(fail);

      const isRecent = (round: number): boolean => this.#round - round <= patienceRounds;
      const heardCount = others.filter(([id]) => isRecent(this.#peer(id).heardInRound)).length;
      this.#setCutOff(!isRecent(storeHeardInRound) && heardCount + 1 <= (live.length + 1) / 2);
      await sleep(clock, ROUND_MS, signal);
    }
  }

  #peer(id: number): Peer {
    return getOrInsert(this.#peers, id, () => ({ heardInRound: Number.NEGATIVE_INFINITY, isAsked: false }));
  }

  async #learnFrom(peer: Peer, address: string, signal: AbortSignal): Promise<void> {
    if (peer.isAsked) return;
    peer.isAsked = true;
    const { transport, config } = this.#context;
    const options = { timeoutMs: config['broker.session.timeout.ms'] / 2, signal };
    try {
      const { version, stamps } = await transport.call(
        address,
        ListUserStamps,
        { knownVersion: peer.version },
        options,
      );
      const newer = stamps.filter((stamp) => this.#isNewer(stamp)).map(({ name }) => name);
      for (let start = 0; start < newer.length; start += USERS_PER_READ) {
        const names = newer.slice(start, start + USERS_PER_READ);
        const { users } = await transport.call(address, ReadUsers, { names }, options);
        for (const user of users.filter((user) => this.#isNewer(user))) {
          this.#learned.set(user.name, user);
          this.#changeCount++;
        }
      }
      peer.version = version;
      peer.heardInRound = this.#round;
    } catch (error) {
      if (!(error instanceof HighwaterError)) throw error;
    } finally {
      peer.isAsked = false;
    }
  }

  #isNewer(offered: Pick<UserRecord, 'name' | 'generation' | 'version'>): boolean {
    const held = this.get(offered.name);
    return held === undefined || compareStamps(offered, held) > 0;
  }

  #onOwnChange(name: string): void {
    this.#changeCount++;
    const [own, learned] = [this.#metadata.image.users.get(name), this.#learned.get(name)];
    if (learned && (!own || compareStamps(own, learned) >= 0)) this.#learned.delete(name);
  }

  #setCutOff(isCutOff: boolean): void {
    if (isCutOff && !this.#isCutOff)
      this.#context.logger.warn(
        {},
        'cut off from the metadata store and from most brokers; refusing stored users',
      );
    this.#isCutOff = isCutOff;
  }
}
