import { Worker } from 'node:worker_threads';
import { HighwaterError, messageOf } from '@highwater/protocol/portable';
import { JobQueue, type Pending } from './job-queue.ts';
import { type Converted, type Job, type JobRunner, sizeOf } from './jobs.ts';
import { PROGRESS, type Reply, RequestWriter, readReply } from './messages.ts';

/** A job may take this long, and a further second for each `BYTES_PER_EXTRA_SECOND` of its values. */
const JOB_TIMEOUT_MS = 2000;
const BYTES_PER_EXTRA_SECOND = 1024 * 1024;
/** Where a job can move to another thread, it does so after this time. */
const MOVE_AFTER_MS = 500;
const WATCH_INTERVAL_MS = 100;
const IDLE_TIMEOUT_MS = 10 * 60_000;
/** The largest value fits several times once parsed. V8 would end the whole process if one parse passed the limit. */
const RESOURCE_LIMITS = { maxOldGenerationSizeMb: 1024, maxYoungGenerationSizeMb: 12 };

interface Running {
  readonly worker: Worker;
  readonly progress: Int32Array;
  readonly requests: RequestWriter;
}

/** How long one step of a request has been seen running. */
interface Watch {
  readonly sent: readonly Pending[];
  readonly step: string;
  cpuMs: number;
  spentMs: number;
}

export interface ThreadHooks {
  /** `isParsing` says that the time went on the job's schemas, and not on its values. */
  onSlowJob(job: Job, isParsing: boolean): void;
  /** Returns the runner that the job belongs to, if that is another. It must do so for a job that has been slow. */
  reroute?(job: Job): JobRunner | undefined;
}

/**
 * Runs jobs on one worker thread, which starts with the first job. A thread that spends too long on a job is ended, and
 * a new one does the other jobs. One request is in flight, and the jobs that arrive meanwhile share the next.
 */
export class SchemaThread implements JobRunner {
  readonly #program: URL;
  readonly #hooks: ThreadHooks;
  readonly #waiting = new JobQueue();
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
    return new Promise((resolve, reject) => {
      const sizeBytes = 'values' in job ? sizeOf(job.values) : 0;
      this.#waiting.add({ job, sizeBytes, queuedMs: performance.now(), resolve, reject });
      this.#sendSoon();
    });
  }

  async close(): Promise<void> {
    const stopping = new HighwaterError('BROKER_NOT_AVAILABLE', 'The broker is stopping.');
    for (const { reject } of [...this.#sent, ...this.#waiting.remove(() => true)]) reject(stopping);
    await this.#end();
  }

  /** Waits for the end of the tick, so that the writes that were read in it share a request. */
  #sendSoon(): void {
    if (this.#isSendDue || this.#sent.length > 0 || this.#waiting.isEmpty) return;
    this.#isSendDue = true;
    setImmediate(() => {
      this.#isSendDue = false;
      this.#send();
    });
  }

  #send(): void {
    this.#sent = this.#waiting.take(performance.now());
    if (this.#sent.length === 0) return;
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
    // The watch would keep these jobs' results alive, also those of the jobs that go on to another thread.
    this.#watch = undefined;
    this.#running?.requests.noteReply(reply);
    this.#waiting.putBack(sent.slice(reply.outcomes.length));
    for (const [index, result] of readReply(reply).entries()) {
      const pending = sent[index] as Pending;
      const outcome = reply.outcomes[index];
      if (typeof outcome === 'object' && 'isSlow' in outcome && outcome.isSlow)
        this.#noteSlow(pending.job, false);
      this.#waiting.noteFinished(pending.job);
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
    const { progress } = this.#running;
    const [index, value] = [Atomics.load(progress, PROGRESS.job), Atomics.load(progress, PROGRESS.value)];
    // Each schema that a job parses has its own time, and all of the job's values share theirs.
    const step = `${index} ${Math.min(0, value)}`;
    const { user, system } = process.cpuUsage();
    const cpuMs = (user + system) / 1000;
    if (this.#watch?.sent !== sent || this.#watch.step !== step)
      this.#watch = { sent, step, cpuMs, spentMs: 0 };
    this.#watch.spentMs += Math.min(WATCH_INTERVAL_MS, cpuMs - this.#watch.cpuMs);
    this.#watch.cpuMs = cpuMs;
    const pending = sent[index];
    if (!pending) return;
    const timeoutMs = this.#hooks.reroute ? MOVE_AFTER_MS : timeoutMsOf(pending, value < 0);
    if (this.#watch.spentMs >= timeoutMs)
      this.#cutShort(this.#running, pending, `takes more than ${Math.round(timeoutMs / 1000)} s`);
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
    const canMove = this.#hooks.reroute !== undefined;
    this.#waiting.putBack(this.#sent.filter((pending) => canMove || pending !== culprit));
    void this.#end();
    this.#noteSlow(job, index < 0);
    if (!canMove) fail(culprit, index, excess);
    this.#sendSoon();
  }

  #noteSlow(job: Job, isParsing: boolean): void {
    this.#hooks.onSlowJob(job, isParsing);
    const { reroute } = this.#hooks;
    for (const pending of this.#waiting.remove((waiting) => reroute?.(waiting.job) !== undefined))
      (reroute?.(pending.job) ?? this).run(pending.job).then(pending.resolve, pending.reject);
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

function timeoutMsOf({ job, sizeBytes }: Pending, isParsing: boolean): number {
  // A schema that was only just quick enough to be registered must not then fail its records.
  if (isParsing && 'values' in job) return 3 * JOB_TIMEOUT_MS;
  return JOB_TIMEOUT_MS + (1000 * sizeBytes) / BYTES_PER_EXTRA_SECOND;
}

/** `index` is that of the value at which the job was, and is negative if it had not reached its values. */
function fail({ job, resolve, reject }: Pending, index: number, excess: string): void {
  const work = job.kind === 'compare' ? 'compare' : 'parse';
  if (index < 0)
    reject(new HighwaterError('INVALID_SCHEMA', `The schema ${excess} to ${work}. Simplify it.`));
  else if (job.kind === 'decode')
    reject(new HighwaterError('REQUEST_TIMED_OUT', `A value ${excess} to turn into JSON.`));
  else resolve({ values: [], faults: [{ index, message: `value ${excess} to check` }] } satisfies Converted);
}
