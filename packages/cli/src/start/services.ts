/** A local cluster's services, whether they run in child processes or in this one. */
export interface LocalServices {
  /** Rejects with the first service that fails. Brokers after `firstBrokers` wait until the others serve. */
  start(firstBrokers: number): Promise<void>;
  /** Undefined while the service is down. */
  pidOf(name: string): number | undefined;
  /** Rejects when no service is left, and none will be restarted. */
  readonly allEnded?: Promise<never> | undefined;
  /** Stops them gracefully, after which the process may exit. */
  stop(): Promise<void>;
}

/** Takes a line of a service's log. */
export type LineListener = (name: string, line: string) => void;
