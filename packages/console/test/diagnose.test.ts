import { expect, test } from 'vitest';
import { diagnose } from '../src/health/diagnose.ts';
import { partitionStatus } from '../src/health/status.ts';

const STORE = { kind: 'redis', reachable: true, restoring: false };
const CLUSTER = {
  answeredBy: 1,
  brokers: [{ id: 1, live: true }],
  controller: {},
  coordinator: {},
  store: STORE,
};
const topic = (name, counts = {}) => ({ name, offline: 0, underMinIsr: 0, underReplicated: 0, ...counts });

test.each([
  [{}, []],
  [{ controller: null }, ['bad: No controller is active']],
  [{ coordinator: null }, ['bad: No coordinator is active']],
  [{ store: { ...STORE, reachable: false } }, ['bad: Broker 1 cannot use Redis']],
  [{ controller: { fault: 'It is cut off.' } }, ['bad: The controller cannot work']],
  [{ coordinator: { fault: 'It cannot commit.' } }, ['bad: The coordinator cannot work']],
  [{ store: { ...STORE, restoring: true } }, ['warn: The metadata is being restored']],
  [{ brokers: [1, 2, 3].map((id) => ({ id, live: id === 1 })) }, ['warn: Brokers 2 and 3 are down']],
])('a cluster with %j is found to have %j', (change, expected) => {
  const findings = diagnose({ cluster: { ...CLUSTER, ...change }, topics: [topic('fine')] });
  expect(findings.map(({ tone, title }) => `${tone}: ${title}`)).toEqual(expected);
});

test("each topic, and the coordinator's too, is listed under its worst trouble", () => {
  const topics = [topic('a', { underReplicated: 2 }), topic('b', { offline: 1, underReplicated: 1 })];
  expect(diagnose({ topics, internal: topic('own', { underReplicated: 1 }) })).toMatchObject([
    { tone: 'bad', title: '1 partition has no leader', topics: ['b'] },
    { tone: 'warn', title: '3 partitions have a replica out of sync', topics: ['own', 'a'] },
  ]);
});

test("a queue's offline state is found, though its topic is healthy", () => {
  const topics = [topic('a', { unhealthyStateTopics: [topic('state', { offline: 1 })] })];
  expect(diagnose({ topics })).toMatchObject([{ tone: 'bad', topics: ['state'] }]);
});

test('a blocked move is found, with its cause', () => {
  const moves = [{}, { blocked: 'Broker 4 is down.' }].map((state, partition) => ({
    topic: 'a',
    partition,
    ...state,
  }));
  expect(diagnose({ moves })).toMatchObject([
    { title: '1 move is blocked', text: 'Partition 1 of a: Broker 4 is down.' },
  ]);
});

test('a replica that a move is filling is no trouble, but any other that is behind is', () => {
  const replicaStates = [1, 2].map((broker) => ({ broker, inSync: broker === 1 }));
  const partition = { leader: 1, isr: [1], minInsyncReplicas: 1, endOffset: 5, replicaStates };
  expect(partitionStatus({ ...partition, move: { adding: [2] } }).label).toBe('Moving');
  expect(partitionStatus({ ...partition, move: { adding: [] } }).label).toBe('Under-replicated');
  expect(partitionStatus({ ...partition, minInsyncReplicas: 2 }).label).toBe('Below min ISR');
  expect(partitionStatus({ ...partition, writesBlocked: 'They wait.' }).label).toBe('Writes blocked');
});
