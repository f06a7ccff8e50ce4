import type { ClusterImage } from '@highwater/metadata';

/** The registered brokers and, while one is being removed, the rest. A restored store may count on either set. */
function brokerSets(image: ClusterImage): number[][] {
  const all = [...image.brokers.keys()];
  const leaving = all.filter((id) => image.brokerModeOf(id) === 'leaving');
  return [all, ...leaving.map((gone) => all.filter((id) => id !== gone))];
}

/** What half of the brokers have on disk, any majority that restores the store will know. */
export function holdsForHalf(image: ClusterImage, test: (brokerId: number) => boolean): boolean {
  return brokerSets(image).every((set) => 2 * set.filter(test).length >= set.length);
}

export function holdsForMost(image: ClusterImage, test: (brokerId: number) => boolean): boolean {
  return brokerSets(image).every((set) => 2 * set.filter(test).length > set.length);
}
