import type { Socket } from 'node:net';
import { type BrokerConfig, ConfigDetails } from '@highwater/config';
import { CpuThrottle, Notifier, rateLimitedWarning } from '@highwater/runtime';
import type { Environment } from '@highwater/service';
import type { AccessControl } from '../access/access-control.ts';
import { type KafkaBrokerApi, RefusedBatches } from '../core/kafka-api.ts';
import { SWEEP_MS, Sweeper } from '../memory/stalls.ts';
import type { ProtocolFront } from '../network/front.ts';
import { guardHandler } from './access/index.ts';
import { BufferPool } from './connection/buffer-pool.ts';
import { Connection, type ConnectionContext } from './connection/connection.ts';
import { createReplyMemory } from './connection/reply-memory.ts';
import * as HANDLERS from './handlers/index.ts';
import { ShareSessions } from './share-groups/share-sessions.ts';
import { TopicDirectory } from './topic-directory.ts';

const CLOSED_A_CONNECTION = 'closed a Kafka connection';
const LOG_INTERVAL_MS = 1000;

/** The Kafka front: it makes a `Connection` of each socket that it is handed, and holds what they share. */
export class KafkaFront implements ProtocolFront {
  readonly #shared: ConnectionContext;
  readonly #connections: Sweeper<Connection>;
  readonly #allClosed: Notifier;
  #open = false;

  constructor(
    broker: KafkaBrokerApi,
    access: AccessControl,
    config: BrokerConfig,
    { clock, random, logger }: Pick<Environment, 'clock' | 'random' | 'logger'>,
  ) {
    const handlers = new Map(
      Object.values(HANDLERS).map((handler) => [
        handler.api.key,
        access.isEnforced ? guardHandler(handler) : handler,
      ]),
    );
    this.#shared = {
      context: {
        broker,
        access,
        topics: new TopicDirectory(broker, config, clock),
        shareSessions: new ShareSessions(clock, logger),
        refusedBatches: new RefusedBatches(clock),
        cpuThrottle: CpuThrottle.of(clock),
        config,
        configDetails: new ConfigDetails(config),
        clock,
        random,
        logger,
        handlers,
      },
      requests: broker.requestMemory,
      replies: createReplyMemory(clock, config['queued.max.response.bytes']),
      buffers: new BufferPool(),
      warnOfRequests: rateLimitedWarning(logger, clock, CLOSED_A_CONNECTION, LOG_INTERVAL_MS),
      warnOfReplies: rateLimitedWarning(logger, clock, CLOSED_A_CONNECTION, LOG_INTERVAL_MS),
    };
    this.#connections = new Sweeper(clock);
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
      this.#connections.members.delete(connection);
      if (this.#connections.members.size > 0) return;
      this.#connections.stop();
      this.#shared.buffers.clear();
      this.#allClosed.notify();
    });
  }

  async close(): Promise<void> {
    this.#open = false;
    for (const connection of this.#connections.members) connection.close();
    while (this.#connections.members.size > 0) await this.#allClosed.wait(SWEEP_MS);
  }
}
