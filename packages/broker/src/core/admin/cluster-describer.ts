import type { ClusterDescription } from '@highwater/protocol';
import type { HealthContext } from '../monitoring/cluster-health.ts';

/** Brokers' hosts and ports are those of the named listener. */
export function describeCluster(
  { brokerId, config, metadata, health }: HealthContext,
  listenerName: string,
): Omit<ClusterDescription, 'clusterId'> {
  const { image, header, promise } = metadata;
  const brokers = [...image.brokers.values()]
    .sort((a, b) => a.id - b.id)
    .map(({ id, listeners, rack }) => {
      const listener = listeners.find(({ name }) => name === listenerName) ?? listeners[0];
      return {
        id,
        host: listener?.host ?? '',
        port: listener?.port ?? 0,
        rack,
        live: health.isUp(id),
        ...(image.brokerModeOf(id) !== 'active' && { draining: true }),
      };
    });
  const { controller, coordinator, schemaRegistry, storeFault } = health;
  return {
    brokers,
    controller,
    coordinator,
    ...(schemaRegistry && { schemaRegistry }),
    answeredBy: brokerId,
    store: {
      kind: /^file:/i.test(config['metadata.url']) ? 'embedded' : 'redis',
      reachable: storeFault === undefined,
      ...(storeFault !== undefined && { fault: storeFault }),
      generation: promise?.number ?? 0,
      restoring: header.generation?.settled !== true,
    },
  };
}
