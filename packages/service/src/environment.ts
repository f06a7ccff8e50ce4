import type { MetadataStore } from '@highwater/metadata';
import type { Clock } from '@highwater/protocol';
import type { Metrics } from './metrics/metric.ts';
import type { Transport } from './transport/contract.ts';

export interface Random {
  /** 128 bits as 22 URL-safe characters, the form of Kafka's ids. */
  id(): string;
  /** From 0 to 2^53 - 1. */
  integer(): number;
}

type LogMethod = (fields: object, message: string) => void;

export interface Logger {
  readonly debug: LogMethod;
  readonly info: LogMethod;
  readonly warn: LogMethod;
  readonly error: LogMethod;
}

export interface WatchedStore extends MetadataStore {
  /** Why the last read failed, or the last write was refused. A simulation's store does not say. */
  readonly fault?: string | undefined;
}

/** All that a service's core knows of the world, so that a simulation can stand in for it. */
export interface Environment {
  readonly clock: Clock;
  readonly random: Random;
  readonly transport: Transport;
  readonly store: WatchedStore;
  readonly logger: Logger;
  /** A simulation has none. */
  readonly metrics?: Metrics;
  /** Ends the process, waiting only for a write to the embedded store. It is for a fault after which it is not safe to go on. */
  readonly fail: (error: unknown) => void;
}

/** A service as the command line runs it. */
export interface RunningService {
  /** Hands its work over, and releases all that it holds. */
  stop(): Promise<void>;
}
