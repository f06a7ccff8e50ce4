import { StartupError } from '@highwater/protocol';
import type { LogOptions, RunningService } from '@highwater/service';
import { type PlannedService, SERVICE_KINDS, startingOrder } from '@highwater/supervisor';
import { startService } from './start.ts';

/**
 * Runs several services in this process. Each has its own settings, ports and handle on the store, and calls the
 * others over HTTP, just as it does in a process of its own.
 */
export class SharedProcess implements RunningService {
  readonly #services: readonly PlannedService[];
  readonly #env: NodeJS.ProcessEnv;
  readonly #onLine: ((name: string, line: string) => void) | undefined;
  readonly #running = new Map<PlannedService, RunningService>();

  /** Without `onLine`, the logs go to the standard output. */
  constructor(
    services: readonly PlannedService[],
    env: NodeJS.ProcessEnv,
    onLine?: (name: string, line: string) => void,
  ) {
    this.#services = services;
    this.#env = env;
    this.#onLine = onLine;
  }

  /** Rejects as soon as one service fails to start. The caller must then `stop` the others. */
  async start(firstBrokers?: number): Promise<void> {
    for (const group of startingOrder(this.#services, firstBrokers)) {
      await Promise.all(
        group.map(async (service) => {
          try {
            this.#running.set(service, await this.#start(service));
          } catch (error) {
            if (error instanceof StartupError)
              error.message = `${service.name} did not start: ${error.message}`;
            throw error;
          }
        }),
      );
    }
  }

  /** A service that is still starting has nothing to hand over, and ends with the process. */
  async stop(): Promise<void> {
    for (const kind of SERVICE_KINDS) {
      const group = [...this.#running].filter(([planned]) => planned.kind === kind);
      await Promise.all(group.map(([, service]) => service.stop()));
    }
  }

  #start({ kind, name, overrides }: PlannedService): Promise<RunningService> {
    const onLine = this.#onLine;
    const log: LogOptions = { name, output: onLine && { write: (line) => onLine(name, line.trimEnd()) } };
    const brokers = this.#services.filter((service) => service.kind === 'broker').length;
    return startService(kind, { env: this.#env, overrides }, log, brokers);
  }
}
