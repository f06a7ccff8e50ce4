import type { AddressInfo } from 'node:net';
import { formatAddress, type ServiceConfig, storeTls } from '@highwater/config';
import { afterLastStoreWrite, openStore } from '@highwater/metadata';
import { messageOf } from '@highwater/protocol';
import { HttpTransport } from '@highwater/rpc';
import { systemClock, systemRandom } from '@highwater/runtime/system';
import { MemberStore } from './admission/member-store.ts';
import { createLogger } from './create-logger.ts';
import type { Environment } from './environment.ts';
import { listenForScrapes } from './metrics/listener.ts';
import { ServiceMetrics } from './metrics/service-metrics.ts';
import { watchStore } from './metrics/watched-store.ts';

/** How a service logs when it shares its process with others. */
export interface LogOptions {
  /** The service's name in its log lines, such as `broker-2`. The default is its role. */
  readonly name?: string;
  /** Receives each JSON line, in place of the standard output. */
  readonly output?: { write(line: string): void } | undefined;
}

/**
 * Builds a service's real clock, store, transport, logger and metrics, and waits until its release may use the
 * store. The service closes the transport and the store when it stops.
 */
export async function createEnvironment(
  config: ServiceConfig,
  role: string,
  log: LogOptions = {},
): Promise<Environment> {
  const logger = await createLogger(config['log.level'], log.name ?? role, log.output);
  const metrics = new ServiceMetrics(role);
  const endpoint = config['metrics.listener'];
  if (endpoint) {
    // This port opens first, so that a liveness probe succeeds while a broker recovers its logs.
    const { port } = (await listenForScrapes(endpoint, metrics, logger)).address() as AddressInfo;
    logger.info({ address: formatAddress({ ...endpoint, port }) }, 'serving metrics');
  }
  const environment: Environment = {
    clock: systemClock,
    random: systemRandom,
    store: await openStore(config['metadata.url'], storeTls(config, logger)),
    transport: new HttpTransport(config, logger),
    logger,
    metrics,
    fail(error) {
      // Even at the level "silent", an exit must give its reason.
      logger.level = 'fatal';
      logger.fatal({ err: error }, messageOf(error));
      afterLastStoreWrite(() => process.exit(1));
    },
  };
  const store = new MemberStore(environment, config['broker.session.timeout.ms']);
  await store.admit();
  return { ...environment, store: watchStore(store, metrics, logger) };
}
