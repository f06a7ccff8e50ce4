import { HighwaterError } from '@highwater/protocol';
import type { PartitionKey } from '@highwater/rpc';
import type { Clock, Timer } from '@highwater/runtime';

const MAX_READS_PER_LEADER = 16;
/** So that one partition's crowd, or one partition in trouble, leaves room for the others. */
const MAX_READS_PER_PARTITION = 4;
/** A read gets a batch whole, so where batches may be larger than this it counts as several reads. */
const BYTES_PER_READ = 16 * 1024 * 1024;

interface Line {
  running: number;
  readonly waiting: Set<() => void>;
}

interface Leader {
  running: number;
  /** The partition whose turn is next comes first. */
  readonly lines: Map<PartitionKey, Line>;
}

/**
 * Lets only a few reads run at each leader, and gives partitions their turns in rotation. One record can wake
 * thousands of readers, and each read in progress holds a page of records and maybe a connection.
 */
export class ReadTurns {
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
    const leader = this.#leaders.get(brokerId) ?? { running: 0, lines: new Map<PartitionKey, Line>() };
    this.#leaders.set(brokerId, leader);
    const line = leader.lines.get(key) ?? { running: 0, waiting: new Set<() => void>() };
    leader.lines.set(key, line);
    if (leader.running < MAX_READS_PER_LEADER && line.running < MAX_READS_PER_PARTITION)
      occupy(leader, line, weight);
    else await this.#waitIn(leader, line, key, weight);
    try {
      return await read();
    } finally {
      // Reads from the page cache never yield, so a line of them would keep the event loop to itself.
      this.#clock.defer(() => this.#pass(leader, line, key, weight));
    }
  }

  #waitIn(leader: Leader, line: Line, key: PartitionKey, weight: number): Promise<void> {
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        timer.cancel();
        line.waiting.delete(admit);
        occupy(leader, line, weight);
        resolve();
      };
      const timer: Timer = this.#clock.after(this.#timeoutMs, () => {
        line.waiting.delete(admit);
        dropIfEmpty(leader, line, key);
        reject(new HighwaterError('REQUEST_TIMED_OUT', 'Too many other reads are waiting for this leader.'));
      });
      line.waiting.add(admit);
    });
  }

  #pass(leader: Leader, done: Line, doneKey: PartitionKey, weight: number): void {
    occupy(leader, done, -weight);
    dropIfEmpty(leader, done, doneKey);
    // A line that is served moves to the end, where this loop meets it again.
    for (const [key, line] of leader.lines) {
      if (leader.running >= MAX_READS_PER_LEADER) return;
      const [admit] = line.waiting;
      if (!admit || line.running >= MAX_READS_PER_PARTITION) continue;
      leader.lines.delete(key);
      leader.lines.set(key, line);
      admit();
    }
  }
}

function occupy(leader: Leader, line: Line, weight: number): void {
  leader.running += weight;
  line.running += weight;
}

function dropIfEmpty(leader: Leader, line: Line, key: PartitionKey): void {
  if (line.running === 0 && line.waiting.size === 0) leader.lines.delete(key);
}
