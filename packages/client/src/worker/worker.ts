import { HighwaterError, QUEUE_LIMITS, type ReceiveBody } from '@highwater/protocol/portable';
import { checkNumbers, misuse } from '../checks.ts';
import { Connection } from '../connection.ts';
import { ACCEPT_BATCHES, decodeReply } from '../consumer/batch-reply.ts';
import { isWorthWaitingOut } from '../consumer/source.ts';
import { wireFormatHint } from '../consumer/wire-format-hint.ts';
import { decodeHeader, decodeRecordAsync } from '../consumer/wire-record.ts';
import { DeserializationError, ValidationError } from '../errors.ts';
import { checkOptionNames } from '../option-names.ts';
import { backoffMs, hasCode, nextLoopTick, pause } from '../retry.ts';
import { isTracing, outsideTraces } from '../tracing/context.ts';
import { inProcessSpan } from '../tracing/spans.ts';
import { HeldJob, type WireJob } from './held-job.ts';
import { JobDeadline } from './job-deadline.ts';
import { Locks } from './locks.ts';
import { type WorkerSettings, workerSettings } from './settings.ts';
import { SettleRequests } from './settle-requests.ts';
import { Settler } from './settler.ts';
import type { WorkerOptions, WorkerTopics } from './types.ts';
import { ACCEPTED, type Verdict, verdictOn } from './verdicts.ts';

/** How long a broker may be silent after a receive's wait, and how long `close()` tries to settle. */
const PATIENCE_MS = 10_000;
/** The worker takes no more jobs while this many settlements, and two more for each slot, are not confirmed. */
const MAX_PENDING_SETTLEMENTS = 1_000;
const CUT_SHORT = 'The worker closed before the handler ended.';

interface Received {
  records: WireJob[];
  /** A reply of record batches has these two lists, and its records lack those fields. */
  receipts?: string[];
  attempts?: number[];
  lockMs: number;
  hasMore?: boolean;
  missingTopics?: string[];
}

/** Takes jobs from a queue, and runs a handler for each. It never holds more jobs than it has free slots. */
export class Worker<Value = unknown, Key = string, Topics extends WorkerTopics = string | readonly string[]> {
  readonly #settings: WorkerSettings;
  readonly #connection: Connection;
  readonly #requests: SettleRequests;
  readonly #locks: Locks;
  readonly #settler: Settler;
  /** No receive is sent after this aborts. */
  readonly #stopping = new AbortController();
  /** Ends the receive that is in flight. */
  readonly #receiving = new AbortController();
  readonly #timers: ReturnType<typeof setTimeout>[] = [];
  readonly #deadlines = new Set<JobDeadline>();
  /** Only the first receive may create the queue. A later one would make a deleted queue deliver everything again. */
  #mayCreate: boolean;
  #runningCount = 0;
  #isCutShort = false;
  #hasEnded = false;
  #fatal: { error: unknown } | undefined;
  #life: Promise<void> | undefined;
  /** Only the main loop waits, so there is at most one of these. */
  #onChange: (() => void) | undefined;

  constructor(options: WorkerOptions<Value, Key, Topics>) {
    this.#settings = workerSettings(options as unknown as WorkerOptions<unknown, unknown>);
    this.#mayCreate = this.#settings.create;
    this.#connection = new Connection(options);
    this.#requests = new SettleRequests(this.#connection, this.#settings.path);
    const onFatal = (error: unknown): void => this.#fail(error);
    this.#locks = new Locks(this.#requests, this.#settings, onFatal);
    this.#settler = new Settler(this.#requests, this.#settings, { onFatal, onProgress: () => this.#wake() });
  }

  /**
   * Works until `close()` has ended, and waits through outages. An error that no retry can mend, such as a wrong
   * password or a deleted queue, closes the worker, and the promise then rejects with it.
   */
  async run(): Promise<void> {
    if (this.#life) throw misuse('A worker runs once, and this one is running or closed. Make another.');
    this.#life = outsideTraces(() => this.#live());
    await this.#life;
    if (this.#fatal) throw this.#fatal.error;
  }

  /**
   * Stops receiving, waits for the handlers, and sends their settlements. After `timeoutMs` it aborts the signals of
   * the handlers that still run, releases their jobs, and no longer waits for them.
   */
  async close(options: { timeoutMs?: number } = {}): Promise<void> {
    checkOptionNames('close', options, { timeoutMs: true });
    const { timeoutMs } = options;
    if (timeoutMs !== undefined) checkNumbers(0, { timeoutMs });
    this.#stop();
    if (timeoutMs !== undefined) this.#after(timeoutMs, () => this.#cutShort());
    this.#life ??= this.#live();
    await this.#life;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #live(): Promise<void> {
    await this.#receiveUntilStopped();
    await this.#until(() => this.#runningCount === 0 || this.#isCutShort);
    const abandon = (): void => {
      this.#settler.stop();
      this.#requests.abortAll();
    };
    this.#after(PATIENCE_MS, abandon);
    await this.#until(() => this.#settler.pendingCount === 0);
    this.#hasEnded = true;
    abandon();
    this.#locks.stop();
    for (const timer of this.#timers) clearTimeout(timer);
    for (const deadline of this.#deadlines) deadline.cancel();
    await this.#connection.close();
  }

  get #room(): number {
    const { concurrency } = this.#settings;
    if (this.#settler.pendingCount >= MAX_PENDING_SETTLEMENTS + 2 * concurrency) return 0;
    return Math.min(concurrency - this.#runningCount, QUEUE_LIMITS.maxRecords);
  }

  async #receiveUntilStopped(): Promise<void> {
    const { signal } = this.#stopping;
    let failures = 0;
    for (;;) {
      await this.#until(() => this.#room > 0 || signal.aborted);
      // The jobs that end in this tick free their slots for the same receive.
      await nextLoopTick();
      if (signal.aborted) return;
      if (this.#room === 0) continue;
      try {
        if (await this.#receive(this.#room)) failures = 0;
        else await pause(backoffMs(failures++), signal);
      } catch (error) {
        if (this.#receiving.signal.aborted) return;
        if (!isWorthWaitingOut(error)) return this.#fail(error);
        if (failures > 0) this.#settings.warn(error as HighwaterError);
        await pause(backoffMs(failures++), signal);
      }
    }
  }

  /** Starts the jobs that come. Resolves to false if the broker gave none and did not wait, as while it stops. */
  async #receive(maxRecords: number): Promise<boolean> {
    const { path, topics, lockMs, maxWaitMs: waitMs, valueFormat, warn } = this.#settings;
    const body: ReceiveBody = {
      topics: [...topics],
      maxRecords,
      waitMs,
      lockMs,
      create: this.#mayCreate,
      valueFormat,
    };
    const sentMs = performance.now();
    const answer = await this.#connection.send<Buffer | Received>({
      method: 'POST',
      path: `${path}/receive`,
      body,
      headers: ACCEPT_BATCHES,
      field: 'records',
      timeoutMs: waitMs + Math.min(PATIENCE_MS, this.#connection.timeoutMs),
      signal: this.#receiving.signal,
    });
    const reply = decodeReply(answer);
    this.#mayCreate = false;
    this.#settler.mayLinger = reply.hasMore === true;
    const tookMs = performance.now() - sentMs;
    if (reply.missingTopics?.length) {
      const message = `The worker waits for topics that do not exist: ${reply.missingTopics.join(', ')}.`;
      warn(new HighwaterError('UNKNOWN_TOPIC_OR_PARTITION', message));
    }
    for (const [index, wire] of reply.records.entries()) {
      wire.receipt ??= reply.receipts?.[index] as string;
      wire.attempt ??= reply.attempts?.[index] as number;
      const held = new HeldJob(wire, reply.lockMs);
      if (this.#isCutShort) this.#release(held);
      else void this.#work(held, sentMs);
    }
    return reply.records.length > 0 || tookMs >= waitMs / 2;
  }

  /** Fills a slot with the job until its handler ends or its time is up. It never rejects. */
  async #work(held: HeldJob, sentMs: number): Promise<void> {
    const { jobTimeoutMs } = this.#settings;
    this.#runningCount++;
    if (performance.now() - sentMs <= held.lockMs / 2) this.#locks.add(held, sentMs);
    else {
      // The lock may be over, after a long wait for the reply or for a handler that blocked the event loop.
      do await this.#locks.confirm(held);
      while (!held.isLost && performance.now() >= held.expiresAtMs);
    }
    let verdict: Verdict = ACCEPTED;
    const deadline = jobTimeoutMs === undefined ? undefined : new JobDeadline(held, jobTimeoutMs);
    if (deadline) this.#deadlines.add(deadline);
    try {
      await (isTracing() ? this.#attemptInSpan(held, deadline) : this.#attempt(held, deadline));
    } catch (error) {
      verdict = verdictOn(error, held.isInvalid);
    }
    deadline?.cancel();
    if (deadline) this.#deadlines.delete(deadline);
    this.#locks.remove(held);
    if (!held.isLost) this.#settler.add(held, verdict);
    this.#runningCount--;
    this.#wake();
  }

  #attemptInSpan(held: HeldJob, deadline: JobDeadline | undefined): Promise<void> {
    const { topic, partition, offset, headers, attempt } = held.wire;
    const record = { topic, partition, offset, headers: headers.map(decodeHeader) };
    const options = { group: this.#settings.queue, attributes: { 'highwater.job.attempt': attempt } };
    return inProcessSpan(record, options, () => this.#attempt(held, deadline));
  }

  /** Decodes the job and runs its handler. Rejects with what made either fail. */
  async #attempt(held: HeldJob, deadline: JobDeadline | undefined): Promise<void> {
    const { keyDeserializer, valueDeserializers, handler, onFailure } = this.#settings;
    try {
      const valueDeserializer = valueDeserializers(held.wire.topic);
      const decoding = decodeRecordAsync(held.wire, keyDeserializer, valueDeserializer);
      const decoded = decoding instanceof Promise ? await (deadline?.race(decoding) ?? decoding) : decoding;
      if (decoded instanceof DeserializationError) {
        const { part, record, cause } = decoded;
        held.open({ ...record, key: null, value: null });
        held.isInvalid = cause instanceof ValidationError;
        const hint = part === 'value' ? wireFormatHint(record.value, valueDeserializer, cause) : '';
        throw new DeserializationError(part, record, cause, hint);
      }
      if (held.isLost) return;
      const handling = handler(held.open(decoded));
      await (deadline?.race(handling) ?? handling);
    } catch (error) {
      if (held.job && !held.isLost) onFailure(error, held.job);
      throw error;
    }
  }

  /**
   * Lets the receive in flight end by itself, and its jobs run. If it were aborted, a reply that is on its way would be
   * dropped, and those jobs would wait for their locks to expire and lose an attempt.
   */
  #stop(): void {
    if (this.#stopping.signal.aborted) return;
    this.#stopping.abort();
    this.#after(this.#settings.maxWaitMs + PATIENCE_MS, () => this.#receiving.abort());
    this.#wake();
  }

  #cutShort(): void {
    this.#isCutShort = true;
    this.#receiving.abort();
    for (const held of this.#locks.loseAll(CUT_SHORT)) this.#release(held);
    this.#wake();
  }

  #release(held: HeldJob): void {
    this.#settler.add(held, { outcome: 'released', reason: CUT_SHORT, delayMs: 0 });
  }

  #fail(error: unknown): void {
    this.#fatal ??= { error };
    this.#stop();
    if (hasCode(error, 'GROUP_ID_NOT_FOUND')) this.#locks.loseAll('Its queue was deleted.');
  }

  #after(delayMs: number, action: () => void): void {
    if (!this.#hasEnded) this.#timers.push(setTimeout(action, delayMs));
  }

  async #until(isMet: () => boolean): Promise<void> {
    while (!isMet()) {
      await new Promise<void>((resolve) => {
        this.#onChange = resolve;
      });
    }
  }

  #wake(): void {
    this.#onChange?.();
    this.#onChange = undefined;
  }
}
