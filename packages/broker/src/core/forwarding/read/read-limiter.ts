import { HighwaterError } from '@highwater/protocol';
import type { PartitionKey } from '@highwater/rpc';
import { type Clock, getOrInsert, type Timer } from '@highwater/runtime';

const MAX_READS_PER_LEADER = 16;
/** A partition with many readers, or with slow reads, must leave slots for the other partitions. */
const MAX_READS_PER_PARTITION = 4;
/** A read returns at least one whole batch. Where batches may be larger than this, one read takes several slots. */
const BYTES_PER_READ = 16 * 1024 * 1024;

interface PartitionQueue {
  running: number;
  readonly waiting: Set<() => void>;
}

interface Leader {
  running: number;
  /** The partition that is served next comes first. */
  readonly queues: Map<PartitionKey, PartitionQueue>;
}

/**
 * Lets only a few reads run at each leader, and serves the waiting partitions round-robin. One record can wake
 * thousands of readers, and each read in progress holds a page of records and maybe a connection.
 */
export class ReadLimiter {
  readonly #clock: Clock;
  readonly #timeoutMs: number;
  readonly #leaders = new Map<number, Leader>();

  constructor(clock: Clock, timeoutMs: number) {
    this.#clock = clock;
    this.#timeoutMs = timeoutMs;
  }

  async run<Result>(
    brokerId: number,
    key: PartitionKey,
    maxBatchBytes: number,
    read: () => Promise<Result>,
  ): Promise<Result> {
    const weight = Math.ceil(maxBatchBytes / BYTES_PER_READ);
    const leader = getOrInsert(this.#leaders, brokerId, () => ({ running: 0, queues: new Map() }));
    const queue = getOrInsert(leader.queues, key, () => ({ running: 0, waiting: new Set<() => void>() }));
    if (leader.running < MAX_READS_PER_LEADER && queue.running < MAX_READS_PER_PARTITION)
      occupy(leader, queue, weight);
    else await this.#waitIn(leader, queue, key, weight);
    try {
      return await read();
    } finally {
      // Reads from the page cache never yield, so a queue of them would keep the event loop to itself.
      this.#clock.defer(() => this.#release(leader, queue, key, weight));
    }
  }

  #waitIn(leader: Leader, queue: PartitionQueue, key: PartitionKey, weight: number): Promise<void> {
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        timer.cancel();
        queue.waiting.delete(admit);
        occupy(leader, queue, weight);
        resolve();
      };
      const timer: Timer = this.#clock.after(this.#timeoutMs, () => {
        queue.waiting.delete(admit);
        dropIfEmpty(leader, queue, key);
        reject(new HighwaterError('REQUEST_TIMED_OUT', 'Too many other reads are waiting for this leader.'));
      });
      queue.waiting.add(admit);
    });
  }

  #release(leader: Leader, done: PartitionQueue, doneKey: PartitionKey, weight: number): void {
    occupy(leader, done, -weight);
    dropIfEmpty(leader, done, doneKey);
    // A queue that is served moves to the end, where this loop meets it again.
    for (const [key, queue] of leader.queues) {
      if (leader.running >= MAX_READS_PER_LEADER) return;
      const [admit] = queue.waiting;
      if (!admit || queue.running >= MAX_READS_PER_PARTITION) continue;
      leader.queues.delete(key);
      leader.queues.set(key, queue);
      admit();
    }
  }
}

function occupy(leader: Leader, queue: PartitionQueue, weight: number): void {
  leader.running += weight;
  queue.running += weight;
}

function dropIfEmpty(leader: Leader, queue: PartitionQueue, key: PartitionKey): void {
  if (queue.running === 0 && queue.waiting.size === 0) leader.queues.delete(key);
}
