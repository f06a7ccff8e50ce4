import { KAFKA_ERRORS, ListGroups } from '@highwater/protocol/kafka';
import { ListKafkaViews } from '@highwater/rpc';
import { liveEndpoints } from '../endpoints.ts';
import { brokerFor, refuseAdmin } from '../groups/coordinator.ts';
import { defineHandler } from '../handler.ts';

const GROUP_TYPE = 'classic';

/** Clients ask every broker and join the lists, so each lists the groups that FindCoordinator sends to it. */
export const listGroups = defineHandler({
  api: ListGroups,
  async handle({ statesFilter, typesFilter }, context) {
    const { broker, config, signal } = context;
    const answer = await broker.coordinator.call(ListKafkaViews, {}, { signal }).catch(refuseAdmin);
    if ('error' in answer) return { errorCode: KAFKA_ERRORS[answer.error], groups: [] };
    const endpoints = liveEndpoints(context);
    const [hasState, hasType] = [matcherOf(statesFilter), matcherOf(typesFilter)];
    const groups = answer.groups
      .filter(({ state }) => hasState(state) && hasType(GROUP_TYPE))
      .filter(({ name }) => brokerFor(name, endpoints)?.nodeId === config['broker.id'])
      .map(({ name, state, protocolType }) => ({
        groupId: name,
        protocolType,
        groupState: state,
        groupType: GROUP_TYPE,
      }));
    return { errorCode: KAFKA_ERRORS.NONE, groups };
  },
});

function matcherOf(filter: readonly string[]): (value: string) => boolean {
  const wanted = new Set(filter.map((value) => value.trim().toLowerCase()));
  return (value) => wanted.size === 0 || wanted.has(value.toLowerCase());
}
