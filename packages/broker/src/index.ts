import type { BrokerConfig } from '@highwater/config';
import { rateLimitedWarning } from '@highwater/runtime';
import { threadedSchemaEngine } from '@highwater/schemas/threads';
import { awaitBrokerId, Durations, type Environment, type RunningService } from '@highwater/service';
import { type LogDirectory, meteredNodeDisk, openLogDirectory } from '@highwater/storage';
import { AccessControl } from './access/access-control.ts';
import { paceBufferCollection } from './buffer-collector.ts';
import { Broker } from './core/broker.ts';
import { type DescriptorShares, descriptorLimit, shareDescriptors } from './descriptors.ts';
import { diskMetrics } from './disk-metrics.ts';
import { buildHttpFront } from './http/app.ts';
import { KafkaFront } from './kafka/front.ts';
import { listen } from './network/listeners.ts';

export type * from './core/api.ts';
export type * from './core/consumer-api.ts';
export type * from './core/transactions/api.ts';
export { AccessControl, Broker };

/**
 * Resolves once the broker has joined its cluster and serves. The brokers of one process divide its file
 * descriptors.
 */
export async function startBroker(
  config: BrokerConfig,
  environment: Environment,
  brokersInProcess: number = 1,
): Promise<RunningService> {
  const { clock, logger, metrics } = environment;
  metrics?.setHealth({ whyNotReady: () => 'The broker is opening its log directory.' });
  await awaitBrokerId(environment, config);
  const descriptors = shareDescriptors(
    Math.floor(descriptorLimit() / brokersInProcess),
    (): number => broker.metadata.image.brokers.size - 1,
  );
  const directory = await openDirectory(config, environment, descriptors);

  // The build puts the schema threads' program beside the broker's own.
  const schemaEngine = threadedSchemaEngine(new URL('schema-worker.js', import.meta.url));
  const broker = new Broker(config, { ...environment, schemaEngine }, directory);
  metrics?.setHealth({
    whyNotReady: () => broker.whyNotReady(),
    whyNotInSync: () => broker.monitoring.whyNotInSync(),
  });

  const access = new AccessControl(broker.context, broker);
  const memory = broker.requestMemory;
  const http = await buildHttpFront({
    api: broker,
    access,
    memory,
    decoder: broker.valueDecoder,
    config,
    logger,
    clock,
  });
  const kafka = new KafkaFront(broker, access, config, environment);

  // The ports are opened first, so that a port in use stops the start before the cluster hears of this broker.
  const network = await listen({ config, logger, clock }, { http, kafka }, descriptors);
  const advertised = config['advertised.listeners'].map((listener, index) => ({
    ...listener,
    port: listener.port || (network.listeners[index]?.port ?? 0),
  }));
  await broker.start(advertised);
  kafka.open();
  logger.info({ listeners: network.listeners }, 'broker started');
  return {
    async stop(): Promise<void> {
      await broker.handOver();
      await network.close();
      await broker.stop();
    },
  };
}

/** Opens `log.dirs` on the real disk, and adds the disk's metrics. */
async function openDirectory(
  config: BrokerConfig,
  { clock, logger, random, metrics }: Environment,
  descriptors: DescriptorShares,
): Promise<LogDirectory> {
  const syncs = new Durations();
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
    // Node reads each request into new buffers, so every batch that a leader appends leaves garbage.
    onLeaderAppend: countGarbage,
    newId: () => random.id(),
    onNotice: (message) => logger.warn({}, message),
  });
  metrics?.add(diskMetrics(directory, syncs));
  return directory;
}
