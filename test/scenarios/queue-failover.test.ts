import { expect, test } from 'vitest';
import { attemptsIn, receiptsOf, simulateQueue, watch } from '../simulation/queue.ts';
import { STORE } from '../simulation/world/network.ts';

const LOCK_MS = 20_000;

/** The job `a` is locked, and `b` waits. */
async function withOneLock(...settings: Parameters<typeof simulateQueue>) {
  const world = await simulateQueue({ lockMs: LOCK_MS, ...settings[0] }, settings[1]);
  await world.orders.write(['a', 'b']);
  const [{ receipt }] = await world.receive({ maxRecords: 1 });
  return { ...world, receipt, lockedMs: world.time.nowMs };
}

test('a settlement whose leader dies before the commit is not confirmed, and can be sent again', async () => {
  const { state, time, network, receipt, beginSettle, settle, failOver, drain } = await withOneLock();
  const mend = network.impose('drop', ({ from, route }) => from === 'broker-1' && route === 'replica-fetch');
  const { endOffset } = state.logOn(1);
  const first = watch(beginSettle({ accept: [receipt] }, 1));
  await time.runUntil(() => state.logOn(1).endOffset > endOffset);
  await time.runFor(500);
  expect(first.ended).toBe(false);

  time.after(10, mend);
  await failOver();
  expect(await settle({ accept: [receipt] })).toEqual([]);
  expect(attemptsIn(await drain({ waitMs: 2 * LOCK_MS }))).toEqual(['b#1']);
});

test('a settlement whose leader dies after the commit stands, and is not reported as refused', async () => {
  const { state, time, network, receipt, beginSettle, settle, failOver, drain } = await withOneLock();
  const { leadership } = state.replicaOn(1);
  const { highWatermark } = leadership;
  const mend = network.impose(
    'drop',
    ({ from, to, route }) => from === 'broker-1' && to === 'broker-3' && route !== 'replica-fetch',
  );
  const first = watch(beginSettle({ accept: [receipt] }, 3));
  await time.runUntil(() => leadership.highWatermark > highWatermark);
  time.after(10, mend);
  await failOver();
  await time.runUntil(() => first.ended);

  expect(first.error?.retriable || first.reply.length === 0).toBe(true);
  expect(await settle({ accept: [receipt] })).toEqual(['LOCK_LOST']);
  expect(attemptsIn(await drain({ waitMs: 2 * LOCK_MS }))).toEqual(['b#1']);
});

test('a lock and its receipt survive failovers', async () => {
  const { receipt, settle, failOver, drain } = await withOneLock();
  await failOver();
  expect(attemptsIn(await drain())).toEqual(['b#1']);
  await failOver();
  expect(await settle({ accept: [receipt] })).toEqual([]);
  expect(await drain({ waitMs: 2 * LOCK_MS })).toEqual([]);
});

test('an extended lock holds for its time through a failover, and its expiry counts the attempt', async () => {
  const { time, receipt, lockedMs, settle, receive, failOver, drain } = await withOneLock({ lockMs: 2000 });
  expect(await settle({ extend: [{ receipt, lockMs: LOCK_MS }] })).toEqual([]);
  await failOver();
  await drain();

  const again = await receive({ waitMs: 2 * LOCK_MS });
  expect(attemptsIn(again)).toEqual(['a#2']);
  expect(time.nowMs - lockedMs).toBeGreaterThanOrEqual(LOCK_MS);
  expect(await settle({ accept: [receipt] })).toEqual(['LOCK_LOST']);
  expect(await settle({ accept: receiptsOf(again) })).toEqual([]);
});

test("a release's delay holds through a power cut everywhere", async () => {
  const { cluster, orders, state, time, receipt, lockedMs, settle, receive, drain } = await withOneLock();
  await settle({ release: [{ receipt, delayMs: 30_000 }] });
  cluster.cutPower(1, 2, 3);
  await cluster.start(1, 2, 3);
  await time.runUntil(() => orders.isHealthy && state.isHealthy);

  expect(attemptsIn(await drain())).toEqual(['b#1']);
  expect(attemptsIn(await receive({ waitMs: 60_000 }))).toEqual(['a#2']);
  expect(time.nowMs - lockedMs).toBeGreaterThanOrEqual(30_000);
  expect(time.nowMs - lockedMs).toBeLessThan(31_000);
});

test('a leader that is cut off can neither deliver nor confirm', async () => {
  const { cluster, orders, time, receipt, beginReceive, beginSettle, settle, drain } = await withOneLock();
  const mend = cluster.isolate(1);
  const received = watch(beginReceive({ via: 1 }));
  const settled = watch(beginSettle({ reject: [{ receipt }] }, 1));
  await time.runUntil(() => orders.state.leader > 1);
  expect([received.reply ?? [], settled.reply]).toEqual([[], undefined]);

  expect(await settle({ accept: [receipt] }, 2)).toEqual([]);
  const [job] = await time.settle(beginReceive({ via: 2 }));
  expect(job).toMatchObject({ value: 'b', attempt: 1 });
  mend();
  await time.runUntil(() => received.ended && settled.ended && orders.isHealthy);
  expect(received.reply ?? []).toEqual([]);
  expect(settled.reply).not.toEqual([]);
  expect(await settle({ accept: [job.receipt] }, 1)).toEqual([]);
  expect(await drain({ waitMs: 2 * LOCK_MS })).toEqual([]);
});

/** Broker 1 goes on leading the records, but its replica of their state has failed. */
async function withStateElsewhere() {
  const world = await withOneLock();
  const { cluster, orders, state, time, receipt, beginSettle } = world;
  cluster.disk(1).failWrites('EIO', state.folder);
  state.replicaOn(1).fail(state.logOn(1), Object.assign(new Error('simulated'), { code: 'EIO' }));
  await time.runUntil(() => state.state.leader > 1);
  expect(await time.settle(beginSettle({ extend: [{ receipt }] }))).toEqual([]);
  expect([orders.state.leader, state.state.leader]).toEqual([1, 2]);
  return world;
}

test('a queue works while another broker leads its state, and when that broker dies', async () => {
  const { cluster, orders, state, time, receipt, receive, settle, drain } = await withStateElsewhere();
  const second = await receive();
  expect(attemptsIn(second)).toEqual(['b#1']);
  expect(await settle({ accept: [receipt] })).toEqual([]);

  cluster.kill(2);
  await time.runUntil(() => state.state.leader === 3);
  await cluster.start(2);
  await time.runUntil(() => state.isr.includes(2));
  expect(orders.state.leader).toBe(1);
  expect(await settle({ accept: receiptsOf(second) })).toEqual([]);
  expect(await drain({ waitMs: 2 * LOCK_MS })).toEqual([]);
});

test("a replaced leader that still reaches the state's leader is fenced", async () => {
  const { cluster, orders, time, network, receipt, beginReceive, beginSettle, receive, settle } =
    await withStateElsewhere();
  // It keeps its lease, and does not hear of its successor.
  network.impose('hold', ({ from, to, route }) => from === STORE && to === 'broker-1' && route === 'read');
  const target = { topic: 'orders', partition: 0, replicas: [2, 3] };
  watch(cluster.ask(2, ({ moves }) => moves.reassign([target])));
  await time.runUntil(() => orders.replicaOn(2).leadership);
  expect(attemptsIn(await receive({ via: 2, waitMs: 10_000 }))).toEqual(['b#1']);
  expect(await settle({ accept: [receipt] }, 2)).toEqual([]);

  expect(orders.replicaOn(1).leadership).toBeDefined();
  const received = watch(beginReceive({ via: 1 }));
  const settled = watch(beginSettle({ release: [{ receipt }] }, 1));
  await time.runUntil(() => received.ended && settled.ended);
  expect(received.reply ?? []).toEqual([]);
  expect(settled.reply).not.toEqual([]);
});

test('a wiped store gets the queue back, with its settings, its locks and its progress', async () => {
  const { cluster, orders, state, time, receipt, settle, drain, describe } = await withOneLock({
    maxAttempts: 7,
  });
  await drain();
  cluster.kill('controller-1', 1, 2, 3);
  cluster.store.flush();
  await cluster.start('controller-1', 1, 2, 3);
  await time.runUntil(() => orders.state.generation === 1 && orders.isHealthy && state.isHealthy);

  expect(await describe()).toMatchObject({ topics: ['orders'], maxAttempts: 7, locked: 1, waiting: 0 });
  expect(await settle({ accept: [receipt] })).toEqual([]);
  await orders.write('c');
  expect(attemptsIn(await drain({ waitMs: 2 * LOCK_MS }))).toEqual(['c#1']);
});

test('a receipt with any one character changed settles nothing', async () => {
  const { receipt, receive, settle, describe } = await withOneLock({ lockMs: 600_000 });
  await receive();
  const forged = [...receipt].map(
    (character, at) => receipt.slice(0, at) + (character === '1' ? '0' : '1') + receipt.slice(at + 1),
  );
  for (const one of forged) expect(await settle({ accept: [one] }), one).toHaveLength(1);
  expect(await describe()).toMatchObject({ locked: 2 });
  expect(await settle({ accept: [receipt] })).toEqual([]);
});
