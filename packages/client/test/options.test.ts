import { expect, test } from 'vitest';
import { Admin, Consumer, getHeader, Producer } from '../src/index.ts';

// Nothing here gets as far as a request.
const bootstrap = '127.0.0.1:1';
const partition = { topic: 't', partition: 0 };

test.each([
  [Consumer, { groupId: 'g' }, 'Consumer does not take "groupId". Use group.'],
  [Consumer, { 'group.id': 'g' }, 'Use group.'],
  [Consumer, { gruop: 'g' }, 'Use group.'],
  [Consumer, { fromBeginning: true }, 'Use from.'],
  [Consumer, { autocommit: false }, 'Use autoCommit.'],
  [Consumer, { sessionTimeout: 1 }, 'Use sessionTimeoutMs.'],
  [Consumer, { valueDeserialiser: String }, 'Use valueDeserializer.'],
  [Consumer, { autoCommit: 'false' }, "autoCommit is 'false'. Use true or false."],
  [Consumer, { from: 'end' }, "from is 'end'. Use 'earliest' or 'latest' or 'none'."],
  [Consumer, { isolation: 'uncommitted' }, "isolation is 'uncommitted'"],
  [Consumer, { valueDeserializer: 'json' }, "valueDeserializer is 'json'. Use a function."],
  [Producer, { linger: 5 }, 'Use lingerMs.'],
  [Producer, { lingerMs: '5' }, "lingerMs is '5'"],
  [Producer, { idempotent: true }, 'It takes bootstrap, auth,'],
  [Producer, { compression: 'snappy' }, "Use 'gzip' or 'none'."],
  [Admin, { brokers: [bootstrap] }, 'Use bootstrap.'],
  [Admin, { ssl: true }, 'Use tls.'],
  [Admin, { tls: { serverName: 'a' } }, 'Use servername.'],
  [Admin, { auth: { user: 'a', password: 'b' } }, 'Use username.'],
])('a constructor refuses a wrong option by name (%#)', (Class, options, message) => {
  expect(() => new Class({ bootstrap, ...options })).toThrow(message);
});

test.each([Admin, Consumer, Producer])('a constructor with no options says what it takes (%#)', (Class) => {
  expect(() => new Class()).toThrow('takes an object, with any of bootstrap');
});

test.each([
  [() => new Producer({ bootstrap }).send({ topic: 't', messages: [] }), '"messages". Use value.'],
  [() => new Producer({ bootstrap }).send({ topic: 't', value: 1, Key: 'a' }), 'Use key.'],
  [() => new Producer({ bootstrap }).transact([{ topic: 't', value: 1, header: {} }]), 'Use headers.'],
  [() => new Producer({ bootstrap }).transact([], { consumers: [] }), 'Use consumer.'],
  [() => new Consumer({ bootstrap }).subscribe({ topic: 't' }), 'takes names and regular expressions'],
  [() => new Consumer({ bootstrap }).subscribe('t', { from: 'latest' }), 'go to the Consumer'],
  [() => new Consumer({ bootstrap }).subscribe('a', 'b'), 'one topic or a list'],
  [() => new Consumer({ bootstrap }).assign([{ ...partition, ofset: 5 }]), 'Use offset.'],
  [() => new Consumer({ bootstrap }).pause([{ topic: 't' }]), 'The partition is undefined'],
  [() => new Consumer({ bootstrap }).resume('t'), 'takes a list'],
  [() => new Admin({ bootstrap }).createTopic({ name: 't', numPartitions: 3 }), 'Use partitions.'],
  [() => new Admin({ bootstrap }).createTopic({ name: 't', partitions: Number.NaN }), '"partitions" is NaN'],
  [() => new Admin({ bootstrap }).alterTopic('t', { configEntries: [] }), 'Use config.'],
  [() => new Admin({ bootstrap }).deleteTopic('t', { dryRun: true }), 'does not take "dryRun"'],
  [() => new Admin({ bootstrap }).balance({ dryrun: true }), 'Use dryRun.'],
  [() => new Admin({ bootstrap }).resetOffsets('g', { topic: 't', partition: 0, to: 0 }), 'Use partitions.'],
  [() => new Admin({ bootstrap }).deleteAcls({ principle: 'User:a' }), 'Use principal.'],
])('a method refuses a wrong option by name (%#)', async (call, message) => {
  await expect(async () => call()).rejects.toThrow(message);
});

test('getHeader gives the last header of a name, and tells a null one from a missing one', () => {
  const pairs = [
    ['a', '1'],
    ['b', null],
    ['a', '2'],
  ];
  const record = { headers: pairs.map(([key, value]) => ({ key, value })) };
  expect(['a', 'b', 'A'].map((name) => getHeader(record, name))).toEqual(['2', null, undefined]);
});
