import { KAFKA_ERRORS, ListTransactions } from '@highwater/protocol/kafka';
import { ListTransactionViews, TRANSACTION_STATES } from '@highwater/rpc';
import { liveEndpoints } from '../endpoints.ts';
import { brokerFor, refuseAdmin } from '../groups/coordinator.ts';
import { defineHandler } from '../handler.ts';

/** Kafka has two more states, which are valid in a filter although no transaction here is ever in them. */
const KNOWN_STATES: ReadonlySet<string> = new Set([...TRANSACTION_STATES, 'Dead', 'PrepareEpochFence']);

/** Clients ask every broker and join the lists, so each lists the ids that FindCoordinator sends to it. */
export const listTransactions = defineHandler({
  api: ListTransactions,
  async handle({ stateFilters, producerIdFilters, durationFilter }, context) {
    const { broker, config, clock, signal } = context;
    const unknownStateFilters = stateFilters.filter((state) => !KNOWN_STATES.has(state));
    const answer = await broker.coordinator.call(ListTransactionViews, {}, { signal }).catch(refuseAdmin);
    if ('error' in answer)
      return { errorCode: KAFKA_ERRORS[answer.error], unknownStateFilters, transactionStates: [] };
    const endpoints = liveEndpoints(context);
    const [states, producerIds] = [new Set(stateFilters), new Set(producerIdFilters)];
    const transactionStates = answer.transactions
      .filter(({ state }) => states.size === 0 || states.has(state))
      .filter(({ producerId }) => producerIds.size === 0 || producerIds.has(producerId))
      .filter(({ startedMs }) => durationFilter < 0 || clock.wallMs() - startedMs > durationFilter)
      .filter(({ transactionalId }) => brokerFor(transactionalId, endpoints)?.nodeId === config['broker.id'])
      .map(({ transactionalId, producerId, state }) => ({
        transactionalId,
        producerId,
        transactionState: state,
      }));
    return { errorCode: KAFKA_ERRORS.NONE, unknownStateFilters, transactionStates };
  },
});
