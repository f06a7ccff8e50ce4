import { MAX_TRANSACTION_PARTITIONS, type NumberedTransaction, type PartitionKey } from '@highwater/rpc';
import { MAX_PRODUCER_EPOCH } from '../forwarding/write/deliver.ts';
import type { Part } from './part.ts';
import { type Fate, type Rider, Transaction, type TransactionContext } from './transaction.ts';

/** So few that requests gather while they run, and enough that one's records are stored while another ends. */
const SHARED_AT_ONCE = 2;
/** After this long a transaction no longer keeps others from starting, as one of its partitions may be in trouble. */
const SLOW_MS = 250;
const MAX_RUNNING = 256;
const MAX_SHARED_BYTES = 4 * 1024 * 1024;
/** A key or a cursor counts as at least this, as the coordinator stores something for each. */
const MIN_PART_BYTES = 1024;

interface Waiting extends Rider {
  readonly attempt: number;
}

/** Runs requests in the transactions of a pool of producers. Those that arrive together share one. */
export class TransactionPool {
  readonly #context: TransactionContext;
  /** Each with the number of its next transaction. */
  readonly #idle: NumberedTransaction[] = [];
  #waiting: Waiting[] = [];
  /** Those that have been aborted once run alone, so that one request cannot spoil others again and again. */
  readonly #retrying: Waiting[] = [];
  #running = 0;
  #sharing = 0;
  #isDue = false;

  constructor(context: TransactionContext) {
    this.#context = context;
  }

  run(part: Part, attempt: number): Promise<Fate> {
    return new Promise((settle) => {
      (attempt === 0 ? this.#waiting : this.#retrying).push({ part, attempt, settle });
      this.#startSoon();
    });
  }

  #startSoon(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    this.#context.clock.defer(() => {
      this.#isDue = false;
      while (this.#running < MAX_RUNNING) {
        if (this.#waiting.length > 0 && this.#sharing < SHARED_AT_ONCE) this.#startShared();
        else if (this.#retrying.length > 0) void this.#start(this.#retrying.splice(0, 1));
        else break;
      }
    });
  }

  #startShared(): void {
    let isCounted = true;
    const stepAside = (): void => {
      if (isCounted) this.#sharing--;
      isCounted = false;
      timer.cancel();
      this.#startSoon();
    };
    const timer = this.#context.clock.after(SLOW_MS, stepAside);
    this.#sharing++;
    void this.#start(this.#takeRiders()).then(stepAside);
  }

  /** Two uses of one key, or of one member's cursors, must be judged one after the other. */
  #takeRiders(): Waiting[] {
    const riders: Waiting[] = [];
    const claimed = new Set<string>();
    const keys = new Set<PartitionKey>();
    let sizeBytes = 0;
    this.#waiting = this.#waiting.filter((rider) => {
      const { part } = rider;
      const { key, commit } = part.conditions;
      const claims = [key?.digest, commit && JSON.stringify([commit.group, commit.member])].filter(
        (claim) => claim !== undefined,
      );
      const partBytes = Math.max(MIN_PART_BYTES, part.sizeBytes);
      const fits =
        sizeBytes + partBytes <= MAX_SHARED_BYTES &&
        keys.size + part.keys.length <= MAX_TRANSACTION_PARTITIONS;
      if (riders.length > 0 && (!fits || claims.some((claim) => claimed.has(claim)))) return true;
      riders.push(rider);
      for (const claim of claims) claimed.add(claim);
      for (const key of part.keys) keys.add(key);
      sizeBytes += partBytes;
      return false;
    });
    return riders;
  }

  async #start(waiting: readonly Waiting[]): Promise<void> {
    const { clock, config, random, fail } = this.#context;
    const isLate = ({ part }: Waiting): boolean =>
      clock.monotonicMs() - part.startMs >= config['request.timeout.ms'];
    for (const rider of waiting.filter(isLate)) rider.settle('again');
    const riders = waiting.filter((rider) => !isLate(rider));
    if (!riders[0]) return;

    const id = this.#idle.pop() ?? { producerId: random.integer(), number: 1 };
    const firstMs = config['http.transaction.timeout.ms'];
    const timeoutMs = Math.min(
      firstMs * 2 ** riders[0].attempt,
      Math.max(firstMs, config['request.timeout.ms']),
    );
    this.#running++;
    const number = await new Transaction(this.#context, id, timeoutMs, riders).run().catch(fail);
    this.#running--;
    if (typeof number === 'number' && number <= MAX_PRODUCER_EPOCH) this.#idle.push({ ...id, number });
    this.#startSoon();
  }
}
