import { ClusterImage, KEYS } from '@highwater/metadata';
import { stateTopicName } from '@highwater/protocol';
import { describe, expect, test } from 'vitest';
import { alterMoves } from '../src/core/moves/requests.ts';
import { alterQueue, deleteQueue } from '../src/core/queues/requests.ts';
import { findRepair } from '../src/core/queues/state-topics.ts';
import { StoreTransaction } from '../src/core/store-transaction.ts';
import { alterTopic, createTopic, deleteTopic } from '../src/core/topics/requests.ts';

const NOW_MS = 10_000_000;
const idOf = (name: string) => name.replace(/\W/g, '-').padEnd(22, '_').slice(0, 22);
const ref = (name: string) => ({ name, id: idOf(name) });
const STATE_TOPIC = stateTopicName(idOf('jobs'), idOf('orders'));

/** Three brokers and the topic `orders`. `commit` runs a decision, applies it, and returns the keys that it wrote. */
function setUp(orders = {}) {
  const image = new ClusterImage();
  let revision = 0;
  const commit = (decide: (txn: StoreTransaction) => unknown) => {
    const txn = new StoreTransaction({ instance: '', revision: revision++ }, 0, 1);
    decide(txn);
    image.apply(txn.changes);
    return txn.changes.map(([key]) => key);
  };
  const setLive = (live: boolean, ...ids: number[]) =>
    commit((txn) => {
      for (const id of ids)
        txn.putBroker({ id, live, rack: null, incarnation: `i${id}`, directory_id: `d${id}` });
    });
  const addTopic = (name: string, options = {}) =>
    commit((txn) =>
      createTopic(image, { ...ref(name), partitions: 3, replicationFactor: 3, config: {}, ...options }, txn),
    );
  const alter = (change = {}) => {
    let count = 0;
    const defaults = { name: 'jobs', newId: idOf('jobs'), front: 'http', nowMs: NOW_MS };
    const newTopicId = () => `state-${revision}-${count++}`;
    return commit((txn) => alterQueue(image, { ...defaults, newTopicId, ...change }, txn));
  };
  const statesOf = (name: string) =>
    Array.from(image.partitionsOf(image.topics.get(name)), ([, state]) => state);
  const layoutOf = (name: string) => statesOf(name).map(({ replicas, leader }) => ({ replicas, leader }));
  setLive(true, 1, 2, 3);
  addTopic('orders', orders);
  return { image, commit, setLive, addTopic, alter, statesOf, layoutOf };
}

const READS_ORDERS = { topics: [ref('orders')] };

test("a state topic has its topic's brokers, leaders and minimum, but none of its risks", () => {
  const risky = { 'flush.before.ack': 'false', 'unclean.leader.election.enable': 'true' };
  const { image, alter, layoutOf } = setUp({ config: { ...risky, 'min.insync.replicas': '3' } });
  alter(READS_ORDERS);
  expect(layoutOf(STATE_TOPIC)).toEqual(layoutOf('orders'));
  expect(image.topics.get(STATE_TOPIC).config).toMatchObject({
    'cleanup.policy': 'compact',
    'flush.before.ack': 'true',
    'unclean.leader.election.enable': 'false',
    'min.insync.replicas': '3',
  });
  expect(image.userTopics.map(({ name }) => name)).toEqual(['orders']);
});

test('a repeated request, and one that only validates, write nothing', () => {
  const { alter } = setUp();
  const change = { ...READS_ORDERS, setConfig: { 'share.delivery.count.limit': '7' } };
  expect(alter({ ...change, validateOnly: true })).toEqual([]);
  expect(alter(change)).toContain(KEYS.queue('jobs'));
  expect(alter({ ...change, newId: idOf('other') })).toEqual([]);
});

test('settings are merged, reset and checked', () => {
  const { image, alter } = setUp();
  alter({ setConfig: { 'share.delivery.count.limit': '7' } });
  alter({ setConfig: { 'queue.order.by.key': 'true' }, resetConfig: ['share.auto.offset.reset'] });
  expect(image.queues.get('jobs').config).toEqual({
    'share.delivery.count.limit': '7',
    'queue.order.by.key': 'true',
  });
  expect(() => alter({ setConfig: { 'share.delivery.count.limit': '0' } })).toThrow(/cannot be "0"/);
  expect(() => alter({ resetConfig: ['retention.ms'] })).toThrow(/is not a queue setting/);
  alter({ resetConfig: 'all' });
  expect(image.queues.get('jobs').config).toEqual({});
});

test.each([
  ['http', 'kafka', undefined, 'earliest'],
  ['kafka', 'kafka', undefined, 'latest'],
  ['kafka', 'http', undefined, 'earliest'],
  ['http', 'http', 'latest', 'latest'],
  ['kafka', 'kafka', 'by_duration:PT1H', { timestampMs: NOW_MS - 3_600_000 }],
  ['kafka', 'kafka', 'by_duration:P99999D', { timestampMs: 0 }],
])(
  'a queue made over %s starts a topic named over %s, with the reset %s, at %j',
  (maker, front, reset, position) => {
    const { image, alter } = setUp();
    alter({ front: maker, setConfig: reset && { 'share.auto.offset.reset': reset } });
    alter({ front, ...READS_ORDERS });
    expect(image.topics.get(STATE_TOPIC).queue_start).toEqual({ position, partition_count: 3 });
  },
);

test('a queue can be made with a broker down, even one that has the only replica of a partition', () => {
  const { addTopic, setLive, alter, statesOf, layoutOf } = setUp();
  addTopic('single', { replicationFactor: 1, assignments: [[1], [2], [3]] });
  setLive(false, 3);
  alter({ topics: [ref('orders'), ref('single')] });
  expect(statesOf(STATE_TOPIC).map(({ replicas }) => replicas)).toEqual(
    layoutOf('orders').map(({ replicas }) => replicas),
  );
  expect(statesOf(STATE_TOPIC).map(({ isr }) => isr.toSorted())).toEqual(Array(3).fill([1, 2]));
  expect(layoutOf(stateTopicName(idOf('jobs'), idOf('single'))).map(({ leader }) => leader)).toEqual([
    1, 2, 1,
  ]);

  setLive(false, 2);
  expect(() => alter({ name: 'more' })).toThrow(/at least half of the brokers/);
  expect(alter(READS_ORDERS)).toEqual([]);
});

test('a dead-letter topic that could never be created is refused', () => {
  const { alter } = setUp();
  const deadLettersTo = (name: string) => ({ setConfig: { 'errors.deadletterqueue.topic.name': name } });
  const shouting = { name: 'JOBS', newId: idOf('shouting') };
  alter();
  expect(() => alter(deadLettersTo('ORDERS'))).toThrow(/letter case/);
  expect(() => alter(shouting)).toThrow(/letter case/);
  expect(alter({ ...shouting, ...deadLettersTo('graves') })).not.toEqual([]);
  expect(alter(deadLettersTo('GRAVES-2'))).not.toEqual([]);
});

test('two queues cannot pass dead letters to each other', () => {
  const { addTopic, alter } = setUp();
  const undertaker = { name: 'undertaker', newId: idOf('undertaker'), topics: [ref('jobs.dead-letters')] };
  addTopic('jobs.dead-letters');
  alter({ ...undertaker, setConfig: { 'errors.deadletterqueue.topic.name': 'orders' } });
  expect(() => alter(READS_ORDERS)).toThrow(/other queues would pass them back/);
});

test('a queue cannot read its own dead letters, whichever is asked for first', () => {
  const { addTopic, alter } = setUp();
  const deadLettersTo = (name: string) => ({ setConfig: { 'errors.deadletterqueue.topic.name': name } });
  const readsDefault = { topics: [ref('jobs.dead-letters')] };
  addTopic('jobs.dead-letters');
  expect(() => alter(readsDefault)).toThrow(/go round for ever/);
  alter(deadLettersTo('orders'));
  expect(() => alter(READS_ORDERS)).toThrow(/go round for ever/);
  alter({ ...deadLettersTo('graves'), topics: [ref('orders'), ref('jobs.dead-letters')] });
  expect(() => alter(deadLettersTo('orders'))).toThrow(/go round for ever/);
  expect(() => alter({ resetConfig: 'all' })).toThrow(/go round for ever/);
  expect(alter({ name: 'undertaker', newId: idOf('undertaker'), ...readsDefault })).not.toEqual([]);
});

test.each([
  [{ name: '' }, 'INVALID_GROUP_ID'],
  [{ name: 'a\ud800' }, 'INVALID_GROUP_ID'],
  [{ name: '語'.repeat(112) }, 'INVALID_GROUP_ID'],
  [{ topics: [ref('__coordinator')] }, 'INVALID_TOPIC_EXCEPTION'],
  [{ topics: [ref(STATE_TOPIC)] }, 'INVALID_TOPIC_EXCEPTION'],
  [{ topics: [{ name: 'orders', id: idOf('earlier') }] }, 'UNKNOWN_TOPIC_OR_PARTITION'],
])('refuses bad request %#', (change, code) => {
  expect(() => setUp().alter(change)).toThrow(expect.objectContaining({ code }));
});

test("a queue's name may be any text that fits in a key", () => {
  const { image, alter } = setUp();
  const names = ['a/b %2F', '語'.repeat(111)];
  for (const [index, name] of names.entries()) alter({ name, newId: idOf(`q${index}`) });
  expect([...image.queues.keys()]).toEqual(names);
});

test('the topics of a queue, and the queues of a cluster, are limited', () => {
  const { addTopic, alter, commit } = setUp();
  const topics = Array.from({ length: 100 }, (_, index) => ref(`t${index}`));
  for (const { name } of topics) addTopic(name, { partitions: 1 });
  alter({ topics });
  expect(() => alter(READS_ORDERS)).toThrow('A queue reads at most 100 topics.');
  commit((txn) => {
    for (let index = 2; index < 10_000; index++)
      txn.put(KEYS.queue(`q${index}`), { ...ref(`q${index}`), config: {} });
  });
  alter({ name: 'q1', newId: idOf('q1') });
  expect(() => alter({ name: 'last' })).toThrow('A cluster has at most 10000 queues.');
});

test('a deleted queue takes its state topics with it, and no late request undoes or repeats that', () => {
  const { image, commit, alter } = setUp();
  const remove = () => commit((txn) => deleteQueue(image, ref('jobs'), txn));
  alter(READS_ORDERS);
  const { id } = image.topics.get(STATE_TOPIC);
  remove();
  expect([image.queues.size, [...image.topics.keys()], [...image.deletions.keys()]]).toEqual([
    0,
    ['orders'],
    [id],
  ]);
  expect(alter(READS_ORDERS)).toEqual([]);
  alter({ newId: idOf('again') });
  expect(remove()).toEqual([]);
  expect(image.queues.get('jobs').id).toBe(idOf('again'));
});

test('a queue can give up one topic and keep the rest', () => {
  const { image, commit, addTopic, alter } = setUp();
  addTopic('mail');
  alter({ topics: [ref('orders'), ref('mail')] });
  commit((txn) =>
    deleteQueue(image, { ...ref('jobs'), stateTopicIds: [image.topics.get(STATE_TOPIC).id] }, txn),
  );
  expect(image.topicsOf(image.queues.get('jobs'))).toMatchObject([{ name: 'mail' }]);
});

test('a state topic grows, takes a new minimum, moves and is deleted in the same transaction as its topic', () => {
  const { image, commit, alter, statesOf, layoutOf } = setUp();
  alter(READS_ORDERS);
  const change = {
    ...ref('orders'),
    partitions: 5,
    setConfig: { 'min.insync.replicas': '1' },
    resetConfig: [],
  };
  commit((txn) => alterTopic(image, change, txn));
  expect(layoutOf(STATE_TOPIC)).toEqual(layoutOf('orders'));
  expect(image.topics.get(STATE_TOPIC)).toMatchObject({
    partition_count: 5,
    config: { 'min.insync.replicas': '1' },
    queue_start: { partition_count: 3 },
  });

  const resize = (topic: string) =>
    commit((txn) => alterMoves(image, { kind: 'resize', topic, replicationFactor: 2, throttle: 500 }, txn));
  resize('orders');
  expect(statesOf(STATE_TOPIC).map(({ move }) => move)).toEqual(statesOf('orders').map(({ move }) => move));
  expect(() => resize(STATE_TOPIC)).toThrow(/is internal/);

  commit((txn) => deleteTopic(image, ref('orders'), txn));
  expect([image.topics.size, image.deletions.size, image.queues.size]).toEqual([0, 2, 1]);
});

test.each([
  ['its queue is missing', false, (txn) => txn.remove(KEYS.queue('jobs'))],
  ['its topic is missing', false, (txn) => txn.remove(KEYS.topic('orders'))],
  [
    'an older queue has the name',
    false,
    (txn) => txn.put(KEYS.queue('jobs'), { id: 'x', generation: 0, version: 0 }),
  ],
  ['its queue was deleted', true, (txn) => txn.put(KEYS.queue('jobs'), { ...ref('jobs'), deleted: true })],
  ['its queue was replaced', true, (txn) => txn.put(KEYS.queue('jobs'), { id: 'x', ...txn.stamp })],
  ['its topic was deleted', true, (txn) => txn.put(KEYS.deletion(idOf('orders')), { name: 'orders' })],
  ['its topic was replaced', true, (txn) => txn.putTopic({ name: 'orders', id: 'x' })],
])('when %s, a repair deletes the state topic: %s', (_, isDeleted, harm) => {
  const { image, commit, alter } = setUp();
  alter(READS_ORDERS);
  commit(harm);
  commit((txn) => findRepair(image, image.topics.get(STATE_TOPIC))?.(txn));
  expect(image.topics.has(STATE_TOPIC)).toBe(!isDeleted);
});

const choosing = (topic: string) => ({ setConfig: { 'errors.deadletterqueue.topic.name': topic } });

test('a compacted topic cannot be chosen for dead letters, by name or by default', () => {
  const { addTopic, alter } = setUp();
  addTopic('jobs.dead-letters', { config: { 'cleanup.policy': 'compact,delete' } });
  addTopic('plain', { config: { 'cleanup.policy': 'delete' } });
  expect(() => alter()).toThrow('which is compacted');
  expect(() => alter({ ...choosing('orders'), compactsByDefault: true })).toThrow('which is compacted');
  alter({ ...choosing('plain'), compactsByDefault: true });
  expect(() => alter(choosing('jobs.dead-letters'))).toThrow('which is compacted');
});

test('a dead-letter topic keeps everything, whoever creates it, and cannot become compacted', () => {
  const { image, commit, addTopic, alter } = setUp();
  const compact = { 'cleanup.policy': 'compact' };
  const change = (name: string, request: object) =>
    commit((txn) => alterTopic(image, { ...ref(name), setConfig: {}, resetConfig: [], ...request }, txn));
  alter(choosing('dead'));
  expect(() => addTopic('dead', { config: compact })).toThrow('cannot be compacted');
  addTopic('dead', { config: { 'retention.bytes': '5000' } });
  expect(image.topics.get('dead').config).toEqual({
    'cleanup.policy': 'delete',
    'retention.ms': '-1',
    'retention.bytes': '5000',
  });
  expect(() => change('dead', { setConfig: compact })).toThrow('cannot be compacted');
  change('dead', { resetConfig: 'all' });
  change('orders', { setConfig: compact });
  expect(['dead', 'orders'].map((name) => image.topics.get(name).config)).toEqual([
    { 'cleanup.policy': 'delete' },
    compact,
  ]);
});

describe('the dead-letter topic of a topic with a schema', () => {
  const KEY = 'value.schema.validation';
  const LETTERS = 'jobs.dead-letters';

  function setUpSettings() {
    const cluster = setUp();
    const change = (name: string, request: object) =>
      cluster.commit((txn) => alterTopic(cluster.image, { ...ref(name), resetConfig: [], ...request }, txn));
    return {
      ...cluster,
      change,
      set: (name: string, value: string) => change(name, { setConfig: { [KEY]: value } }),
      settingOf: (name: string) => cluster.image.topics.get(name).config[KEY],
    };
  }

  test.each([
    'queue letters setting',
    'queue setting letters',
    'letters queue setting',
    'letters setting queue',
    'setting queue letters',
    'setting letters queue',
  ])('is read as JSON after the steps: %s', (order) => {
    const { alter, addTopic, set, settingOf } = setUpSettings();
    const steps = {
      queue: () => alter(READS_ORDERS),
      letters: () => addTopic(LETTERS),
      setting: () => set('orders', 'true'),
    };
    for (const step of order.split(' ')) steps[step]();
    expect(settingOf(LETTERS)).toBe('false');
  });

  test('is read as JSON once a queue chooses it, and so are its own dead letters', () => {
    const { alter, addTopic, set, settingOf } = setUpSettings();
    for (const name of ['failed', 'second.dead-letters', LETTERS]) addTopic(name);
    alter({ name: 'second', newId: idOf('second'), topics: [ref('failed')] });
    set('orders', 'true');
    alter({ ...READS_ORDERS, validateOnly: true });
    expect(settingOf(LETTERS)).toBeUndefined();
    alter(READS_ORDERS);
    expect(settingOf('failed')).toBeUndefined();
    alter({ setConfig: { 'errors.deadletterqueue.topic.name': 'failed' } });
    expect(['failed', 'second.dead-letters'].map(settingOf)).toEqual(['false', 'false']);
  });

  test('keeps the value that a user has set', () => {
    const { alter, addTopic, set, settingOf } = setUpSettings();
    addTopic(LETTERS, { config: { [KEY]: 'true' } });
    alter(READS_ORDERS);
    set('orders', 'true');
    expect(settingOf(LETTERS)).toBe('true');
  });

  test('stays without the setting once a user has removed it', () => {
    const { alter, addTopic, change, set, settingOf } = setUpSettings();
    set('orders', 'true');
    alter(READS_ORDERS);
    addTopic(LETTERS);
    change(LETTERS, { resetConfig: [KEY] });
    set('orders', 'false');
    addTopic('refunds', { config: { [KEY]: 'true' } });
    alter({ topics: [ref('refunds')], setConfig: { 'share.delivery.count.limit': '7' } });
    expect(settingOf(LETTERS)).toBeUndefined();
  });
});
