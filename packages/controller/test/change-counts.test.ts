import { ClusterImage, KEYS } from '@highwater/metadata';
import { expect, test } from 'vitest';
import { ChangeCounts } from '../src/core/change-counts.ts';

const ledBy = (leader: number | null) => ({ leader, leader_incarnation: leader && `start-${leader}` });
const BEFORE = {
  topic_id: 't',
  replicas: [1, 2, 3],
  isr: [1, 2],
  leader_epoch: 4,
  unclean_epoch: 2,
  ...ledBy(1),
};

test.each([
  ['a follower that joins', { isr: [1, 2, 3] }, [0, 0, 0, 1]],
  ['a leader that dies', { isr: [2], leader_epoch: 5, ...ledBy(2) }, [1, 0, 1, 0]],
  ['a partition that goes offline', { isr: [], leader_epoch: 5, ...ledBy(null) }, [0, 0, 2, 0]],
  ['an unclean election', { isr: [3], leader_epoch: 5, unclean_epoch: 5, ...ledBy(3) }, [1, 1, 2, 1]],
  ['a new store generation', { leader_epoch: 65_536 }, [0, 0, 0, 0]],
  ['a replica that is moved away', { replicas: [1, 3], isr: [1] }, [0, 0, 0, 0]],
  ['a new topic of the same name', { topic_id: 'u', isr: [3], ...ledBy(3) }, [0, 0, 0, 0]],
])('elections, unclean ones, shrinks and expands are counted for %s', (_, change, expected) => {
  const image = new ClusterImage();
  const key = KEYS.partition('orders', 0);
  image.apply([[key, JSON.stringify(BEFORE)]]);
  const counts = new ChangeCounts();
  const changes = [[key, JSON.stringify({ ...BEFORE, ...change })]] as const;
  const count = counts.prepare(image, changes);
  // The store's update can overtake the transaction's reply.
  image.apply(changes);
  count();
  expect(counts.collect().map(({ values }) => values[0].value)).toEqual(expected);
});
