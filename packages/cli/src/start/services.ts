/** A local cluster's services, whether they run in child processes or in this one. */
export interface LocalServices {
  /**
   * Rejects as soon as one service fails to start. Brokers after the first `firstBrokers` wait until the rest
   * serve.
   */
  start(firstBrokers: number): Promise<void>;
  /** Returns the service's process id, or undefined while it is down. */
  pidOf(name: string): number | undefined;
  /** Rejects when no service is left, and none will be restarted. */
  readonly allEnded?: Promise<never> | undefined;
  /** Stops the services gracefully, after which the process may exit. */
  stop(): Promise<void>;
}

/** Receives a line of the named service's log. */
export type LineListener = (name: string, line: string) => void;
