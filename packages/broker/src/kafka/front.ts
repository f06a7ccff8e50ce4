import type { Socket } from 'node:net';
import { type BrokerConfig, ConfigDetails } from '@highwater/config';
import { CpuThrottle, Notifier, type Timer } from '@highwater/runtime';
import type { Environment } from '@highwater/service';
import type { Broker } from '../core/broker.ts';
import { RefusedBatches } from '../core/partition/direct/refused-batches.ts';
import { TopicDirectory } from '../core/partition/direct/topic-directory.ts';
import { guardHandler } from './access/index.ts';
import { RequestBudget } from './connection/budget.ts';
import { BufferPool } from './connection/buffer-pool.ts';
import { Connection, type Shared } from './connection/connection.ts';
import { SWEEP_MS } from './connection/limits.ts';
import { ReplyBudget } from './connection/reply-budget.ts';
import type { Handler } from './handler.ts';
import { HANDLERS } from './handlers/index.ts';

/** Clients reconnect at once, so a fault of theirs would flood the log. */
const REFUSAL_LOG_INTERVAL_MS = 1000;

/** The Kafka protocol with no port of its own: it is handed connections. */
export class KafkaFront {
  readonly #shared: Shared;
  readonly #connections = new Set<Connection>();
  readonly #allClosed: Notifier;
  #open = false;
  #sweeper: Timer | undefined;
  #nextRefusalLogMs = 0;

  constructor(
    broker: Broker,
    config: BrokerConfig,
    { clock, random, logger }: Pick<Environment, 'clock' | 'random' | 'logger'>,
    served: readonly Handler[] = HANDLERS,
  ) {
    const handlers = new Map(
      served.map((handler) => [handler.api.key, broker.access.isEnforced ? guardHandler(handler) : handler]),
    );
    const topics = new TopicDirectory(broker, config, clock);
    const configDetails = new ConfigDetails(config);
    this.#shared = {
      context: {
        broker,
        topics,
        refusedBatches: new RefusedBatches(clock),
        cpuThrottle: CpuThrottle.of(clock),
        config,
        configDetails,
        clock,
        random,
        logger,
        handlers,
      },
      requests: new RequestBudget(config['queued.max.request.bytes']),
      replies: new ReplyBudget(config['queued.max.response.bytes'], clock),
      buffers: new BufferPool(),
      onRefusal: (clientHost, cause) => this.#logRefusal(clientHost, cause),
    };
    this.#allClosed = new Notifier(clock);
  }

  /** Call once the broker has joined. Until then its metadata may be from long ago, so clients are turned away. */
  open(): void {
    this.#open = true;
  }

  accept(socket: Socket, listenerName: string): void {
    if (!this.#open) {
      socket.destroy();
      return;
    }
    const connection = new Connection(socket, listenerName, this.#shared);
    this.#connections.add(connection);
    socket.once('close', () => {
      this.#connections.delete(connection);
      if (this.#connections.size > 0) return;
      this.#sweeper?.cancel();
      this.#sweeper = undefined;
      this.#shared.buffers.clear();
      this.#allClosed.notify();
    });
    this.#sweepLater();
  }

  /** Resolves once every request in progress has been answered and every connection is closed. */
  async close(): Promise<void> {
    this.#open = false;
    for (const connection of this.#connections) connection.close();
    while (this.#connections.size > 0) await this.#allClosed.wait(SWEEP_MS);
  }

  #sweepLater(): void {
    this.#sweeper ??= this.#shared.context.clock.after(SWEEP_MS, () => {
      this.#sweeper = undefined;
      this.#sweepLater();
      for (const connection of this.#connections) connection.sweep();
    });
  }

  #logRefusal(clientHost: string, cause: string): void {
    const { clock, logger } = this.#shared.context;
    if (clock.monotonicMs() < this.#nextRefusalLogMs) return;
    this.#nextRefusalLogMs = clock.monotonicMs() + REFUSAL_LOG_INTERVAL_MS;
    logger.warn({ client: clientHost, cause }, 'closed a Kafka connection');
  }
}
