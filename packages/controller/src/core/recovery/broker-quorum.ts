// Quorums of all the registered brokers, which protect topics, users and moves from a loss of the store. A change is
// safe once half of the brokers have saved it, because a recovery hears from more than half.

import type { ClusterImage, Stamp } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import { type BrokerViews, hasSaved } from '../views.ts';

/**
 * The registered brokers and, while one is being removed, the others without it. A recovery may count on either set.
 */
function brokerSets(image: ClusterImage): number[][] {
  const all = [...image.brokers.keys()];
  const leaving = all.filter((id) => image.brokerModeOf(id) === 'leaving');
  return [all, ...leaving.map((gone) => all.filter((id) => id !== gone))];
}

/** Whether half of the brokers have the write with this stamp on disk, so that any later recovery will find it. */
export function isSavedByHalf(image: ClusterImage, brokers: BrokerViews, stamp: Stamp): boolean {
  const hasIt = (id: number): boolean => hasSaved(brokers.get(id), stamp);
  return brokerSets(image).every((set) => 2 * set.filter(hasIt).length >= set.length);
}

/** Whether more than half of the brokers pass the test. */
export function holdsForMost(image: ClusterImage, test: (brokerId: number) => boolean): boolean {
  return brokerSets(image).every((set) => 2 * set.filter(test).length > set.length);
}

/**
 * Whether a new partition must wait to commit until half of the brokers have saved it. It must if the replicas that
 * commit a record could all be missing from the majority that recovers the store.
 */
export function needsAnnouncing(replicaCount: number, minIsr: number, brokerCount: number): boolean {
  return 2 * Math.min(minIsr, Math.ceil(replicaCount / 2)) < brokerCount;
}

export function areHalfUp(image: ClusterImage): boolean {
  return 2 * [...image.brokers.values()].filter(({ live }) => live).length >= image.brokers.size;
}

/**
 * Refuses a change that too few brokers could save. The refusal is retriable, because brokers that only stalled past
 * their leases count as down too, and are back a moment later.
 */
export function checkHalfAreUp(image: ClusterImage, action: string): void {
  if (!areHalfUp(image)) {
    const down = [...image.brokers.keys()].filter((broker) => !image.isLive(broker)).sort((a, b) => a - b);
    throw new HighwaterError(
      'NOT_ENOUGH_REPLICAS',
      `${action} only while at least half of the brokers are up. Start broker ${down.join(' or ')}.`,
    );
  }
}
