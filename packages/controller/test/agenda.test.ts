import { ClusterImage, KEYS } from '@highwater/metadata';
import { expect, test } from 'vitest';
import { Agenda } from '../src/core/agenda.ts';

const image = new ClusterImage();
image.apply(['a', 'b'].map((name) => [KEYS.topic(name), JSON.stringify({ name })]));

const situation = (status = {}, rest = {}) => ({
  image,
  brokers: new Map([
    [1, { liveness: 'alive', status: { sequence: 1, revision: 1, troubles: [], ...status } }],
  ]),
  reported: new Map(),
  recentlyStarted: new Set(),
  ...rest,
});

function settledAgenda() {
  const agenda = new Agenda();
  const take = (now = situation()) => Array.from(agenda.take(now), ({ name }) => name);
  expect(take()).toEqual(['a', 'b']);
  return { agenda, take };
}

test('no topic is looked at while brokers only read on', () => {
  const { agenda, take } = settledAgenda();
  agenda.observe({ snapshot: false, changes: [] });
  expect(take(situation({ sequence: 2, revision: 2 }))).toEqual([]);
});

test('a topic that changed is looked at once, and alone', () => {
  const { agenda, take } = settledAgenda();
  agenda.observe({ snapshot: false, changes: [[KEYS.partition('b', 0), '{}']] });
  expect([take(), take()]).toEqual([['b'], []]);
});

test.each([
  ['a broker is gone', situation({}, { brokers: new Map() })],
  ['a replica is in trouble', situation({ troubles: [{ key: 'x', fault: 'no space' }] })],
  ['a broker has reported', situation({}, { reported: new Map([[1, 'disk']]) })],
  ['leaders are due to move back', situation({}, { restorePreferred: true })],
])('every topic is looked at when %s', (_, now) => {
  expect(settledAgenda().take(now)).toEqual(['a', 'b']);
});

test.each([
  { snapshot: true, changes: [] },
  { snapshot: false, changes: [[KEYS.broker(1), '{}']] },
  { snapshot: false, changes: [[KEYS.generation, '{}']] },
])('every topic is looked at after the update %j', (update) => {
  const { agenda, take } = settledAgenda();
  agenda.observe(update);
  expect(take()).toEqual(['a', 'b']);
});
