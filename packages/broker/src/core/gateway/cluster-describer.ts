import type { ClusterDescription } from '@highwater/protocol';
import type { BrokerContext } from '../context.ts';
import type { LocalMetadata } from '../membership/local-metadata.ts';
import type { Membership } from '../membership/membership.ts';

/** Brokers' hosts and ports are those of the named listener. */
export function describeCluster(
  { brokerId, config }: BrokerContext,
  { image, header, promise }: LocalMetadata,
  membership: Membership,
  listenerName: string,
): Omit<ClusterDescription, 'clusterId'> {
  const brokers = [...image.brokers.values()]
    .sort((a, b) => a.id - b.id)
    .map(({ id, listeners, rack, live }) => {
      const listener = listeners.find(({ name }) => name === listenerName) ?? listeners[0];
      return {
        id,
        host: listener?.host ?? '',
        port: listener?.port ?? 0,
        rack,
        live,
        ...(image.standingOf(id) !== 'active' && { draining: true }),
      };
    });
  const { controllerEpoch } = header;
  const isActive =
    controllerEpoch !== undefined && controllerEpoch.controller === membership.activeId('controller');
  const coordinatorId = membership.activeId('coordinator');
  return {
    brokers,
    controller: isActive ? { id: controllerEpoch.controller, epoch: controllerEpoch.epoch } : null,
    coordinator: coordinatorId === undefined ? null : { id: coordinatorId },
    answeredBy: brokerId,
    store: {
      kind: /^file:/i.test(config['metadata.url']) ? 'embedded' : 'redis',
      reachable: !membership.storeIsAway,
      generation: promise?.number ?? 0,
      restoring: header.generation?.settled !== true,
    },
  };
}
