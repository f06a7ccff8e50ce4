import { once } from 'node:events';
import {
  Consumer,
  DEAD_LETTER_HEADERS,
  DELIVER_AT_HEADER,
  DeserializationError,
  getHeader,
  LockLostError,
  Producer,
  RejectJob,
  RetryJob,
  Worker,
} from '@highwater/client';
import { expect, onTestFinished, test } from 'vitest';
import { range, sharedCluster } from '../support/client.ts';
import { eventually } from '../support/commands.ts';
import { gate, startProxy } from '../support/proxy.ts';

const shared = sharedCluster();
const sorted = (values: number[]) => values.toSorted((a, b) => a - b);
const counts = (queue: string, expected: object) =>
  eventually(async () =>
    expect(await shared.admin.describeQueue(queue)).toMatchObject({
      waiting: 0,
      delayed: 0,
      locked: 0,
      dead: 0,
      ...expected,
    }),
  );

/** Runs a worker of the queue that is named after the topic. `runs` has each call's value and attempt. */
function start(topic: string, handler = (_job) => {}, options = {}) {
  const [runs, warnings, failures, accepted] = [[], [], [], []];
  const worker = new Worker({
    bootstrap: shared.cluster.bootstrap,
    queue: topic,
    topics: topic,
    maxWaitMs: 100,
    handler(job) {
      runs.push(`${job.value}#${job.attempt}`);
      return handler(job);
    },
    onWarning: (warning) => warnings.push(warning),
    onFailure: (error) => failures.push(error),
    onSettled: ({ value }, outcome) => outcome === 'accepted' && accepted.push(value),
    ...options,
  });
  const ended = worker.run().catch((error) => error);
  onTestFinished(() => worker.close({ timeoutMs: 0 }));
  return { worker, ended, runs, warnings, failures, accepted };
}

async function read(topic: string, count: number) {
  await using consumer = new Consumer({
    bootstrap: shared.cluster.bootstrap,
    valueDeserializer: String,
  }).subscribe(topic);
  const records = [];
  for await (const record of consumer) if (records.push(record) === count) break;
  return records;
}

test('a slow job keeps its lock and holds up no other, and a worker takes only what it can start', async () => {
  const topic = await shared.topicWith(50);
  const proxy = await startProxy(shared.cluster.url);
  const [slow, rest] = [gate(), gate()];
  const options = { bootstrap: proxy.address, concurrency: 3, lockMs: 1_200 };
  const { runs, accepted, warnings } = start(
    topic,
    ({ value }) => (value === 0 ? slow : rest).opened,
    options,
  );
  await counts(topic, { locked: 3, waiting: 47 });
  rest.open();
  await eventually(() => expect(accepted).toHaveLength(49));
  const renewals = () => proxy.requests.filter(({ body }) => body.includes('"extend"'));
  await eventually(() => expect(renewals().length).toBeGreaterThan(3));
  slow.open();
  await counts(topic, {});
  expect([runs.toSorted(), warnings]).toEqual([
    range(50)
      .map((value) => `${value}#1`)
      .sort(),
    [],
  ]);
});

test("a handler's error decides what becomes of its job, and dead letters can be sent back", async () => {
  const topic = await shared.topicWith(4);
  await using producer = new Producer({ bootstrap: shared.cluster.bootstrap });
  await producer.send({ topic, value: Buffer.from('{not json') });
  await shared.admin.alterQueue(topic, { maxAttempts: 2, backoff: { initialMs: 10 } });
  let isMended = false;
  const retriedMs = [];
  const { runs, failures, accepted } = start(topic, ({ value, attempt }) => {
    if (isMended) return;
    if (value === 1) throw new Error('The printer is on fire.');
    if (value === 2) throw new RejectJob('No such address.');
    if (value === 3 && retriedMs.push(Date.now()) && attempt === 1)
      throw new RetryJob('Busy.', { delayMs: 300 });
  });
  await counts(topic, { dead: 3 });
  expect(runs.toSorted()).toEqual(['0#1', '1#1', '1#2', '2#1', '3#1', '3#2']);
  expect(retriedMs[1] - retriedMs[0]).toBeGreaterThanOrEqual(299);
  expect(failures.filter((error) => error instanceof DeserializationError)).toHaveLength(2);
  const { offset, attempts, cause, reason } = DEAD_LETTER_HEADERS;
  const letters = (await read(`${topic}.dead-letters`, 3)).map((letter) =>
    [offset, attempts, cause, reason].map((name) => getHeader(letter, name)).join(' '),
  );
  expect(letters.sort()).toEqual([
    '1 2 released The printer is on fire.',
    '2 1 rejected No such address.',
    expect.stringMatching(/^4 2 released The value at offset 4 of .* cannot be read \(.*\)\.$/),
  ]);

  isMended = true;
  expect(await shared.admin.redriveQueue(topic)).toEqual({ redriven: 3, missing: 0 });
  await eventually(() => expect(sorted(accepted)).toEqual(range(4)));
  await counts(topic, { dead: 1 });
});

test('a record with a delay or a time waits for it, also from a transaction', async () => {
  const topic = await shared.topicWith(0);
  await using producer = new Producer({ bootstrap: shared.cluster.bootstrap });
  const earlyMs = [];
  const noteTime = (job) => earlyMs.push(Number(getHeader(job, DELIVER_AT_HEADER) ?? 0) - Date.now());
  const { accepted } = start(topic, noteTime);
  const inAnHour = new Date(Date.now() + 3_600_000);
  await producer.transact([{ topic, value: 0, deliverAt: inAnHour, headers: { a: 'b' } }]);
  const beforeMs = Date.now();
  await producer.send({ topic, value: 1, delayMs: 400, headers: { [DELIVER_AT_HEADER]: '5' } });
  await producer.send({ topic, value: 2 });
  await eventually(() => expect(sorted(accepted)).toEqual([1, 2]));
  await counts(topic, { delayed: 1 });
  expect(Math.max(...earlyMs)).toBeLessThanOrEqual(0);
  const [first, second] = await read(topic, 2);
  expect(first.headers).toEqual([
    { key: 'a', value: 'b' },
    { key: DELIVER_AT_HEADER, value: String(inAnHour.getTime()) },
  ]);
  expect(second.headers).toHaveLength(1);
  expect(Number(second.headers[0].value)).toBeGreaterThanOrEqual(beforeMs + 400);
});

test('a worker that is cut off aborts its job, and does not settle it once it is back', async () => {
  const topic = await shared.topicWith(1);
  let isCutOff = false;
  const proxy = await startProxy(shared.cluster.url, () => (isCutOff ? 'lose-request' : undefined));
  const events = [];
  const done = gate();
  const first = start(
    topic,
    async ({ signal }) => {
      isCutOff = true;
      await once(signal, 'abort');
      events.push(signal.reason);
      await done.opened;
    },
    { bootstrap: proxy.address, lockMs: 800 },
  );
  await eventually(() => expect(isCutOff).toBe(true));
  start(topic, ({ attempt }) => events.push(attempt));
  await counts(topic, {});
  expect(events).toEqual([expect.any(LockLostError), 2]);
  isCutOff = false;
  done.open();
  await first.worker.close();
  expect(proxy.requests.filter(({ body }) => body.includes('"accept"'))).toEqual([]);
});

test('a settlement is sent again when its request or its reply is lost', async () => {
  const topic = await shared.topicWith(1);
  const faults = ['lose-request', 'lose-reply'];
  const proxy = await startProxy(shared.cluster.url, ({ url }) =>
    url.endsWith('/settle') ? faults.shift() : undefined,
  );
  const { worker, runs, warnings } = start(topic, undefined, { bootstrap: proxy.address });
  await eventually(() => expect(runs).toEqual(['0#1']));
  await worker.close();
  await counts(topic, {});
  expect(warnings.at(-1).message).toContain('A request whose reply was lost may have made it.');
});

test('workers that close in mid-stream leave no job locked, and cost none an attempt', async () => {
  const topic = await shared.topicWith(600, 3);
  const all = [];
  for (const _ of range(8)) {
    const { worker, ended, runs } = start(topic, () => void setImmediate(() => worker.close()), {
      concurrency: 20,
    });
    expect(await ended).toBeUndefined();
    all.push(...runs);
    expect(await shared.admin.describeQueue(topic)).toMatchObject({ locked: 0, waiting: 600 - all.length });
  }
  const { runs } = start(topic, undefined, { concurrency: 100 });
  await counts(topic, {});
  expect([...all, ...runs].sort()).toEqual(
    range(600)
      .map((value) => `${value}#1`)
      .sort(),
  );
});

test('close() runs the jobs of a receive that is in flight', async () => {
  const topic = await shared.topicWith(2);
  const held = gate();
  const proxy = await startProxy(shared.cluster.url, () => held.opened);
  const { worker, accepted } = start(topic, undefined, { bootstrap: proxy.address, concurrency: 5 });
  await eventually(() => expect(proxy.requests).toHaveLength(1));
  const closing = worker.close();
  held.open();
  await closing;
  expect(accepted).toEqual([0, 1]);
});

test("close()'s timeout aborts a handler that does not end, and frees its job at once", async () => {
  const topic = await shared.topicWith(1);
  await shared.admin.alterQueue(topic, { lockMs: 600_000, backoff: { initialMs: 600_000 } });
  let signal: AbortSignal;
  const { worker } = start(topic, (job) => new Promise(() => (signal = job.signal)));
  await eventually(() => expect(signal).toBeDefined());
  await worker.close({ timeoutMs: 50 });
  expect(signal.reason.message).toContain('closed before the handler ended');
  const { runs } = start(topic);
  await eventually(() => expect(runs).toEqual(['0#2']));
});

test('a worker waits for its topic, and ends when its queue is deleted', async () => {
  const queue = 'a/b ?ü';
  const { ended, warnings, runs } = start('later', ({ signal }) => once(signal, 'abort'), {
    queue,
    lockMs: 1_500,
  });
  await eventually(() => expect(warnings[0].message).toContain('do not exist: later'));
  await shared.admin.createTopic({ name: 'later', partitions: 1 });
  await shared.write('later', [7]);
  await eventually(() => expect(runs).toEqual(['7#1']));
  expect((await shared.admin.listQueues()).map(({ name }) => name)).toContain(queue);
  await shared.admin.deleteQueue(queue);
  expect(await ended).toMatchObject({ code: 'GROUP_ID_NOT_FOUND' });
});

test('a busy worker does not create its deleted queue anew', async () => {
  const topic = await shared.topicWith(3);
  const done = gate();
  const { ended, runs } = start(topic, () => done.opened);
  await eventually(() => expect(runs).toEqual(['0#1']));
  await shared.admin.deleteQueue(topic);
  done.open();
  expect(await ended).toMatchObject({ code: 'GROUP_ID_NOT_FOUND' });
  await expect(shared.admin.describeQueue(topic)).rejects.toMatchObject({ code: 'GROUP_ID_NOT_FOUND' });
});

test('when the leader that a worker talks to is killed, every job still runs, and a running one keeps its lock', async () => {
  const { cluster, admin } = shared;
  const topic = await shared.topicWith(2_000);
  const [{ leader }] = (await admin.describeTopic(topic)).partitions;
  const slow = gate();
  let killed: Promise<unknown>;
  const { worker, runs, accepted } = start(
    topic,
    ({ value }) => {
      if (value === 500) killed ??= cluster.kill(leader);
      return value === 0 ? slow.opened : undefined;
    },
    // The jobs of a receive whose reply dies with the broker come again when their short locks expire.
    { bootstrap: [cluster.urlOf(leader), ...cluster.urls], concurrency: 20, lockMs: 3_000 },
  );
  await eventually(() => expect(new Set(runs.map((run) => Number.parseInt(run, 10))).size).toBe(2_000));
  await killed;
  slow.open();
  await counts(topic, {});
  // The counts change before a settlement is replicated and answered, so only closing shows that it was confirmed.
  await worker.close();
  expect(runs.filter((run) => run.startsWith('0#'))).toEqual(['0#1']);
  expect(accepted).toContain(0);
  expect(new Set(accepted).size).toBe(accepted.length);
});

test('with create: false, a misspelt queue is an error, and is not created', async () => {
  const options = { bootstrap: shared.cluster.bootstrap, topics: await shared.topicWith(1), handler() {} };
  await expect(new Worker({ ...options, queue: 'typo', create: false }).run()).rejects.toThrow(
    'Queue "typo" does not exist.',
  );
  await expect(shared.admin.describeQueue('typo')).rejects.toMatchObject({ code: 'GROUP_ID_NOT_FOUND' });
});

test("a refused setting is named without a place in the client's JSON", async () => {
  await expect(shared.admin.alterQueue('typo', { maxAttempts: 0 })).rejects.toThrow(
    /^In maxAttempts: expected/,
  );
  await expect(shared.admin.resetQueue('typo', {})).rejects.toThrow(
    /^In the request: the field "to" is missing/,
  );
});
