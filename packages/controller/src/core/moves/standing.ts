import { type BrokerMode, brokersOf, type ClusterImage } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import type { SetCopyRatesRequest } from '@highwater/rpc';
import type { BrokerViews } from '../broker-monitor.ts';
import { holdsForHalf } from '../decisions/broker-quorum.ts';
import { hasHeard } from '../decisions/replica-view.ts';
import type { Draft } from '../draft.ts';
import { checkHalfAreUp } from '../topics.ts';

export function checkRegistered(image: ClusterImage, id: number): void {
  if (!image.brokers.has(id))
    throw new HighwaterError('BROKER_ID_NOT_REGISTERED', `Broker ${id} is not registered.`);
}

export function setStanding(image: ClusterImage, id: number, standing: BrokerMode, draft: Draft): void {
  draft.putBrokerPolicy({ ...image.brokerPolicies.get(id), id, standing });
  draft.note('info', { broker: id, standing }, "a broker's standing changed");
}

export function setCopyRates(
  image: ClusterImage,
  { broker: id, rates }: SetCopyRatesRequest,
  draft: Draft,
): void {
  checkRegistered(image, id);
  const policy = image.brokerPolicies.get(id);
  const kept = Object.entries({ ...policy?.copy_rates, ...rates }).filter(([, rate]) => rate !== null);
  draft.putBrokerPolicy({ id, standing: 'active', ...policy, copy_rates: Object.fromEntries(kept) });
}

/** Announces the removal. `tendStandings` completes it. */
export function removeBroker(image: ClusterImage, id: number, draft: Draft): void {
  if (['leaving', 'removed'].includes(image.brokerModeOf(id))) return;
  checkRegistered(image, id);
  checkHalfAreUp(image, 'A broker can be removed');
  const { held, awaited } = findUses(image, id);
  if (held)
    throw new HighwaterError(
      'POLICY_VIOLATION',
      `Broker ${id} still has a replica of ${held}. Drain it first.`,
    );
  if (image.isLive(id))
    throw new HighwaterError('POLICY_VIOLATION', `Broker ${id} is running. Stop it first.`);
  if (awaited)
    throw new HighwaterError('REQUEST_TIMED_OUT', `The replicas of ${awaited} have yet to confirm its move.`);
  const other = [...image.brokers.keys()].find((broker) => image.brokerModeOf(broker) === 'leaving');
  if (other !== undefined)
    throw new HighwaterError('REQUEST_TIMED_OUT', `Broker ${other} is being removed first.`);
  setStanding(image, id, 'leaving', draft);
}

/**
 * A broker stops counting once half of the brokers, with it and without it, have heard that it will: they then
 * know all that it could vouch for. Its id is free for a broker with another log directory. One change a round.
 */
export function tendStandings(image: ClusterImage, brokers: BrokerViews, draft: Draft): void {
  for (const policy of image.brokerPolicies.values()) {
    const { id, standing } = policy;
    const view = brokers.get(id);
    if (standing === 'removed' && view?.liveness === 'alive') {
      const { identity } = view.status;
      if (identity.directory_id === policy.directory_id) continue;
      draft.putBrokerPolicy({ id, standing: 'active' });
      draft.putBroker({ ...identity, live: true });
      draft.note('info', { broker: id }, "a new broker took a removed one's id");
    } else if (standing === 'leaving') {
      const heard = (other: number): boolean => hasHeard(brokers.get(other) ?? { liveness: 'dead' }, policy);
      // An announcement that the store lost can come back from a late report, when the broker is in use again.
      if (findUses(image, id).held) setStanding(image, id, 'draining', draft);
      else if (policy.generation !== draft.stamp.generation) draft.putBrokerPolicy(policy);
      else if (holdsForHalf(image, heard)) {
        draft.putBrokerPolicy({ id, standing: 'removed', directory_id: image.brokers.get(id)?.directory_id });
        draft.note('info', { broker: id }, 'broker removed');
      }
    }
    if (draft.changes.length > 0) return;
  }
}

/** A partition that the broker holds, and one whose recovery could still wait for it. */
function findUses(image: ClusterImage, id: number): { held?: string; awaited?: string | undefined } {
  let awaited: string | undefined;
  for (const topic of image.topics.values()) {
    for (const [partition, state] of image.partitionsOf(topic)) {
      if (brokersOf(state).includes(id)) return { held: `${topic.name}-${partition}` };
      if (state.joint?.replicas.includes(id)) awaited = `${topic.name}-${partition}`;
    }
  }
  return { awaited };
}
