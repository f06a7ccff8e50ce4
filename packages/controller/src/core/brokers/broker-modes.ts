// What operators decide about a broker: its mode (active, draining, leaving or removed) and its throttles for moves.

import { type BrokerMode, brokersOf, type ClusterImage } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import type { SetCopyRatesRequest } from '@highwater/rpc';
import { checkHalfAreUp, isSavedByHalf } from '../recovery/broker-quorum.ts';
import type { StoreTransaction } from '../store-transaction.ts';
import type { ClusterView } from '../views.ts';

export function checkRegistered(image: ClusterImage, id: number): void {
  if (!image.brokers.has(id))
    throw new HighwaterError('BROKER_ID_NOT_REGISTERED', `Broker ${id} is not registered.`);
}

export function setBrokerMode(
  image: ClusterImage,
  id: number,
  mode: BrokerMode,
  txn: StoreTransaction,
): void {
  txn.putBrokerPolicy({ ...image.brokerPolicies.get(id), id, standing: mode });
  txn.log('info', { broker: id, mode }, "a broker's mode changed");
}

export function setCopyRates(
  image: ClusterImage,
  { broker: id, rates }: SetCopyRatesRequest,
  txn: StoreTransaction,
): void {
  checkRegistered(image, id);
  const policy = image.brokerPolicies.get(id);
  const kept = Object.entries({ ...policy?.copy_rates, ...rates }).filter(([, rate]) => rate !== null);
  txn.putBrokerPolicy({ id, standing: 'active', ...policy, copy_rates: Object.fromEntries(kept) });
}

/** Starts a removal by marking the broker `leaving`. `reconcileBrokerModes` finishes the removal. */
export function removeBroker(
  image: ClusterImage,
  { broker: id }: { broker: number },
  txn: StoreTransaction,
): void {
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
  setBrokerMode(image, id, 'leaving', txn);
}

/**
 * Finishes removals, and lets a broker with another log directory take a removed broker's id. It makes one change in
 * a round.
 *
 * A `leaving` broker becomes `removed` once half of the brokers have saved the mark, counted both with the broker and
 * without it. The remaining brokers then know everything that it could have reported to a recovery of the store.
 */
export function reconcileBrokerModes({ image, brokers }: ClusterView, txn: StoreTransaction): void {
  for (const policy of image.brokerPolicies.values()) {
    const { id, standing: mode } = policy;
    const view = brokers.get(id);
    if (mode === 'removed' && view?.liveness === 'alive') {
      const { identity } = view.status;
      if (identity.directory_id === policy.directory_id) continue;
      txn.putBrokerPolicy({ id, standing: 'active' });
      txn.putBroker({ ...identity, live: true });
      txn.log('info', { broker: id }, "a new broker took a removed one's id");
    } else if (mode === 'leaving') {
      // A `leaving` mark that the store lost can come back in a late report, when the broker has replicas again.
      if (findUses(image, id).held) setBrokerMode(image, id, 'draining', txn);
      else if (policy.generation !== txn.stamp.generation) txn.putBrokerPolicy(policy);
      else if (isSavedByHalf(image, brokers, policy)) {
        txn.putBrokerPolicy({ id, standing: 'removed', directory_id: image.brokers.get(id)?.directory_id });
        txn.log('info', { broker: id }, 'broker removed');
      }
    }
    if (txn.changes.length > 0) return;
  }
}

/** Names a partition with a replica on the broker (`held`), or else one whose joint quorum includes it (`awaited`). */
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
