import { KAFKA_ERRORS, ListConfigResources } from '@highwater/protocol/kafka';
import { RESOURCE_TYPES } from '../admin/configs.ts';
import { liveEndpoints } from '../endpoints.ts';
import { defineHandler, type RequestContext } from '../handler.ts';

const BROKER_LOGGER = 8;
const CLIENT_METRICS = 16;

const NAMES_BY_TYPE = new Map<number, (context: RequestContext) => string[]>([
  [RESOURCE_TYPES.topic, ({ broker }) => broker.metadata.image.userTopics.map(({ name }) => name)],
  [RESOURCE_TYPES.broker, (context) => liveEndpoints(context).map(({ nodeId }) => `${nodeId}`)],
  [
    RESOURCE_TYPES.group,
    ({ broker }) =>
      [...broker.metadata.image.queues.values()]
        .filter(({ config }) => Object.keys(config).length > 0)
        .map(({ name }) => name),
  ],
  [BROKER_LOGGER, () => []],
  [CLIENT_METRICS, () => []],
]);

/** `kafka-configs` finds the groups that have settings with this (KIP-1142). Version 0 lists only client metrics. */
export const listConfigResources = defineHandler({
  api: ListConfigResources,
  handle({ resourceTypes }, context) {
    if (resourceTypes.some((type) => !NAMES_BY_TYPE.has(type)))
      return { errorCode: KAFKA_ERRORS.UNSUPPORTED_VERSION, configResources: [] };
    const wanted = context.version === 0 ? [CLIENT_METRICS] : resourceTypes;
    const configResources = [...NAMES_BY_TYPE]
      .filter(([type]) => wanted.length === 0 || wanted.includes(type))
      .flatMap(([resourceType, namesOf]) =>
        namesOf(context).map((resourceName) => ({ resourceName, resourceType })),
      );
    return { errorCode: KAFKA_ERRORS.NONE, configResources };
  },
});
