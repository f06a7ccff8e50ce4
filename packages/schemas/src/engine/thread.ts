import { Worker } from 'node:worker_threads';
import { HighwaterError, messageOf } from '@highwater/protocol/portable';
import { type Converted, type Job, type JobRunner, sizeOf } from './jobs.ts';
import { PROGRESS, type Reply, RequestWriter, readReply } from './messages.ts';

/** A job may take this long, and a further second for each `BYTES_PER_EXTRA_SECOND` of its values. */
const JOB_TIMEOUT_MS = 2000;
const BYTES_PER_EXTRA_SECOND = 1024 * 1024;
/** A job that takes this part of its time is slow. */
const SLOW_FRACTION = 1 / 8;
const WATCH_INTERVAL_MS = 100;
const IDLE_TIMEOUT_MS = 10 * 60_000;
const MAX_WAITING_JOBS = 10_000;
const MAX_WAIT_MS = 20_000;
const MAX_REQUEST_BYTES = 512 * 1024;
/** The largest value fits several times once parsed. V8 would end the whole process if one parse passed the limit. */
const RESOURCE_LIMITS = { maxOldGenerationSizeMb: 1024, maxYoungGenerationSizeMb: 12 };

interface Pending {
  readonly job: Job;
  readonly sizeBytes: number;
  readonly queuedMs: number;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

interface Running {
  readonly worker: Worker;
  readonly progress: Int32Array;
  readonly requests: RequestWriter;
}

/** How long the job at `index` of a request has been seen running. */
interface Watch {
  readonly sent: readonly Pending[];
  readonly index: number;
  cpuMs: number;
  spentMs: number;
}

export interface ThreadHooks {
  onSlowJob(job: Job): void;
  /** Returns the runner that a waiting job has to move to, if any, now that some schema has proved slow. */
  reroute(job: Job): JobRunner | undefined;
}

/**
 * Runs jobs on one worker thread, which starts with the first job. A thread that spends too long on a job is ended, and
 * a new one does the other jobs. One request is in flight, and the jobs that arrive meanwhile share the next.
 */
export class SchemaThread implements JobRunner {
  readonly #program: URL;
  readonly #hooks: ThreadHooks;
  #waiting: Pending[] = [];
  #sent: readonly Pending[] = [];
  #running: Running | undefined;
  #watch: Watch | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isWatching = false;
  #isSendDue = false;

  constructor(program: URL, hooks: ThreadHooks) {
    this.#program = program;
    this.#hooks = hooks;
  }

  run(job: Job): Promise<unknown> {
    if (this.#waiting.length >= MAX_WAITING_JOBS) return Promise.reject(busy());
    return new Promise((resolve, reject) => {
      const sizeBytes = 'values' in job ? sizeOf(job.values) : 0;
      this.#waiting.push({ job, sizeBytes, queuedMs: performance.now(), resolve, reject });
      this.#sendSoon();
    });
  }

  async close(): Promise<void> {
    const stopping = new HighwaterError('BROKER_NOT_AVAILABLE', 'The broker is stopping.');
    for (const { reject } of [...this.#sent, ...this.#waiting.splice(0)]) reject(stopping);
    await this.#end();
  }

  /** Waits for the end of the tick, so that the writes that were read in it share a request. */
  #sendSoon(): void {
    if (this.#isSendDue || this.#sent.length > 0 || this.#waiting.length === 0) return;
    this.#isSendDue = true;
    setImmediate(() => {
      this.#isSendDue = false;
      this.#send();
    });
  }

  #send(): void {
    const oldestMs = performance.now() - MAX_WAIT_MS;
    while ((this.#waiting[0]?.queuedMs ?? oldestMs) < oldestMs) this.#waiting.shift()?.reject(busy());
    let count = 0;
    for (let sizeBytes = 0; count < this.#waiting.length && sizeBytes < MAX_REQUEST_BYTES; count++) {
      const pending = this.#waiting[count] as Pending;
      sizeBytes += 'values' in pending.job ? pending.sizeBytes : MAX_REQUEST_BYTES;
    }
    if (count === 0) return;
    this.#sent = this.#waiting.splice(0, count);
    this.#running ??= this.#start();
    const request = this.#running.requests.write(this.#sent.map(({ job }) => job));
    this.#running.worker.postMessage(request, [request.values]);
    if (!this.#isWatching) this.#checkAfter(WATCH_INTERVAL_MS);
  }

  #start(): Running {
    const progress = new Int32Array(new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT)).fill(-1);
    const worker = new Worker(this.#program, { workerData: progress, resourceLimits: RESOURCE_LIMITS });
    const running = { worker, progress, requests: new RequestWriter() };
    worker.on('message', (reply: Reply) => this.#running === running && this.#onReply(reply));
    worker.on('error', (error) => this.#running === running && this.#onCrash(running, error));
    return running;
  }

  #onReply(reply: Reply): void {
    const sent = this.#sent;
    this.#sent = [];
    this.#waiting.unshift(...sent.slice(reply.outcomes.length));
    for (const [index, result] of readReply(reply).entries()) {
      const pending = sent[index] as Pending;
      const outcome = reply.outcomes[index];
      const durationMs = typeof outcome === 'object' && 'durationMs' in outcome ? outcome.durationMs : 0;
      if (durationMs > timeoutMsOf(pending) * SLOW_FRACTION) this.#noteSlow(pending.job);
      if (result instanceof HighwaterError) pending.reject(result);
      else pending.resolve(result);
    }
    this.#sendSoon();
  }

  #checkAfter(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#isWatching = delayMs === WATCH_INTERVAL_MS;
    this.#timer = setTimeout(() => this.#check(), delayMs).unref();
  }

  /** Only time in which the process had a processor counts, so that an overloaded machine gets no good job refused. */
  #check(): void {
    const sent = this.#sent;
    if (!this.#running) return;
    if (sent.length === 0) {
      if (this.#isWatching) this.#checkAfter(IDLE_TIMEOUT_MS);
      else void this.#end();
      return;
    }
    this.#checkAfter(WATCH_INTERVAL_MS);
    const index = Atomics.load(this.#running.progress, PROGRESS.job);
    const { user, system } = process.cpuUsage();
    const cpuMs = (user + system) / 1000;
    if (this.#watch?.sent !== sent || this.#watch.index !== index)
      this.#watch = { sent, index, cpuMs, spentMs: 0 };
    this.#watch.spentMs += Math.min(WATCH_INTERVAL_MS, cpuMs - this.#watch.cpuMs);
    this.#watch.cpuMs = cpuMs;
    const pending = sent[index];
    if (pending && this.#watch.spentMs >= timeoutMsOf(pending))
      this.#cutShort(this.#running, pending, `takes more than ${Math.round(timeoutMsOf(pending) / 1000)} s`);
  }

  #onCrash(running: Running, error: Error & { code?: string }): void {
    const pending = this.#sent[Atomics.load(running.progress, PROGRESS.job)];
    if (pending && error.code === 'ERR_WORKER_OUT_OF_MEMORY') {
      this.#cutShort(running, pending, 'takes too much memory');
      return;
    }
    // This is no job's fault, as when the thread cannot load its program.
    const failure = new HighwaterError('BROKER_NOT_AVAILABLE', `A schema thread failed: ${messageOf(error)}`);
    for (const { reject } of this.#sent) reject(failure);
    void this.#end();
    this.#sendSoon();
  }

  #cutShort({ progress }: Running, culprit: Pending, excess: string): void {
    const { job } = culprit;
    const index = Atomics.load(progress, PROGRESS.value);
    this.#waiting.unshift(...this.#sent.filter((pending) => pending !== culprit));
    void this.#end();
    this.#noteSlow(job);
    const failure = `The schema ${excess} to ${job.kind === 'compare' ? 'compare' : 'parse'}. Simplify it.`;
    if (index < 0) culprit.reject(new HighwaterError('INVALID_SCHEMA', failure));
    else if (job.kind === 'decode')
      culprit.reject(new HighwaterError('REQUEST_TIMED_OUT', `A value ${excess} to turn into JSON.`));
    else
      culprit.resolve({
        values: [],
        faults: [{ index, message: `value ${excess} to check` }],
      } satisfies Converted);
    this.#sendSoon();
  }

  #noteSlow(job: Job): void {
    this.#hooks.onSlowJob(job);
    this.#waiting = this.#waiting.filter((pending) => {
      const other = this.#hooks.reroute(pending.job);
      other?.run(pending.job).then(pending.resolve, pending.reject);
      return !other;
    });
  }

  async #end(): Promise<void> {
    const running = this.#running;
    clearTimeout(this.#timer);
    this.#isWatching = false;
    this.#running = undefined;
    this.#watch = undefined;
    this.#sent = [];
    await running?.worker.terminate();
  }
}

function timeoutMsOf({ sizeBytes }: Pending): number {
  return JOB_TIMEOUT_MS + (1000 * sizeBytes) / BYTES_PER_EXTRA_SECOND;
}

function busy(): HighwaterError {
  return new HighwaterError('THROTTLING_QUOTA_EXCEEDED', 'The broker is busy with other schemas. Try again.');
}
