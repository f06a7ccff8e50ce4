import { Admin, HighwaterError } from '@highwater/client';
import { backoffMs, Connection, isRetriable, pause } from '@highwater/client/internal';
import { checkNoOptions } from '../core/checks.ts';
import type { Plan } from '../core/plan.ts';
import { planOf, type Topology } from '../core/topology.ts';
import { callsForRejoin } from './member.ts';
import { type Settings, type StreamsOptions, type StreamsStats, streamsSettings } from './settings.ts';
import { Topics } from './topics.ts';
import { Worker } from './worker.ts';

/** One instance of an application. Instances with the same application id share its partitions. */
export class Streams {
  readonly #plan: Plan;
  readonly #settings: Settings;
  readonly #connection: Connection;
  readonly #admin: Admin;
  readonly #stopped = new AbortController();
  readonly #stats: StreamsStats = { processed: 0, skipped: 0, late: 0, restored: 0 };
  #callbackFailure: { error: unknown } | undefined;
  #running: Promise<void> | undefined;

  constructor(topology: Topology, options: StreamsOptions) {
    this.#plan = planOf(topology);
    this.#settings = streamsSettings(options, (error) => {
      this.#callbackFailure ??= { error };
      this.#stopped.abort();
    });
    this.#connection = new Connection(this.#settings.connection);
    this.#admin = new Admin(this.#settings.connection);
    this.#plan.seal();
  }

  get stats(): StreamsStats {
    return { ...this.#stats };
  }

  /** Resolves after `stop`, and rejects at an error that waiting cannot mend. Either way, it has left the group. */
  async run(...extra: []): Promise<void> {
    checkNoOptions('run', extra);
    if (this.#running)
      throw new HighwaterError('INVALID_REQUEST', 'An instance runs once. Make a new Streams.');
    this.#running = this.#run();
    await this.#running;
    if (this.#callbackFailure) throw this.#callbackFailure.error;
  }

  /** Resolves once the instance has ended. A failure is for `run` to report. */
  async stop(): Promise<void> {
    this.#stopped.abort();
    await this.#running?.catch(() => {});
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  async #run(): Promise<void> {
    const [plan, settings, connection, admin] = [this.#plan, this.#settings, this.#connection, this.#admin];
    const { signal } = this.#stopped;
    const topics = new Topics(plan, admin, connection, settings.consumer.warn);
    let worker: Worker | undefined;
    try {
      worker = new Worker({ plan, settings, connection, admin, topics, signal, stats: this.#stats });
      let isPrepared = false;
      for (let failures = 0; !signal.aborted; ) {
        try {
          if (isPrepared) await worker.step();
          else await topics.prepare();
          isPrepared = true;
          failures = 0;
        } catch (error) {
          if (signal.aborted && error === signal.reason) return;
          if (!isRetriable(error) && !callsForRejoin(error)) throw error;
          if (failures > 0) settings.consumer.warn(error as HighwaterError);
          await pause(backoffMs(failures++), signal);
        }
      }
    } finally {
      await worker?.close();
      await Promise.all([connection.close(), admin.close()]);
    }
  }
}
