import type { MetadataStore } from '@highwater/metadata';
import type { Transport } from '@highwater/rpc';
import type { Clock, Logger, Random } from '@highwater/runtime';
import type { Metrics } from './metrics/metric.ts';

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
