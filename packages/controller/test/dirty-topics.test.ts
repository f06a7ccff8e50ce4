import { ClusterImage, KEYS } from '@highwater/metadata';
import { expect, test } from 'vitest';
import { DirtyTopics } from '../src/core/dirty-topics.ts';

const image = new ClusterImage();
image.apply(['a', 'b'].map((name) => [KEYS.topic(name), JSON.stringify({ name })]));

const round = (status = {}, rest = {}) => ({
  image,
  brokers: new Map([
    [1, { liveness: 'alive', status: { sequence: 1, revision: 1, troubles: [], ...status } }],
  ]),
  reported: new Map(),
  recentlyStarted: new Set(),
  ...rest,
});

function withNothingDirty() {
  const dirtyTopics = new DirtyTopics();
  const take = (now = round()) => Array.from(dirtyTopics.take(now), ({ name }) => name);
  expect(take()).toEqual(['a', 'b']);
  return { dirtyTopics, take };
}

test('no topic is looked at while brokers only read on', () => {
  const { dirtyTopics, take } = withNothingDirty();
  dirtyTopics.observe({ snapshot: false, changes: [] });
  expect(take(round({ sequence: 2, revision: 2 }))).toEqual([]);
});

test('a topic that changed is looked at once, and alone', () => {
  const { dirtyTopics, take } = withNothingDirty();
  dirtyTopics.observe({ snapshot: false, changes: [[KEYS.partition('b', 0), '{}']] });
  expect([take(), take()]).toEqual([['b'], []]);
});

test.each([
  ['a broker is gone', round({}, { brokers: new Map() })],
  ['a replica is in trouble', round({ troubles: [{ key: 'x', fault: 'no space' }] })],
  ['a broker has reported', round({}, { reported: new Map([[1, 'disk']]) })],
  ['leaders are due to move back', round({}, { restorePreferred: true })],
])('every topic is looked at when %s', (_, now) => {
  expect(withNothingDirty().take(now)).toEqual(['a', 'b']);
});

test.each([
  { snapshot: true, changes: [] },
  { snapshot: false, changes: [[KEYS.broker(1), '{}']] },
  { snapshot: false, changes: [[KEYS.generation, '{}']] },
])('every topic is looked at after the update %j', (update) => {
  const { dirtyTopics, take } = withNothingDirty();
  dirtyTopics.observe(update);
  expect(take()).toEqual(['a', 'b']);
});
