import type { BrokerConfig } from '@highwater/config';
import { rateLimitedWarning } from '@highwater/runtime';
import { awaitBrokerId, Durations, type Environment, type RunningService } from '@highwater/service';
import { meteredNodeDisk, openLogDirectory } from '@highwater/storage';
import { paceBufferCollection } from './buffer-collector.ts';
import { Broker } from './core/broker.ts';
import { descriptorLimit, shareDescriptors } from './descriptors.ts';
import { diskMetrics } from './disk-metrics.ts';
import { listenHttp } from './http/index.ts';
import { KafkaFront } from './kafka/front.ts';

export type * from './core/api.ts';
export type * from './core/consumer-api.ts';
export type * from './core/transactions/api.ts';
export { Broker };

/** Resolves once the broker has joined its cluster and serves. The brokers of one process divide its file descriptors. */
export async function startBroker(
  config: BrokerConfig,
  environment: Environment,
  brokersInProcess: number = 1,
): Promise<RunningService> {
  const { clock, logger, random, metrics } = environment;
  metrics?.setHealth({ whyNotReady: () => 'The broker is opening its log directory.' });
  await awaitBrokerId(environment, config);
  const syncs = new Durations();
  const descriptors = shareDescriptors(
    Math.floor(descriptorLimit() / brokersInProcess),
    (): number => broker.metadata.image.brokers.size - 1,
  );
  const warnOfShortage = rateLimitedWarning(
    logger,
    clock,
    'out of file descriptors, which slows the logs; raise ulimit -Hn',
  );
  const countGarbage = paceBufferCollection();
  const directory = await openLogDirectory({
    disk: meteredNodeDisk({
      onAllocate: countGarbage,
      onSync: (durationMs) => syncs.add(durationMs),
      onOutOfDescriptors: () => warnOfShortage({ limit: descriptors.limit }),
    }),
    clock,
    path: config['log.dirs'],
    brokerId: config['broker.id'],
    maxDescriptors: descriptors.logFiles,
    // Node reads each request into new buffers, which a server cannot prevent.
    onLeaderAppend: countGarbage,
    newId: () => random.id(),
    onNotice: (message) => logger.warn({}, message),
  });
  const broker = new Broker(config, environment, directory);
  metrics?.add(diskMetrics(directory, syncs));
  metrics?.setHealth({
    whyNotReady: () => broker.whyNotReady(),
    whyNotInSync: () => broker.monitoring.whyNotInSync(),
  });
  const kafka = new KafkaFront(broker, config, environment);
  // Bound first, so that a port in use stops the start before the cluster hears of this broker.
  const http = await listenHttp({ api: broker, config, logger, clock }, kafka, descriptors);
  const advertised = config['advertised.listeners'].map((listener, index) => ({
    ...listener,
    port: listener.port || (http.listeners[index]?.port ?? 0),
  }));
  await broker.start(advertised);
  kafka.open();
  logger.info({ listeners: http.listeners }, 'broker started');
  return {
    async stop(): Promise<void> {
      await broker.handOver();
      await http.close();
      await broker.stop();
    },
  };
}
