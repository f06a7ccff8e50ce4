import { Admin, HighwaterError } from '@highwater/client';
import { backoffMs, Connection, isRetriable, pause } from '@highwater/client/internal';
import { checkNoOptions } from '../core/checks.ts';
import { planOf, type Topology } from '../core/topology.ts';
import { needsRejoin } from './member.ts';
import { type StreamsOptions, type StreamsStats, streamsSettings } from './settings.ts';
import { type RunnerContext, TaskRunner } from './task-runner.ts';
import { Topics } from './topics.ts';

/** One instance of an application, like `KafkaStreams`. Instances with one application id share its partitions. */
export class Streams {
  readonly #context: RunnerContext;
  readonly #stopped = new AbortController();
  readonly #stats: StreamsStats = { processed: 0, skipped: 0, late: 0, restored: 0 };
  #callbackFailure: { error: unknown } | undefined;
  #running: Promise<void> | undefined;

  constructor(topology: Topology, options: StreamsOptions) {
    const plan = planOf(topology);
    const settings = streamsSettings(options, (error) => {
      this.#callbackFailure ??= { error };
      this.#stopped.abort();
    });
    const connection = new Connection(settings.connection);
    const admin = new Admin(settings.connection);
    plan.seal();
    const topics = new Topics(plan, admin, connection, settings.consumer.warn);
    const { signal } = this.#stopped;
    this.#context = { plan, settings, connection, admin, topics, signal, stats: this.#stats };
  }

  get stats(): StreamsStats {
    return { ...this.#stats };
  }

  /**
   * Resolves after `stop`, and rejects at an error that waiting cannot mend. Either way, the instance leaves its group.
   */
  async run(...extra: []): Promise<void> {
    checkNoOptions('run', extra);
    if (this.#running)
      throw new HighwaterError('INVALID_REQUEST', 'An instance runs once. Make a new Streams.');
    this.#running = this.#run();
    await this.#running;
    if (this.#callbackFailure) throw this.#callbackFailure.error;
  }

  /** Resolves once the instance has ended. It never rejects, because `run` reports any failure. */
  async stop(): Promise<void> {
    this.#stopped.abort();
    await this.#running?.catch(() => {});
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  async #run(): Promise<void> {
    const { settings, connection, admin, topics, signal } = this.#context;
    let runner: TaskRunner | undefined;
    try {
      runner = new TaskRunner(this.#context);
      let isPrepared = false;
      for (let failures = 0; !signal.aborted; ) {
        try {
          if (isPrepared) await runner.step();
          else await topics.prepare();
          isPrepared = true;
          failures = 0;
        } catch (error) {
          if (signal.aborted && error === signal.reason) return;
          if (!isRetriable(error) && !needsRejoin(error)) throw error;
          if (failures > 0) settings.consumer.warn(error as HighwaterError);
          await pause(backoffMs(failures++), signal);
        }
      }
    } finally {
      await runner?.close();
      await Promise.all([connection.close(), admin.close()]);
    }
  }
}
