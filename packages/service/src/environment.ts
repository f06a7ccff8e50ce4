import type { MetadataStore } from '@highwater/metadata';
import type { Transport } from '@highwater/rpc';
import type { Clock, Logger, Random } from '@highwater/runtime';
import type { ServiceMetrics } from './metrics/service-metrics.ts';

export interface WatchedStore extends MetadataStore {
  /** Why the last read failed, or the last write was refused. A simulation's store never sets this. */
  readonly fault?: string | undefined;
}

/** Everything outside the process that a service's core uses, so that a simulation can replace it. */
export interface Environment {
  readonly clock: Clock;
  readonly random: Random;
  readonly transport: Transport;
  readonly store: WatchedStore;
  readonly logger: Logger;
  /** A simulation keeps no metrics. */
  readonly metrics?: ServiceMetrics;
  /**
   * Ends the process after a fault that makes it unsafe to go on. Only a write to the embedded store is waited for.
   */
  readonly fail: (error: unknown) => void;
}

/** A service as the command line runs it. */
export interface RunningService {
  /** Hands the service's work over to others, and releases everything that it holds. */
  stop(): Promise<void>;
}
