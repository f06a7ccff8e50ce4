import { KAFKA_ERRORS, ListGroups } from '@highwater/protocol/kafka';
import { ListKafkaViews, shareGroupsAmong } from '@highwater/rpc';
import { liveEndpoints } from '../endpoints.ts';
import { brokerFor, refuseAdmin } from '../groups/coordinator.ts';
import { defineHandler } from '../handler.ts';

/** Clients ask every broker and join the lists, so each lists the groups that FindCoordinator sends to it. */
export const listGroups = defineHandler({
  api: ListGroups,
  async handle({ statesFilter, typesFilter }, context) {
    const { broker, config, signal } = context;
    const answer = await broker.coordinator.call(ListKafkaViews, {}, { signal }).catch(refuseAdmin);
    if ('error' in answer) return { errorCode: KAFKA_ERRORS[answer.error], groups: [] };
    const { image } = broker.metadata;
    const queues = shareGroupsAmong([...image.queues.values()], image);
    const withMembers = new Set(answer.shareGroups);
    const all = [
      ...Array.from(new Set([...withMembers, ...queues.map(({ name }) => name)]), (groupId) => ({
        groupId,
        protocolType: 'share',
        groupState: withMembers.has(groupId) ? 'Stable' : 'Empty',
        groupType: 'share',
      })),
      ...answer.groups.map(({ name, state, protocolType }) => ({
        groupId: name,
        protocolType,
        groupState: state,
        groupType: 'classic',
      })),
    ];
    const endpoints = liveEndpoints(context);
    const [hasState, hasType] = [matcherOf(statesFilter), matcherOf(typesFilter)];
    const listed = all
      .filter(({ groupState, groupType }) => hasState(groupState) && hasType(groupType))
      .filter(({ groupId }) => brokerFor(groupId, endpoints)?.nodeId === config['broker.id']);
    // Clients expect each name once. If a consumer group and a queue both match, the consumer group is listed.
    const byName = new Map(listed.map((group) => [group.groupId, group]));
    return { errorCode: KAFKA_ERRORS.NONE, groups: [...byName.values()] };
  },
});

function matcherOf(filter: readonly string[]): (value: string) => boolean {
  const wanted = new Set(filter.map((value) => value.trim().toLowerCase()));
  return (value) => wanted.size === 0 || wanted.has(value.toLowerCase());
}
