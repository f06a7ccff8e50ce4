import type { MetadataStore } from '@highwater/metadata';
import { gauge } from './metric.ts';
import type { ServiceMetrics } from './service-metrics.ts';

/**
 * Every service reads the store all the time, so its last read tells whether the store can be reached.
 * That is a service's readiness too, until it sets a check of its own.
 */
export function watchStore(store: MetadataStore, metrics: ServiceMetrics): MetadataStore {
  let isReachable = false;
  metrics.add(() => [
    gauge('highwater_store_reachable', 'Whether the last read of the metadata store succeeded.', isReachable),
  ]);
  metrics.setHealth({
    whyNotReady: () => (isReachable ? undefined : 'The service has no answer from the metadata store.'),
  });
  return {
    description: store.description,
    async read(request) {
      try {
        const update = await store.read(request);
        isReachable = true;
        return update;
      } catch (error) {
        isReachable = false;
        throw error;
      }
    },
    transact: (expected, changes) => store.transact(expected, changes),
    claimLease: (claim) => store.claimLease(claim),
    releaseLease: (name, holder) => store.releaseLease(name, holder),
    close: () => store.close(),
  };
}
