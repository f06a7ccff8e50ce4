import { Admin, HighwaterError } from '@highwater/client';
import {
  backoffMs,
  Connection,
  invalidConfig,
  isRetriable,
  outsideTraces,
  pause,
  retryFor,
} from '@highwater/client/internal';
import { checkNoOptions, show } from '../core/checks.ts';
import type { Aggregate } from '../core/stream.ts';
import { planOf, type Topology } from '../core/topology.ts';
import { StateDirectory } from '../state/directory.ts';
import { needsRejoin } from './member.ts';
import { newStats, type StreamsOptions, type StreamsStats, streamsSettings } from './settings.ts';
import { type RunnerContext, TaskRunner } from './task-runner.ts';
import { Topics } from './topics.ts';

/** One instance of an application, like `KafkaStreams`. Instances with one application id share its partitions. */
export class Streams {
  readonly #context: RunnerContext;
  readonly #stopped = new AbortController();
  #callbackFailure: { error: unknown } | undefined;
  #running: Promise<void> | undefined;
  /** The runner, once its topics are ready. */
  #prepared: TaskRunner | undefined;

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
    const openDirectory = (): StateDirectory => new StateDirectory(settings.stateDir, plan.applicationId);
    this.#context = {
      plan,
      settings,
      connection,
      admin,
      topics,
      signal,
      stats: newStats(plan),
      openDirectory,
    };
  }

  get stats(): StreamsStats {
    const { stats } = this.#context;
    return { ...stats, dropped: { ...stats.dropped } };
  }

  /**
   * Reads a key's total, or its open windows, from any running instance. The answer has every transaction that had
   * committed before the call, and nothing that has not committed.
   */
  async get<Value, Answer>(totals: Aggregate<Value, Answer>, key: string, ...extra: []): Promise<Answer> {
    const { plan, connection, signal } = this.#context;
    checkNoOptions('get', extra);
    const aggregation = totals?.aggregation;
    if (![...plan.subTopologies.values()].some(({ operators }) => operators.includes(aggregation)))
      throw invalidConfig("get needs what count, reduce or aggregate returned in this instance's topology.");
    if (typeof key !== 'string' || !key.isWellFormed())
      throw new HighwaterError('INVALID_REQUEST', `The key is ${show(key)}. Give a well-formed string.`);
    const notRunning = (): HighwaterError =>
      new HighwaterError('INVALID_REQUEST', 'get needs a running instance: after run(), and before it ends.');
    const answer = retryFor(connection.timeoutMs, async () => {
      if (!this.#running || signal.aborted) throw notRunning();
      if (!this.#prepared)
        throw new HighwaterError('BROKER_NOT_AVAILABLE', "The application's topics are not ready yet.");
      return this.#prepared.query(aggregation, key).catch((error) => {
        throw signal.aborted ? notRunning() : error;
      });
    });
    return answer as Promise<Answer>;
  }

  /**
   * Resolves after `stop`, and rejects at an error that waiting cannot mend. Either way, the instance leaves its group.
   */
  async run(...extra: []): Promise<void> {
    checkNoOptions('run', extra);
    if (this.#running)
      throw new HighwaterError('INVALID_REQUEST', 'An instance runs once. Make a new Streams.');
    this.#running = outsideTraces(() => this.#run());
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
      for (let failures = 0; !signal.aborted; ) {
        try {
          if (this.#prepared) await runner.step();
          else await topics.prepare();
          this.#prepared = runner;
          failures = 0;
        } catch (error) {
          if (signal.aborted && error === signal.reason) return;
          if (!isRetriable(error) && !needsRejoin(error)) throw error;
          if (failures > 0) settings.consumer.warn(error as HighwaterError);
          await pause(backoffMs(failures++), signal);
        }
      }
    } finally {
      this.#stopped.abort();
      await runner?.close();
      await Promise.all([connection.close(), admin.close()]);
    }
  }
}
