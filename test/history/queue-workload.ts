import {
  DEAD_LETTER_HEADERS,
  type QueueChange,
  type QueueSummary,
  type SettleBody,
  type SettleReply,
} from '@highwater/protocol';
import type { SeededRandom } from '../simulation/world/random.ts';
import { checkQueue } from './check-queue.ts';
import { type DeadLetter, type Job, QueueHistory, type Received } from './queue-history.ts';

export const JOBS_TOPIC = 'jobs';
export const JOB_PARTITIONS = [0, 1];
/** Both queues write to it, so neither can take the other's dead letters for its own. */
export const DEAD_JOBS_TOPIC = 'dead-jobs';

const QUEUES = [
  {
    name: 'any-order',
    maxAttempts: 3,
    backoff: { initialMs: 100, multiplier: 2, maxMs: 1000 },
    orderByKey: false,
  },
  {
    name: 'key-order',
    maxAttempts: 2,
    backoff: { initialMs: 150, multiplier: 2, maxMs: 1000 },
    orderByKey: true,
  },
];
export const QUEUE_NAMES = QUEUES.map(({ name }) => name);
const KEYS = [null, ...'abcdef'];
const LOCKS_MS = [300, 600, 1200, 3000];
const MAX_DELAY_MS = 1500;
/** A long wait would hide when a lock began. */
const WAIT_MS = 150;
const MAX_OLD_RECEIPTS = 20;

/** A cluster's queues, through any of its brokers. An abort drops the request's connection. */
export interface QueueFront {
  random: SeededRandom;
  /** The brokers' wall clock. */
  nowMs(): number;
  sleep(durationMs: number): Promise<void>;
  /** Throws, unless a fault can cause the error. */
  excuse(error: Error): undefined;
  /** Resolves to each job's outcome. */
  write(jobs: Job[]): Promise<Job['outcome'][]>;
  alter(queue: string, change: QueueChange): Promise<unknown>;
  describe(queue: string): Promise<QueueSummary>;
  receive(
    queue: string,
    request: { topics: string[]; maxRecords: number; waitMs: number; lockMs: number },
    signal: AbortSignal,
  ): Promise<{ records: Received[]; lockMs: number }>;
  settle(queue: string, body: SettleBody, signal: AbortSignal): Promise<SettleReply>;
  redrive(queue: string): Promise<number>;
  readDeadLetters(): Promise<{ value: string; headers: Record<string, string> }[]>;
}

/** The steps of a job writer, of workers and of an operator, on one ordered and one unordered queue. */
export class QueueWorkload {
  readonly jobs: Job[] = [];
  readonly histories: QueueHistory[];
  /** From then on, workers accept every job at once. */
  isCalm = false;
  readonly #front: QueueFront;
  /** Of both queues, so that each is also sent the other's. */
  readonly #oldReceipts: string[] = [];

  constructor(front: QueueFront) {
    this.#front = front;
    this.histories = QUEUES.map((settings) => new QueueHistory(settings, front.nowMs));
  }

  async createQueues() {
    for (const { name, ...settings } of QUEUES)
      await this.#front.alter(name, { ...settings, deadLetterTopic: DEAD_JOBS_TOPIC, topics: [JOBS_TOPIC] });
  }

  /** Nothing is sent twice. */
  async addJobs() {
    const { random, nowMs, write, excuse } = this.#front;
    const jobs: Job[] = Array.from({ length: 1 + random.below(4) }, (_, index) => ({
      value: `job${this.jobs.length + index}`,
      partition: random.pick(JOB_PARTITIONS),
      key: random.pick(KEYS),
      sentMs: nowMs(),
      ...(random.below(5) === 0 && { deliverAtMs: nowMs() + random.below(MAX_DELAY_MS) }),
    }));
    this.jobs.push(...jobs);
    const outcomes = await write(jobs).catch(excuse);
    for (const [index, job] of jobs.entries()) job.outcome = outcomes?.[index];
  }

  /** One receive, and what a worker does with its records. Now and then the worker dies, at any point of that. */
  async work(history: QueueHistory) {
    const { random, sleep, receive, excuse } = this.#front;
    const life = new AbortController();
    if (!this.isCalm && random.below(15) === 0)
      void sleep(random.fraction() ** 3 * 200).then(() => life.abort());
    const request = {
      topics: [JOBS_TOPIC],
      maxRecords: this.isCalm ? 100 : 1 + random.below(8),
      waitMs: WAIT_MS,
      lockMs: random.pick(LOCKS_MS),
    };
    const end = history.beginReceive();
    const reply = await receive(history.settings.name, request, life.signal).catch(excuse);
    if (!reply || life.signal.aborted) return;
    end(reply.records, reply.lockMs);
    for (let held = reply.records.map(({ receipt }) => receipt); held.length > 0; ) {
      if (!this.isCalm) await sleep(random.fraction() ** 4 * 500);
      const body = this.isCalm ? { accept: held } : this.#decide([...held, ...this.#badReceipts(held)]);
      if (!(await this.#settle(history, body, life.signal)) && random.below(3))
        await this.#settle(history, body, life.signal);
      held = (body.extend ?? []).map(({ receipt }) => receipt).filter((receipt) => held.includes(receipt));
    }
    this.#oldReceipts.push(...reply.records.slice(0, 2).map(({ receipt }) => receipt));
    this.#oldReceipts.splice(0, this.#oldReceipts.length - MAX_OLD_RECEIPTS);
  }

  redrive(history = this.#front.random.pick(this.histories)) {
    history.beginRedrive();
    return this.#front.redrive(history.settings.name).catch(this.#front.excuse);
  }

  /** Throws unless both queues have finished every job. */
  async checkDrained() {
    for (const name of QUEUE_NAMES) {
      const { waiting, delayed, locked, unavailable } = await this.#front.describe(name);
      if (waiting + delayed + locked !== 0 || unavailable?.length > 0)
        throw new Error(
          `The queue ${name} has ${JSON.stringify({ waiting, delayed, locked, unavailable })}.`,
        );
    }
  }

  /**
   * Checks the histories of the drained queues. It then sends every dead letter back, waits for `drain`, and checks
   * that each came back once and was accepted.
   */
  async check(drain: () => Promise<unknown>) {
    const before = await this.#checkNow();
    if (before.violations.length > 0) return before.violations;
    const redriven = [];
    for (const history of this.histories) redriven.push(await this.redrive(history));
    await drain();
    const { violations, dead } = await this.#checkNow();
    if (`${redriven}` !== `${before.dead}` || dead.some(Boolean))
      violations.push({
        kind: 'wrong count of dead',
        detail: `of ${before.dead} dead letters, ${redriven} were sent back and ${dead} are left`,
      });
    return violations;
  }

  async #checkNow() {
    const dead: number[] = [];
    for (const name of QUEUE_NAMES) dead.push((await this.#front.describe(name)).dead);
    const letters = (await this.#front.readDeadLetters()).map(parseDeadLetter);
    const violations = this.histories.flatMap((history, index) => {
      const deadLetters = letters.filter(({ queue }) => queue === history.settings.name);
      return checkQueue(this.jobs, history, { deadLetters, dead: dead[index] });
    });
    return { violations, dead };
  }

  /** A stale receipt, one of the other queue, or the stump of a good one. */
  #badReceipts(held: string[]) {
    const { random } = this.#front;
    if (random.below(4) > 0) return [];
    const receipt = random.below(4) ? random.pick(this.#oldReceipts) : held[0].slice(0, -4);
    return receipt && !held.includes(receipt) ? [receipt] : [];
  }

  /** A receipt that is in no list is abandoned, and its lock expires. */
  #decide(receipts: string[]) {
    const { random } = this.#front;
    const body: Required<SettleBody> = { accept: [], release: [], reject: [], extend: [] };
    for (const receipt of receipts) {
      const draw = random.below(100);
      const reason = `of ${receipt}`;
      if (draw < 50) body.accept.push(receipt);
      else if (draw < 62) body.release.push({ receipt, reason });
      else if (draw < 70)
        body.release.push({ receipt, reason, delayMs: random.below(2) * random.below(MAX_DELAY_MS) });
      else if (draw < 77) body.reject.push({ receipt, reason });
      else if (draw < 90)
        body.extend.push({ receipt, ...(random.below(3) > 0 && { lockMs: random.pick(LOCKS_MS) }) });
    }
    return body;
  }

  /** Resolves to whether it was answered. */
  async #settle(history: QueueHistory, body: SettleBody, signal: AbortSignal) {
    if (signal.aborted || Object.values(body).every(({ length }) => length === 0)) return true;
    const end = history.beginSettle(body);
    const reply = await this.#front.settle(history.settings.name, body, signal).catch(this.#front.excuse);
    if (reply) end(reply);
    return reply !== undefined;
  }
}

export function parseDeadLetter({ value, headers }: { value: string; headers: Record<string, string> }) {
  const field = (name: keyof typeof DEAD_LETTER_HEADERS) => headers[DEAD_LETTER_HEADERS[name]];
  return {
    value,
    queue: field('queue'),
    partition: Number(field('partition')),
    offset: Number(field('offset')),
    attempts: Number(field('attempts')),
    cause: field('cause') as DeadLetter['cause'],
    reason: field('reason'),
  };
}
