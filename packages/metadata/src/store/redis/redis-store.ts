import { setTimeout as sleep } from 'node:timers/promises';
import { StartupError } from '@highwater/protocol';
import { ChangeWaiter } from '../change-waiter.ts';
import {
  type Change,
  type Lease,
  type LeaseRequest,
  type MetadataStore,
  type ReadRequest,
  type StorePosition,
  type StoreUpdate,
  WriteRefusedError,
} from '../contract.ts';
import { checkKeys } from '../limits.ts';
import { explain, refusesWrites } from './faults.ts';
import { RedisLink, type RedisTarget, type ScriptArgs } from './link.ts';
import {
  ACQUIRE_LEASE,
  CHECK,
  COMMON_KEYS,
  isListing,
  leaseKey,
  READ,
  RELEASE_LEASE,
  TRANSACT,
  valueKey,
} from './scripts.ts';
import { sentinelTlsFault } from './sentinel-tls.ts';

/** Services often start at the same moment as their Redis. */
const STARTUP_WAIT_MS = 5000;
const STARTUP_RETRY_MS = 100;
/** A call needs one `Listing`, and another each time that a new lease appears before the call is sent again. */
const MAX_LISTINGS = 20;

const EVICTS_LEASES = /^maxmemory_policy:volatile-(ttl|random)\r?$/m;
const HAS_NO_LIMIT = /^maxmemory:0\r?$/m;

type ReadReply = [
  instance: string,
  revision: number,
  leaseRevision: number,
  snapshot: 0 | 1,
  /** For a snapshot, alternating keys and values. For any other reply, each transaction's changes as JSON. */
  changes: string[],
  leases: [name: string, holder: string, value: string][],
];

/** The metadata store on Redis. Each call is one Lua script from scripts.ts, and so is atomic. */
export class RedisStore implements MetadataStore {
  readonly description: string;
  readonly #location: RedisTarget;
  readonly #waiter = new ChangeWaiter();
  #link: RedisLink | undefined;
  /** The keys of the leases in the last listing. Declaring them lets most reads finish in one call. */
  #leaseKeys: readonly string[] = [];
  #attempts = 0;
  #closed = false;

  static async open(location: RedisTarget): Promise<MetadataStore> {
    const store = new RedisStore(location);
    const deadlineMs = performance.now() + STARTUP_WAIT_MS;
    for (;;) {
      try {
        await store.#evaluate(CHECK, [], []);
        await checkKeepsLeases(store.#connected());
        return store;
      } catch (error) {
        const { reason, lasting } = (await sentinelTlsFault(location)) ?? explain(error);
        if (lasting || performance.now() >= deadlineMs) {
          await store.close();
          throw new StartupError(
            `Cannot use the Redis at ${location.description} (metadata.url): ${reason}.`,
          );
        }
      }
      await sleep(STARTUP_RETRY_MS);
    }
  }

  private constructor(location: RedisTarget) {
    this.description = location.description;
    this.#location = location;
  }

  read(request: ReadRequest): Promise<StoreUpdate> {
    const { after, leasePrefixes } = request;
    const args = [after?.instance ?? '', after?.revision ?? 0, JSON.stringify(leasePrefixes)];
    return this.#waiter.read(request, async () => {
      const reply = (await this.#run(READ, this.#leaseKeys, args)) as ReadReply;
      this.#link?.probe();
      return toUpdate(reply);
    });
  }

  async transact(expected: StorePosition, changes: readonly Change[]): Promise<boolean> {
    checkKeys(changes);
    const keys = changes.map(([path]) => valueKey(path));
    return (
      (await this.#run(TRANSACT, keys, [expected.instance, expected.revision, JSON.stringify(changes)])) === 1
    );
  }

  async acquireLease({ name, holder, value, ttlMs, replaces }: LeaseRequest): Promise<Lease> {
    const args = [name, holder, value, Math.ceil(ttlMs), ...(replaces === undefined ? [] : [replaces])];
    const reply = (await this.#run(ACQUIRE_LEASE, [leaseKey(name)], args)) as [holder: string, value: string];
    return { holder: reply[0], value: reply[1] };
  }

  async releaseLease(name: string, holder: string): Promise<void> {
    await this.#run(RELEASE_LEASE, [leaseKey(name)], [name, holder]);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#link?.end(new Error('the store is closed'));
    this.#waiter.notify();
  }

  /** Reconnects on demand, so the first call after an outage already succeeds. */
  #connected(): RedisLink {
    if (!this.#link || this.#link.ended) {
      this.#link = new RedisLink(this.#location, this.#attempts++, () => this.#waiter.notify());
    }
    return this.#link;
  }

  /** Runs the script, and runs it again with the listed keys for as long as it replies with a listing. */
  async #evaluate(script: string, keys: readonly string[], args: ScriptArgs): Promise<unknown> {
    const link = this.#connected();
    let reply = await link.run(script, [...COMMON_KEYS, ...keys], ['', ...args]);
    for (let listings = 1; isListing(reply); listings++) {
      if (listings > MAX_LISTINGS) throw new Error('its keys change faster than they can be listed');
      const [, revision, paths, leaseNames] = reply;
      this.#leaseKeys = leaseNames.map(leaseKey);
      const listed = [...COMMON_KEYS, ...keys, ...this.#leaseKeys, ...paths.map(valueKey)];
      reply = await link.run(script, listed, [revision, ...args]);
    }
    return reply;
  }

  async #run(script: string, keys: readonly string[], args: ScriptArgs): Promise<unknown> {
    if (this.#closed) throw new Error('The metadata store is closed.');
    try {
      return await this.#evaluate(script, keys, args);
    } catch (error) {
      // The new error has no `cause`, because ioredis's errors carry their command's arguments, which can be secrets.
      const message = `Cannot use the Redis at ${this.description}: ${explain(error).reason}.`;
      throw refusesWrites(error) ? new WriteRefusedError(message) : new Error(message);
    }
  }
}

/**
 * Refuses the eviction policies that would drop leases that are in use, so that brokers were declared down for no
 * visible cause. Leases are the only keys with a time to live. `volatile-ttl` evicts them first, and
 * `volatile-random` at any time. `volatile-lru` and `volatile-lfu` evict them last, since they are read all the time,
 * and Redis then refuses writes, which is reported.
 */
async function checkKeepsLeases(link: RedisLink): Promise<void> {
  const memory = (await link.run("return redis.call('INFO', 'memory')", [], [])) as string;
  if (EVICTS_LEASES.test(memory) && !HAS_NO_LIMIT.test(memory)) throw new Error('DROPS_LEASES');
}

function toUpdate([instance, revision, leaseRevision, snapshot, texts, leases]: ReadReply): StoreUpdate {
  return {
    cursor: { instance, revision, leaseRevision },
    snapshot: snapshot === 1,
    changes: snapshot
      ? Array.from(
          { length: texts.length / 2 },
          (_, index) => texts.slice(2 * index, 2 * index + 2) as [string, string],
        )
      : texts.flatMap((json) => JSON.parse(json) as Change[]),
    leases: new Map(leases.map(([name, holder, value]) => [name, { holder, value }])),
  };
}
