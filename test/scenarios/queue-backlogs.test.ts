import { expect, test } from 'vitest';
import { limitsFor } from '../../packages/broker/src/core/queues/share-partition/limits.ts';
import { attemptsIn, receiptsOf, simulateQueue } from '../simulation/queue.ts';

/** More than twice what a share partition keeps in memory. */
const BACKLOG = 2.5 * limitsFor(1).delayedEntries;
const BATCH = 2000;
const ROOMY = { walBytes: 2 ** 22, tailCacheBytes: 2 ** 20 };

async function addAll(add: (jobs: never[]) => Promise<unknown>, jobs: object[]) {
  for (let at = 0; at < jobs.length; at += BATCH) await add(jobs.slice(at, at + BATCH) as never[]);
}

test('a backlog of delayed jobs holds up no fresh one, and each comes once and on time through failovers', async () => {
  const { time, add, receive, settle, failOver, describe } = await simulateQueue({}, ROOMY);
  const firstMs = time.wallMs() + 30_000;
  // The times are not in the order of the offsets.
  const dueMs = (index: number) => firstMs + ((index * 7919) % 20) * 500;
  await addAll(
    add,
    Array.from({ length: BACKLOG }, (_, index) => ({ value: `${index}`, deliverAtMs: dueMs(index) })),
  );
  async function expectFreshAtOnce(value: string) {
    const beganMs = time.nowMs;
    await add([{ value }]);
    const records = await receive();
    expect(attemptsIn(records)).toEqual([`${value}#1`]);
    expect(time.nowMs - beganMs).toBeLessThan(500);
    await settle({ accept: receiptsOf(records) });
  }
  await expectFreshAtOnce('before');
  await failOver();
  await expectFreshAtOnce('after');
  expect(await describe()).toMatchObject({ delayed: BACKLOG, waiting: 0, locked: 0 });

  const seen = new Set<number>();
  const lateness = { leastMs: Number.POSITIVE_INFINITY, mostMs: 0 };
  let [count, hasFailed] = [0, false];
  while (count < BACKLOG) {
    const records = await receive({ waitMs: 40_000 });
    expect(records).not.toEqual([]);
    for (const { offset } of records) {
      lateness.leastMs = Math.min(lateness.leastMs, time.wallMs() - dueMs(offset));
      lateness.mostMs = Math.max(lateness.mostMs, time.wallMs() - dueMs(offset));
      seen.add(offset);
    }
    count += records.length;
    if (count > BACKLOG / 2 && !hasFailed) {
      expect(lateness.mostMs).toBeLessThan(500);
      await failOver();
      hasFailed = true;
    }
    expect(await settle({ accept: receiptsOf(records) })).toEqual([]);
  }
  expect([seen.size, count]).toEqual([BACKLOG, BACKLOG]);
  expect(lateness.leastMs).toBeGreaterThanOrEqual(0);
  expect(await describe()).toMatchObject({
    delayed: 0,
    waiting: 0,
    partitions: [{ startOffset: BACKLOG + 2 }],
  });
});

test('a hot key with a long line holds up no other key, and keeps its order through failovers', async () => {
  const { add, receive, settle, drain, failOver, describe } = await simulateQueue(
    { orderByKey: true, lockMs: 600_000 },
    ROOMY,
  );
  await addAll(
    add,
    Array.from({ length: BACKLOG }, (_, index) => ({ value: `hot ${index}`, key: 'hot' })),
  );
  let held = await receive();
  expect(attemptsIn(held)).toEqual(['hot 0#1']);

  for (let offset = 1; offset <= 300; offset++) {
    if (offset % 100 === 1) {
      if (offset > 1) await failOver();
      await add([...'xyx'].map((key, index) => ({ value: `${key}${index}`, key })));
      expect(attemptsIn(await drain())).toEqual(['x0#1', 'y1#1', 'x2#1']);
    }
    await settle({ accept: receiptsOf(held) });
    held = await receive();
    expect(held).toMatchObject([{ offset, attempt: 1 }]);
  }
  expect(await describe()).toMatchObject({ locked: 1, waiting: BACKLOG - 301 });
});

test("a key's job waits behind one that is delayed among many, through a failover", async () => {
  const { time, add, drain, failOver } = await simulateQueue({ orderByKey: true }, ROOMY);
  const deliverAtMs = time.wallMs() + 30_000;
  const keys = Array.from({ length: BACKLOG }, (_, index) => `k${index}`);
  await addAll(
    add,
    keys.map((key) => ({ value: `first ${key}`, key, deliverAtMs })),
  );
  expect(await drain()).toEqual([]);
  await failOver();
  const followed = keys.filter((_, index) => index % 1000 === 0);
  await add([...followed, 'fresh'].map((key) => ({ value: `second ${key}`, key })));
  expect(attemptsIn(await drain())).toEqual(['second fresh#1']);

  await time.runFor(deliverAtMs - time.wallMs());
  const places = new Map((await drain()).map(({ value }, place) => [value, place]));
  expect(places.size).toBe(keys.length + followed.length);
  expect(followed.filter((key) => places.get(`second ${key}`) < places.get(`first ${key}`))).toEqual([]);
});

test('compaction keeps the state small, and keeps the jobs that are parked in it', async () => {
  const { state, time, add, receive, settle, redrive, drain, failOver } = await simulateQueue({}, ROOMY);
  const deliverAtMs = time.wallMs() + 60_000;
  await addAll(
    add,
    Array.from({ length: BACKLOG }, (_, index) => ({ value: `${index}`, deliverAtMs })),
  );
  // Each return from the dead letters puts a copy of the job in the state.
  await add([{ value: 'x'.repeat(900_000) }]);
  for (let count = 0; count < 8; count++) {
    await settle({ reject: receiptsOf(await receive()).map((receipt) => ({ receipt })) });
    expect(await redrive()).toBe(1);
  }
  await time.runFor(deliverAtMs - time.wallMs() - 10_000);
  for (const id of [1, 2, 3]) expect((await state.bytesOn(id)).length).toBeLessThan(4_000_000);

  await failOver();
  expect(await drain()).toMatchObject([{ offset: BACKLOG, attempt: 1 }]);
  const offsets = (await drain({ waitMs: 15_000 })).map(({ offset }) => offset);
  expect([offsets.length, new Set(offsets).size]).toEqual([BACKLOG, BACKLOG]);
});

test('a partition of large records gets its share beside partitions that always have a small one', async () => {
  const { cluster, add, settle } = await simulateQueue({ orderByKey: true }, { topic: { partitions: 3 } });
  await add([0, 2].flatMap((partition) => Array(50).fill({ value: 'small', key: 'key', partition })));
  const request = { queue: 'work', topics: ['orders'], maxRecords: 10, maxBytes: 1000, waitMs: 1000 };
  const work = async () => {
    const { deliveries } = await cluster.time.settle(cluster.ask(1, ({ queues }) => queues.receive(request)));
    await settle({ accept: deliveries.flatMap(({ receipts }) => receipts) });
    return deliveries.map(({ partition }) => partition);
  };
  await work();
  await add([{ value: 'x'.repeat(2000), partition: 1 }]);

  expect([...(await work()), ...(await work())]).toContain(1);
});
