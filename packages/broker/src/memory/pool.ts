import type { Clock } from '@highwater/runtime';

/** Thousands of fetches may wait for memory, so paced queues let only this many go on in one tick. */
const PACED_ADMISSIONS_PER_TICK = 16;

export interface ShareLimits {
  /** The part of the pool that no other share may use. */
  readonly guaranteedBytes: number;
  /** The most that the share may hold, with what it borrows from the pool's common part. */
  readonly maxBytes: number;
}

/**
 * A fixed amount of memory that is divided into shares. The pool only counts bytes, and allocates none.
 * Whatever is not guaranteed to a share is common, and shares borrow from it. Kafka's counterpart is
 * `SimpleMemoryPool` (KIP-72). See docs/internals/memory.md.
 */
export class MemoryPool {
  readonly #clock: Clock;
  readonly #shares: MemoryShare[] = [];
  /** The queue that was served longest ago comes first. */
  readonly #queues = new Set<MemoryQueue>();
  #commonBytes: number;
  #isAdmitting = false;

  constructor(clock: Clock, capacityBytes: number) {
    this.#clock = clock;
    this.#commonBytes = capacityBytes;
  }

  addShare(limits: ShareLimits): MemoryShare {
    const share = new MemoryShare(this, limits);
    this.#shares.push(share);
    this.#commonBytes -= limits.guaranteedBytes;
    return share;
  }

  /** Every share has a queue already. A further one lets some of its users wait under a rule of their own. */
  addQueue(hasRoom: (sizeBytes: number) => boolean, isPaced = false): MemoryQueue {
    const queue = new MemoryQueue(this, hasRoom, isPaced);
    this.#queues.add(queue);
    return queue;
  }

  /** What the others have left of the common part, and at most an even split with those that wait for it. */
  borrowLimitBytes(borrower: MemoryShare): number {
    let leftBytes = this.#commonBytes;
    for (const share of this.#shares) if (share !== borrower) leftBytes -= share.borrowedBytes;
    return Math.max(0, Math.min(leftBytes, this.evenSplitBytes(borrower)));
  }

  /** The common part, divided among the borrower and the other shares that wait to borrow. Unlimited if none waits. */
  evenSplitBytes(borrower: MemoryShare): number {
    let rivalCount = 0;
    for (const share of this.#shares) if (share !== borrower && share.waitsToBorrow) rivalCount++;
    return rivalCount === 0 ? Number.POSITIVE_INFINITY : this.#commonBytes / (1 + rivalCount);
  }

  /** Waiters are never called from within a release, whose caller may have changed only half of its state. */
  admitSoon(): void {
    if (this.#isAdmitting || !this.#nextReadyQueue()) return;
    this.#isAdmitting = true;
    for (let count = 0; count < PACED_ADMISSIONS_PER_TICK; count++) this.#clock.defer(() => this.#admit());
    this.#clock.defer(() => {
      this.#isAdmitting = false;
      this.admitSoon();
    });
  }

  /** Serves the queues round-robin, until no waiter fits or a paced one has been admitted. */
  #admit(): void {
    for (let queue = this.#nextReadyQueue(); queue; queue = this.#nextReadyQueue()) {
      this.#queues.delete(queue);
      this.#queues.add(queue);
      queue.admitFirst();
      if (queue.isPaced) return;
    }
  }

  #nextReadyQueue(): MemoryQueue | undefined {
    for (const queue of this.#queues) if (queue.isReady) return queue;
    return undefined;
  }
}

/** The part of a pool that one kind of request or reply uses. */
export class MemoryShare {
  readonly queue: MemoryQueue;
  readonly #pool: MemoryPool;
  readonly #limits: ShareLimits;
  usedBytes = 0;
  /** A user that finds no room and does not join the queue adds one here, so that its demand is noticed too. */
  refusalCount = 0;

  constructor(pool: MemoryPool, limits: ShareLimits) {
    this.#pool = pool;
    this.#limits = limits;
    this.queue = pool.addQueue((sizeBytes) => this.hasRoom(sizeBytes));
  }

  get borrowedBytes(): number {
    return Math.max(0, this.usedBytes - this.#limits.guaranteedBytes);
  }

  get waitsToBorrow(): boolean {
    if (this.queue.length === 0) return false;
    const wantedBytes = this.usedBytes + this.queue.firstBytes;
    return wantedBytes > this.#limits.guaranteedBytes && wantedBytes <= this.#limits.maxBytes;
  }

  /** Whether this share has waiters, or holds more than its even split while another share waits. */
  get isContended(): boolean {
    return this.queue.length > 0 || this.borrowedBytes > this.#pool.evenSplitBytes(this);
  }

  /** An empty share has room for one request of any size, so no share ever depends on another to make progress. */
  hasRoom(sizeBytes: number): boolean {
    const { guaranteedBytes, maxBytes } = this.#limits;
    const wantedBytes = this.usedBytes + sizeBytes;
    if (this.usedBytes === 0 || wantedBytes <= guaranteedBytes) return true;
    return wantedBytes <= Math.min(maxBytes, guaranteedBytes + this.#pool.borrowLimitBytes(this));
  }

  /** Reserves the bytes if there is room and nobody is waiting for it. */
  tryReserve(sizeBytes: number): boolean {
    const isAllowed = this.queue.length === 0 && this.hasRoom(sizeBytes);
    if (isAllowed) this.reserve(sizeBytes);
    return isAllowed;
  }

  /** Reserves without a check, for a waiter that has been admitted or for bytes that are in memory already. */
  reserve(sizeBytes: number): void {
    this.usedBytes += sizeBytes;
  }

  release(sizeBytes: number): void {
    this.usedBytes -= sizeBytes;
    this.#pool.admitSoon();
  }
}

/** Waiters for memory, in order of arrival. Each is a callback, which is called once and reserves what it needs. */
export class MemoryQueue {
  readonly hasRoom: (sizeBytes: number) => boolean;
  /** A paced queue's waiters reserve only after an await, so each is admitted in a task of its own. */
  readonly isPaced: boolean;
  readonly #pool: MemoryPool;
  readonly #sizesByWaiter = new Map<() => void, number>();

  constructor(pool: MemoryPool, hasRoom: (sizeBytes: number) => boolean, isPaced: boolean) {
    this.#pool = pool;
    this.hasRoom = hasRoom;
    this.isPaced = isPaced;
  }

  get length(): number {
    return this.#sizesByWaiter.size;
  }

  get firstBytes(): number {
    return this.#sizesByWaiter.values().next().value ?? 0;
  }

  get isReady(): boolean {
    return this.length > 0 && this.hasRoom(this.firstBytes);
  }

  /** A waiter that does not know its size waits for one byte. Adding a waiter again keeps its place. */
  add(onAdmit: () => void, sizeBytes = 1): void {
    this.#sizesByWaiter.set(onAdmit, sizeBytes);
    this.#pool.admitSoon();
  }

  delete(onAdmit: () => void): void {
    if (this.#sizesByWaiter.delete(onAdmit)) this.#pool.admitSoon();
  }

  admitFirst(): void {
    const [onAdmit] = this.#sizesByWaiter.keys();
    if (!onAdmit) return;
    this.#sizesByWaiter.delete(onAdmit);
    onAdmit();
  }
}
