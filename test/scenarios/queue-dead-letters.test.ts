import { expect, test } from 'vitest';
import { createPartitions } from '../simulation/partition.ts';
import { attemptsIn, partitionsOf, simulateQueue, watch } from '../simulation/queue.ts';

/** The job `a` is locked. Brokers 4 and 5 hold the dead letters and nothing else of the queue. */
async function withDeadLettersApart(settings = {}) {
  const world = await simulateQueue(
    { deadLetterTopic: 'dead', lockMs: 600_000, ...settings },
    { brokers: 5, topic: { replicationFactor: 3, assignments: [[1, 2, 3]] } },
  );
  const { cluster, orders, time, receive, describe } = world;
  const [dead] = await createPartitions(cluster, {
    name: 'dead',
    replicationFactor: 2,
    assignments: [[4, 5]],
  });
  await time.runUntil(() => dead.isHealthy);
  await orders.write(['a', 'b'], { key: 'k' });
  const [{ receipt }] = await receive({ maxRecords: 1 });
  return {
    ...world,
    dead,
    receipt,
    /** Dead letters are written after their settlement is confirmed. */
    async countDeadLater() {
      await time.runFor(40_000);
      return (await describe()).dead;
    },
  };
}

const isFromTo = (from: number, to: number) => (message) =>
  message.from === `broker-${from}` && message.to === `broker-${to}`;

const LETTER = { value: 'a', queue: 'work', offset: 0, attempts: 1, cause: 'rejected', reason: 'bad' };

test('a leader that dies between writing a dead letter and noting that leaves exactly one', async () => {
  const { dead, time, network, receipt, beginSettle, failOver, deadLetters, countDeadLater, redrive, drain } =
    await withDeadLettersApart();
  watch(beginSettle({ reject: [{ receipt, reason: 'bad' }] }, 1));
  await time.runUntil(() => dead.logOn(4).endOffset === 1);
  time.after(200, network.impose('drop', isFromTo(4, 1)));
  await time.runUntil(() => dead.isHealthy);
  await failOver();

  expect(await countDeadLater()).toBe(1);
  expect(await deadLetters('dead')).toMatchObject([LETTER]);
  expect(await redrive()).toBe(1);
  expect(attemptsIn(await drain()).sort()).toEqual(['a#1', 'b#1']);
});

test("a dead leader's write that arrives after its successor's leaves exactly one dead letter", async () => {
  const { cluster, orders, dead, time, network, receipt, beginSettle, deadLetters, countDeadLater } =
    await withDeadLettersApart();
  const requests: string[] = [];
  const deliver = network.impose('hold', (message) => {
    const isWrite = isFromTo(1, 4)(message) && /append/.test(message.route);
    if (isWrite) requests.push(message.route);
    return isWrite;
  });
  watch(beginSettle({ reject: [{ receipt, reason: 'bad' }] }, 1));
  await time.runUntil(() => requests.length > 0);
  cluster.kill(1);
  await time.runUntil(() => orders.state.leader > 1 && dead.logOn(4).endOffset === 1);
  deliver();

  expect(await countDeadLater()).toBe(1);
  expect(await deadLetters('dead')).toMatchObject([LETTER]);
});

test('a dead letter whose own leader dies before it answers is written once', async () => {
  const { cluster, dead, time, receipt, beginSettle, deadLetters, countDeadLater } =
    await withDeadLettersApart();
  watch(beginSettle({ reject: [{ receipt, reason: 'bad' }] }));
  await time.runUntil(() => dead.logOn(5).endOffset === 1);
  cluster.kill(4);

  expect(await countDeadLater()).toBe(1);
  expect(await deadLetters('dead')).toMatchObject([LETTER]);
});

test('a dead job waits for its dead-letter topic through a failover and retention, and holds up no other', async () => {
  const { cluster, orders, time, receipt, settle, drain, failOver, deadLetters, countDeadLater } =
    await withDeadLettersApart();
  await cluster.call((broker) => broker.alterTopic('orders', { config: { 'retention.ms': '1' } }));
  cluster.kill(4, 5);
  expect(await settle({ reject: [{ receipt, reason: 'bad' }] })).toEqual([]);
  expect(attemptsIn(await drain())).toEqual(['b#1']);
  await failOver();
  await orders.write('c');
  expect(attemptsIn(await drain())).toEqual(['c#1']);
  await time.runFor(70_000);

  await cluster.start(4, 5);
  expect(await countDeadLater()).toBe(1);
  expect(await deadLetters('dead')).toMatchObject([LETTER]);
});

test('a dead-letter topic that was deleted is made again, and only its new letters are sent back', async () => {
  const { cluster, time, receipt, settle, receive, drain, redrive, deadLetters, countDeadLater, describe } =
    await withDeadLettersApart();
  await settle({ reject: [{ receipt }] });
  expect(await countDeadLater()).toBe(1);
  await cluster.call((broker) => broker.deleteTopic('dead'));

  const [second] = await receive();
  await settle({ reject: [{ receipt: second.receipt }] });
  await time.runUntil(() => partitionsOf(cluster, 'dead').length > 0);
  await countDeadLater();
  expect(await deadLetters('dead')).toMatchObject([{ value: 'b', offset: 1 }]);
  expect(await redrive()).toBe(1);
  expect(await drain()).toMatchObject([{ value: 'b', offset: 1, attempt: 1 }]);
  expect(await describe()).toMatchObject({ dead: 0, waiting: 0 });
});

test('a redriven job comes back once, after retention has deleted its record and through a failover', async () => {
  const { cluster, orders, time, receipt, settle, drain, redrive, failOver, describe } =
    await withDeadLettersApart();
  await settle({ reject: [{ receipt }] });
  await drain();
  await cluster.call((broker) => broker.alterTopic('orders', { config: { 'retention.ms': '1' } }));
  await time.runUntil(() => orders.logOn(1).startOffset === 2, 120_000);

  expect([await redrive(), await redrive()]).toEqual([1, 0]);
  await failOver();
  expect(await drain()).toMatchObject([{ value: 'a', offset: 0, attempt: 1 }]);
  await failOver();
  expect([await redrive(), await drain()]).toEqual([0, []]);
  expect(await describe()).toMatchObject({ dead: 0, waiting: 0, locked: 0 });
});

test('a job that kills every worker runs out of attempts, however often its leader changes', async () => {
  const { orders, time, receive, failOver, deadLetters } = await simulateQueue({
    maxAttempts: 3,
    lockMs: 1000,
  });
  await orders.write('a');
  for (const attempt of [1, 2, 3]) {
    expect(await receive({ waitMs: 10_000 })).toMatchObject([{ attempt }]);
    await failOver();
  }
  // No worker asks, and the last lock must still expire.
  await time.runFor(10_000);
  expect(await deadLetters()).toMatchObject([{ value: 'a', cause: 'lock-expired', attempts: 3 }]);
  expect(await receive()).toEqual([]);
});

test('jobs as large as their topic allows become dead letters, and come back', async () => {
  const { orders, time, receive, settle, redrive, drain, deadLetters } = await simulateQueue(
    {},
    { walBytes: 2 ** 24, topic: { config: { 'max.message.bytes': '2000000' } } },
  );
  await orders.write('x'.repeat(1_999_900));
  await orders.write(Array.from({ length: 500 }, () => 'y'.repeat(1000)));
  const reject = (await receive()).map(({ receipt }) => ({ receipt, reason: '€'.repeat(1000) }));
  expect(await settle({ reject })).toEqual([]);
  await time.runFor(5000);

  expect((await deadLetters()).length).toBe(501);
  expect([await redrive(), (await drain()).length]).toEqual([501, 501]);
});

test.each([
  ['gains a partition', (broker) => broker.alterTopic('dead', { partitions: 2 })],
  ['is replaced', ({ queues }) => queues.alter('work', { deadLetterTopic: null })],
])('a dead letter is not written again if its topic %s before the write is noted', async (_, change) => {
  const { cluster, time, network, add, receive, beginSettle, dead, deadLetters, countDeadLater } =
    await withDeadLettersApart();
  await cluster.call((broker) => broker.alterTopic('orders', { partitions: 2 }));
  await add([{ value: 'c', partition: 1 }]);
  const { receipt } = (await receive()).find(({ value }) => value === 'c');
  const { leader } = partitionsOf(cluster, 'orders')[1].state;
  watch(beginSettle({ reject: [{ receipt }] }, leader));
  await time.runUntil(() => dead.logOn(4).endOffset === 1);
  network.impose('drop', isFromTo(4, leader));
  await cluster.call(change, 5);
  cluster.kill(leader);

  expect(await countDeadLater()).toBe(1);
  expect([...(await deadLetters('dead')), ...(await deadLetters())].map(({ value }) => value)).toEqual(['c']);
});

test('a redrive counts the dead letters that retention has removed, and sends back the rest', async () => {
  const { cluster, dead, time, receipt, settle, receive, drain, countDeadLater } =
    await withDeadLettersApart();
  const retainFor = (ms: string) =>
    cluster.call((broker) => broker.alterTopic('dead', { config: { 'retention.ms': ms } }));
  await settle({ reject: [receipt] });
  await retainFor('1');
  await time.runUntil(() => dead.logOn(4).startOffset === 1, 400_000);
  await retainFor('-1');
  const [second] = await receive();
  await settle({ reject: [second.receipt] });

  expect(await countDeadLater()).toBe(2);
  expect(await cluster.call(({ queues }) => queues.redrive('work'))).toEqual({ redriven: 1, missing: 1 });
  expect(attemptsIn(await drain())).toEqual(['b#1']);
  expect(await countDeadLater()).toBe(0);
});
