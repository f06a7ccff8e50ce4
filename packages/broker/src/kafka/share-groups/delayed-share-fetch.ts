import { HighwaterError, QUEUE_LIMITS } from '@highwater/protocol';
import { sleep } from '@highwater/runtime';
import type { Acquired, AcquireOptions, SharePartitionApi } from '../../core/kafka-api.ts';
import { refusalOf, type Status } from '../admin/outcomes.ts';
import type { RequestContext } from '../handler.ts';
import { configOf, wireStatus } from './groups.ts';
import type { SessionPartition } from './session-partition.ts';
import type { ShareSession } from './share-sessions.ts';

/** The most that one fetch takes from one partition. It is reserved for as long as the locks are being replicated. */
const PARTITION_BYTES = 2 * 1024 * 1024;
/** What a fetch takes while there is no memory for large replies. */
const SMALL_BYTES = 512 * 1024;
/** A fetch with a refused partition waits only this long: the client soon learns of it, and yet cannot spin. */
const REFUSAL_WAIT_MS = 100;
/** Even a fetch that asks for no wait gives its new partitions this long to open. */
const OPEN_GRACE_MS = 20;
/** The pause after records that were counted as available could not be locked. */
const RETRY_MS = 10;

export interface ShareFetchLimits {
  readonly maxRecords: number;
  readonly maxBytes: number;
  readonly waitMs: number;
  readonly wholeBatches: boolean;
}

/** A partition that the reply must name. */
export interface Fetched {
  readonly target: SessionPartition;
  readonly outcome: Status | Acquired;
}

interface Ready {
  readonly target: SessionPartition;
  readonly share: SharePartitionApi;
}

interface Taken extends Ready {
  readonly outcome: Status | Acquired;
}

/** Waits until some of a session's partitions have records, and locks them. Kafka's has the same name. */
export class DelayedShareFetch {
  readonly #session: ShareSession;
  readonly #limits: ShareFetchLimits;
  readonly #context: RequestContext;
  /** A fetch listens from its first wait to its end, so the one that has waited longest is woken first. */
  readonly #listeners = new Map<SharePartitionApi, () => void>();
  #refused: Fetched[] = [];
  #isOpening = false;
  #taken: Taken[] = [];

  constructor(session: ShareSession, limits: ShareFetchLimits, context: RequestContext) {
    this.#session = session;
    this.#limits = limits;
    this.#context = context;
  }

  /** Records that are available now are locked before the first wait. */
  async run(): Promise<Fetched[]> {
    const { clock, signal, replyMemory } = this.#context;
    const startMs = clock.monotonicMs();
    this.#session.fetchCount++;
    try {
      while (this.#mayGoOn()) {
        const open = this.#survey();
        const ready = open.filter(({ share }) => share.availableCount > 0);
        const taking = this.#take(ready);
        if (taking.length > 0) this.#taken = (await Promise.all(taking)).flat();
        const leftMs = startMs + this.#waitMs - clock.monotonicMs();
        if (this.#taken.length > 0 || leftMs <= 0) break;
        if (ready.length === 0) await this.#awaitChange(open, leftMs);
        else if (taking.length === 0) await replyMemory.wait(leftMs, true);
        else await sleep(clock, Math.min(leftMs, RETRY_MS), signal);
      }
    } finally {
      for (const stop of this.#listeners.values()) stop();
    }
    if (this.#taken.length > 1) await this.#isolateLastAttempt();
    return [...this.#taken, ...this.#refused];
  }

  /** Unlocks what `run` has locked, without counting the attempt, because the reply will not reach the member. */
  giveBack(): Promise<void> {
    return giveBack(this.#taken);
  }

  /**
   * A record that crashes its consumer must not use up the attempts of others. Its partition hands it out alone on its
   * last attempt, and this keeps other partitions' records out of that reply.
   */
  async #isolateLastAttempt(): Promise<void> {
    const lastAttempt = configOf(this.#session.group, this.#context)['share.delivery.count.limit'];
    const isLast = ([, , attempt]: Acquired['ranges'][number]): boolean =>
      attempt > 1 && attempt >= lastAttempt;
    const last = this.#taken.find(({ outcome }) => 'ranges' in outcome && outcome.ranges.some(isLast));
    if (!last) return;
    await giveBack(this.#taken.filter((taken) => taken !== last));
    this.#taken = [last];
  }

  /** A right can be taken away while a fetch waits. */
  #mayGoOn(): boolean {
    const { signal, login } = this.#context;
    return (
      !signal.aborted && !this.#session.isClosed && login.caller.may('read', 'group', this.#session.group)
    );
  }

  get #waitMs(): number {
    const { waitMs } = this.#limits;
    if (this.#refused.length > 0) return Math.min(waitMs, REFUSAL_WAIT_MS);
    return this.#isOpening ? Math.max(waitMs, OPEN_GRACE_MS) : waitMs;
  }

  /** Returns the open partitions, and starts to open the others. One that is still loading holds up no other. */
  #survey(): Ready[] {
    const open: Ready[] = [];
    this.#refused = [];
    this.#isOpening = false;
    for (const target of this.#session.partitions.values()) {
      const found = target.find(this.#context);
      if (found instanceof Promise) this.#isOpening = true;
      else if ('errorCode' in found) this.#refused.push({ target, outcome: found });
      else open.push({ target, share: found });
    }
    return open;
  }

  /**
   * Each partition costs a replicated write, so a fetch fills up from as few as it can. The next fetch starts at
   * another one. Returns nothing if there is no memory for the reply.
   */
  #take(ready: readonly Ready[]): Promise<Taken[]>[] {
    const { replyMemory, broker, topics } = this.#context;
    const taking: Promise<Taken[]>[] = [];
    let leftRecords = Math.min(this.#limits.maxRecords, QUEUE_LIMITS.maxRecords);
    let leftBytes = this.#limits.maxBytes;
    for (let index = 0; index < ready.length && leftRecords > 0; index++) {
      const next = ready[(this.#session.fetchCount + index) % ready.length] as Ready;
      const leader = broker.partitions.findLeader(topics.byId(next.target.topicId), next.target.partition);
      // A partition's first record comes whatever its size, so there must be room for the largest.
      const largestBytes = typeof leader === 'string' ? 0 : leader.replica.config['max.message.bytes'];
      if (index > 0 && leftBytes < largestBytes) break;
      let maxBytes = Math.min(leftBytes, PARTITION_BYTES);
      if (!replyMemory.tryReserve(Math.max(maxBytes, largestBytes), false)) {
        maxBytes = Math.min(maxBytes, SMALL_BYTES);
        if (index > 0 || !replyMemory.tryReserve(Math.max(maxBytes, largestBytes), true)) break;
      }
      const isLast = index === ready.length - 1;
      const maxRecords = isLast ? leftRecords : Math.min(leftRecords, next.share.availableCount);
      const reservedBytes = Math.max(maxBytes, largestBytes);
      leftRecords -= maxRecords;
      leftBytes -= reservedBytes;
      taking.push(this.#acquire(next, { maxRecords, maxBytes }, reservedBytes));
    }
    return taking;
  }

  async #acquire(
    ready: Ready,
    limits: Pick<AcquireOptions, 'maxRecords' | 'maxBytes'>,
    reservedBytes: number,
  ): Promise<Taken[]> {
    const { member } = this.#session;
    let usedBytes = 0;
    try {
      const outcome = await ready.share.acquire({
        ...limits,
        member,
        wholeBatches: this.#limits.wholeBatches,
        isolatesLastAttempts: true,
      });
      for (const batch of outcome.batches) usedBytes += batch.length;
      return outcome.ranges.length > 0 ? [{ ...ready, outcome }] : [];
    } catch (error) {
      if (!(error instanceof HighwaterError)) throw error;
      // The share partition has ended. Java's consumer fails on most codes, and on this one it fetches again.
      return [{ ...ready, outcome: wireStatus('NOT_LEADER_OR_FOLLOWER') }];
    } finally {
      this.#context.replyMemory.release(Math.max(0, reservedBytes - usedBytes));
    }
  }

  #awaitChange(open: readonly Ready[], timeoutMs: number): Promise<void> {
    const { changed } = this.#session;
    for (const { share } of open) {
      if (this.#listeners.has(share)) continue;
      this.#listeners.set(
        share,
        share.changed.listen(() => changed.notify()),
      );
    }
    // Nothing announces that a partition has failed to open, or that its refusal has ended.
    const isUnsettled = this.#isOpening || this.#refused.length > 0;
    return changed.wait(
      Math.min(timeoutMs, isUnsettled ? REFUSAL_WAIT_MS / 2 : Infinity),
      this.#context.signal,
    );
  }
}

/** A lock that cannot be given back expires instead. */
async function giveBack(taken: readonly Taken[]): Promise<void> {
  await Promise.all(
    taken.map(({ share, outcome }) => 'ranges' in outcome && share.giveBack(outcome).catch(refusalOf)),
  );
}
