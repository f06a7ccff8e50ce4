import { openStore } from '@highwater/metadata';
import { messageOf } from '@highwater/protocol';
import { destination, pino, stdTimeFunctions } from 'pino';
import type { ServiceConfig } from '../config/settings.ts';
import type { Environment } from '../environment.ts';
import { HttpTransport } from '../transport/http-transport.ts';
import { systemClock, systemRandom } from './system.ts';

/** The real world. The service closes the transport and the store when it stops. */
export async function createEnvironment(config: ServiceConfig, name: string): Promise<Environment> {
  const logger = pino(
    {
      level: config['log.level'],
      base: { service: name, pid: process.pid },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    // Unbuffered, so that the last lines before a crash are not lost.
    destination({ dest: 1, sync: true }),
  );
  return {
    clock: systemClock,
    random: systemRandom,
    store: await openStore(config['metadata.url']),
    transport: new HttpTransport(config, logger),
    logger,
    fail(error) {
      // Even at the level "silent", an exit must give its reason.
      logger.level = 'fatal';
      logger.fatal({ err: error }, messageOf(error));
      process.exit(1);
    },
  };
}
