import { expect, test } from 'vitest';
import { Admin, Consumer, getHeader, Producer, RetryJob, Worker } from '../src/index.ts';

// Nothing here gets as far as a request.
const bootstrap = '127.0.0.1:1';
const partition = { topic: 't', partition: 0 };
const work = { queue: 'q', topics: 't', handler() {} };
const delayed = (delay) => ({ topic: 't', value: 1, ...delay });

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
  [Worker, { ...work, topic: 't' }, 'Worker does not take "topic". Use topics.'],
  [Worker, { ...work, lockDuration: 5 }, 'Use lockMs.'],
  [Worker, { ...work, queue: undefined }, 'queue is undefined'],
  [Worker, { ...work, queue: '' }, "A queue's name cannot be empty."],
  [Worker, { ...work, topics: [] }, 'a list of 1 to 100 names'],
  [Worker, { ...work, topics: /t/ }, 'The topic is an object'],
  [Worker, { ...work, handler: undefined }, 'needs a handler'],
  [Worker, { ...work, concurrency: 0 }, 'concurrency is 0'],
  [Worker, { ...work, lockMs: 30 }, 'lockMs is 30. Use a whole number from 100 to 43200000.'],
  [Worker, { ...work, jobTimeoutMs: 0 }, 'jobTimeoutMs is 0'],
  [Worker, { ...work, create: 'no' }, 'Use true or false.'],
  [Worker, { ...work, maxAttempts: 3 }, 'Use admin.alterQueue(queue, { maxAttempts }).'],
  [Worker, { ...work, orderByKey: false }, 'Use admin.alterQueue(queue, { orderByKey }).'],
  [Admin, { brokers: [bootstrap] }, 'Use bootstrap.'],
  [Admin, { ssl: true }, 'Use tls.'],
  [Admin, { tls: { serverName: 'a' } }, 'Use servername.'],
  [Admin, { auth: { user: 'a', password: 'b' } }, 'Use username.'],
])('a constructor refuses a wrong option by name (%#)', (Class, options, message) => {
  expect(() => new Class({ bootstrap, ...options })).toThrow(message);
});

test.each([Admin, Consumer, Producer, Worker])(
  'a constructor with no options says what it takes (%#)',
  (Class) => {
    expect(() => new Class()).toThrow('takes an object, with any of bootstrap');
  },
);

test.each([
  [() => new Producer({ bootstrap }).send({ topic: 't', messages: [] }), '"messages". Use value.'],
  [() => new Producer({ bootstrap }).send({ topic: 't', value: 1, Key: 'a' }), 'Use key.'],
  [() => new Producer({ bootstrap }).transact([{ topic: 't', value: 1, header: {} }]), 'Use headers.'],
  [() => new Producer({ bootstrap }).transact([], { consumers: [] }), 'Use consumer.'],
  [() => new Producer({ bootstrap }).send(delayed({ delay: 5 })), 'Use delayMs.'],
  [() => new Producer({ bootstrap }).send(delayed({ delayMs: -1 })), 'delayMs is -1'],
  [() => new Producer({ bootstrap }).send(delayed({ delayMs: '5' })), "delayMs is '5'"],
  [() => new Producer({ bootstrap }).send(delayed({ delayMs: Date.now() })), 'ten years'],
  [() => new Producer({ bootstrap }).send(delayed({ deliverAt: 1_900_000_000 })), 'not seconds'],
  [() => new Producer({ bootstrap }).send(delayed({ deliverAt: Date.now() * 1_000 })), 'over ten years'],
  [() => new Producer({ bootstrap }).send(delayed({ deliverAt: new Date('soon') })), 'is Invalid Date'],
  [() => new Producer({ bootstrap }).transact([delayed({ delayMs: 1, deliverAt: 0 })]), 'Give one.'],
  [() => new RetryJob('busy', { delay: 5 }), 'Use delayMs.'],
  [() => new RetryJob('busy', { delayMs: Number.NaN }), 'delayMs is NaN'],
  [() => new Worker({ bootstrap, ...work }).close({ timeout: 5 }), 'Use timeoutMs.'],
  [() => new Admin({ bootstrap }).alterQueue('q', { attempts: 3 }), 'Use maxAttempts.'],
  [() => new Admin({ bootstrap }).redriveQueue('q', { dryRun: true }), 'does not take "dryRun"'],
  [
    () => new Consumer({ bootstrap }).subscribe({ topic: 't' }),
    'takes names, typed topics and regular expressions',
  ],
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
