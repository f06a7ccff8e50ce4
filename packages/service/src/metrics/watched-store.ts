import { type MetadataStore, WriteRefusedError } from '@highwater/metadata';
import { messageOf } from '@highwater/protocol';
import type { Logger } from '@highwater/runtime';
import type { WatchedStore } from '../environment.ts';
import { gauge } from './metric.ts';
import type { ServiceMetrics } from './service-metrics.ts';

/**
 * Wraps the store to track whether it is usable. Every service keeps reading the store and renewing a lease, so its
 * last read and its last write tell. That is also the service's readiness check, until it sets one of its own.
 */
export function watchStore(store: MetadataStore, metrics: ServiceMetrics, logger: Logger): WatchedStore {
  let readFault: string | undefined = 'The metadata store has not answered yet.';
  let writeFault: string | undefined;
  metrics.add(() => [
    gauge(
      'highwater_store_reachable',
      'Whether the metadata store answers reads and takes writes.',
      readFault === undefined && writeFault === undefined,
    ),
  ]);
  metrics.setHealth({
    whyNotReady() {
      if (writeFault) return "The metadata store refuses writes. The service's log has the cause.";
      return readFault === undefined ? undefined : 'The service has no answer from the metadata store.';
    },
  });

  /** Logs only refused writes. The code that follows the store reports its outages. */
  async function watchWrite<Result>(writing: Promise<Result>): Promise<Result> {
    try {
      const result = await writing;
      if (writeFault) logger.info({ store: store.description }, 'the metadata store takes writes again');
      writeFault = undefined;
      return result;
    } catch (error) {
      const refusal = error instanceof WriteRefusedError ? error.message : undefined;
      if (refusal && refusal !== writeFault)
        logger.error({ store: store.description, cause: refusal }, 'the metadata store refuses writes');
      writeFault = refusal;
      throw error;
    }
  }

  return {
    description: store.description,
    get fault() {
      return writeFault ?? readFault;
    },
    async read(request) {
      try {
        const update = await store.read(request);
        readFault = undefined;
        return update;
      } catch (error) {
        readFault = messageOf(error);
        throw error;
      }
    },
    transact: (expected, changes) => watchWrite(store.transact(expected, changes)),
    acquireLease: (request) => watchWrite(store.acquireLease(request)),
    releaseLease: (name, holder) => store.releaseLease(name, holder),
    close: () => store.close(),
  };
}
