import { MAX_TRANSACTION_PARTITIONS, type NumberedTransaction, type PartitionKey } from '@highwater/rpc';
import { MAX_PRODUCER_EPOCH, type WriteContext } from '../forwarding/write/deliver.ts';
import type { Part } from './part.ts';
import { type Participant, type PartOutcome, Transaction } from './transaction.ts';

/** Two shared transactions run at once, so that one can write while the other ends. More would make each one smaller. */
const SHARED_AT_ONCE = 2;
/** After this long a transaction no longer keeps others from starting, as one of its partitions may be in trouble. */
const SLOW_MS = 250;
const MAX_RUNNING = 256;
const MAX_SHARED_BYTES = 4 * 1024 * 1024;
/** A key or a cursor counts as at least this many bytes, since the coordinator stores something for each. */
const MIN_PART_BYTES = 1024;

interface Waiting extends Participant {
  readonly attempt: number;
}

/** Runs requests in the transactions of a pool of producers. Requests that arrive together share a transaction. */
export class TransactionPool {
  readonly #context: WriteContext;
  /** The producers that are not in use, each with the number of its next transaction. */
  readonly #idle: NumberedTransaction[] = [];
  #waiting: Waiting[] = [];
  /** A request that was aborted once is retried alone, so that it cannot abort the others again and again. */
  readonly #retrying: Waiting[] = [];
  #running = 0;
  #sharing = 0;
  #isDue = false;

  constructor(context: WriteContext) {
    this.#context = context;
  }

  run(part: Part, attempt: number): Promise<PartOutcome> {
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
    void this.#start(this.#takeParticipants()).then(stepAside);
  }

  /** Picks the requests for the next transaction. Two with the same key or the same member never share one, as the second depends on the first. */
  #takeParticipants(): Waiting[] {
    const participants: Waiting[] = [];
    const inUse = new Set<string>();
    const keys = new Set<PartitionKey>();
    let sizeBytes = 0;
    this.#waiting = this.#waiting.filter((participant) => {
      const { part } = participant;
      const { key, commit } = part.conditions;
      const uses = [key?.digest, commit && JSON.stringify([commit.group, commit.member])].filter(
        (use) => use !== undefined,
      );
      const partBytes = Math.max(MIN_PART_BYTES, part.sizeBytes);
      const fits =
        sizeBytes + partBytes <= MAX_SHARED_BYTES &&
        keys.size + part.keys.length <= MAX_TRANSACTION_PARTITIONS;
      if (participants.length > 0 && (!fits || uses.some((use) => inUse.has(use)))) return true;
      participants.push(participant);
      for (const use of uses) inUse.add(use);
      for (const key of part.keys) keys.add(key);
      sizeBytes += partBytes;
      return false;
    });
    return participants;
  }

  async #start(waiting: readonly Waiting[]): Promise<void> {
    const { clock, config, random, fail } = this.#context;
    const isLate = ({ part }: Waiting): boolean =>
      clock.monotonicMs() - part.startMs >= config['request.timeout.ms'];
    for (const participant of waiting.filter(isLate)) participant.settle('again');
    const participants = waiting.filter((participant) => !isLate(participant));
    if (!participants[0]) return;

    const id = this.#idle.pop() ?? { producerId: random.integer(), number: 1 };
    const firstMs = config['http.transaction.timeout.ms'];
    const timeoutMs = Math.min(
      firstMs * 2 ** participants[0].attempt,
      Math.max(firstMs, config['request.timeout.ms']),
    );
    this.#running++;
    const number = await new Transaction(this.#context, id, timeoutMs, participants).run().catch(fail);
    this.#running--;
    if (typeof number === 'number' && number <= MAX_PRODUCER_EPOCH) this.#idle.push({ ...id, number });
    this.#startSoon();
  }
}
