import { DEAD_LETTER_HEADERS, DELIVER_AT_HEADER, decodeRecords } from '@highwater/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { makeWorld } from './world.ts';

const aRecord = fc.record({
  key: fc.constantFrom('a', 'a', 'a', 'b', 'c', 'd', 'e', 'f', 'g', null),
  delayMs: fc.oneof(fc.constant(0), fc.integer({ min: 1, max: 3000 })),
});
const anAction = fc.constantFrom('accept', 'accept', 'accept', 'release', 'reject', 'extend');
const killAfterMs = fc.option(fc.constantFrom(0.5, 1.5, 2.5, 3.5, 5.5), { freq: 2 });

const aStep = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({ write: fc.array(aRecord, { minLength: 1, maxLength: 25, size: 'max' }) }),
  },
  { weight: 5, arbitrary: fc.record({ acquire: fc.integer({ min: 1, max: 6 }) }) },
  {
    weight: 5,
    arbitrary: fc.record({ settle: fc.array(fc.tuple(fc.nat(), anAction), { minLength: 1 }), killAfterMs }),
  },
  { weight: 2, arbitrary: fc.record({ waitMs: fc.constantFrom(1, 10, 300, 1500) }) },
  { weight: 1, arbitrary: fc.record({ redrive: fc.constant(true), killAfterMs }) },
  { weight: 1, arbitrary: fc.constant({ failOver: true }) },
  { weight: 1, arbitrary: fc.constant({ review: true }) },
);

function recordOf(value: string, key: string | null = null, deliverAt?: number | string) {
  const headers = deliverAt
    ? [{ key: Buffer.from(DELIVER_AT_HEADER), value: Buffer.from(`${deliverAt}`) }]
    : [];
  return { key: key && Buffer.from(key), value: Buffer.from(value), headers, timestampMs: 1 };
}

const headerOf = ({ headers }, name: string) =>
  String(headers.findLast(({ key }) => String(key) === name).value);

/** What the workers know of each record, against which every delivery is checked. */
function makeWorkers(world) {
  const { time } = world;
  const jobs = [];
  const held = [];
  let callId = 0;

  async function failOver() {
    world.process.kill();
    world.compact();
    await world.load();
  }

  /** Sends the call again to the next owner, if the first is killed before it answers. */
  async function call(request, killAfterMs) {
    if (killAfterMs) {
      request().catch(() => {});
      await time.runFor(killAfterMs);
      await failOver();
    }
    return time.settle(request());
  }

  function checkDelivery(record, attempt) {
    const job = jobs[record.offset];
    expect(String(record.value)).toBe(`job ${record.offset}`);
    expect(job.status).toBe('open');
    expect(time.wallMs()).toBeGreaterThanOrEqual(job.dueMs);
    expect(attempt).toBe(++job.attempts);
    job.status = 'locked';
    if (!world.settings.orderByKey || job.key === null) return;
    const others = jobs.filter((other) => other !== job && other.key === job.key && !other.isExempt);
    expect(others.filter(({ status }) => status === 'locked')).toEqual([]);
    const earlier = others.filter(({ offset, wasDead }) => offset < job.offset && !wasDead);
    if (!job.wasDead) expect(earlier.filter(({ status }) => status === 'open')).toEqual([]);
  }

  return {
    jobs,
    held,
    failOver,

    write(records) {
      const added = records.map(({ key, delayMs }, index) => {
        const dueMs = delayMs && time.wallMs() + delayMs;
        return { offset: jobs.length + index, key, dueMs, status: 'open', attempts: 0, deaths: 0 };
      });
      jobs.push(...added);
      world.write(added.map(({ offset, key, dueMs }) => recordOf(`job ${offset}`, key, dueMs)));
    },

    async acquire(maxRecords: number) {
      const options = { maxRecords, maxBytes: 1e6, member: 'worker', lockMs: 1e7 };
      const { token, ranges, batches } = await time.settle(world.partition.acquire(options));
      const records = batches.flatMap((batch) => decodeRecords(batch));
      expect(records.length).toBe(ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0));
      expect(records.length).toBeLessThanOrEqual(maxRecords);
      for (const record of records) {
        checkDelivery(
          record,
          ranges.find(([first, last]) => first <= record.offset && record.offset <= last)[2],
        );
        held.push({ offset: record.offset, token });
      }
    },

    async settle(choices, killAfterMs?: number) {
      const settlements = choices.slice(0, held.length).map(([choice, action]) => {
        const index = choice % held.length;
        const { offset, token } = action === 'extend' ? held[index] : held.splice(index, 1)[0];
        const job = jobs[offset];
        const isDying = action === 'reject' || (action === 'release' && job.attempts === 3);
        if (isDying) Object.assign(job, { status: 'dead', wasDead: true, deaths: job.deaths + 1 });
        else if (action === 'accept') job.status = 'done';
        else if (action === 'release')
          Object.assign(job, { status: 'open', dueMs: time.wallMs() + 50 * 2 ** job.attempts });
        return [action, offset, token];
      });
      const forged = ['accept', held[0]?.offset ?? 0, 1];
      const id = ++callId;
      const refused = await call(() => world.partition.settle(id, [forged, ...settlements]), killAfterMs);
      expect(refused).toEqual([0]);
    },

    async redrive(killAfterMs?: number) {
      const dead = jobs.filter(({ status }) => status === 'dead');
      const reply = await call(() => world.partition.redrive(), killAfterMs);
      if (!killAfterMs) expect(reply).toEqual({ count: dead.length, missingCount: 0 });
      for (const job of dead) Object.assign(job, { status: 'open', attempts: 0 });
    },

    /** Accepts all that comes, until nothing is left. */
    async drain() {
      for (let idle = 0; jobs.some(({ status }) => status === 'open' || status === 'locked'); ) {
        await this.acquire(10);
        idle = held.length > 0 ? 0 : idle + 1;
        expect(idle, 'a record is never delivered').toBeLessThan(15);
        if (idle > 0) await time.runFor(2 ** idle);
        else await this.settle(held.map(() => [0, 'accept']));
      }
      await time.runFor(100);
    },
  };
}

async function run(seed: number, orderByKey: boolean, steps) {
  const world = makeWorld(seed);
  world.settings.orderByKey = orderByKey;
  await world.load();
  const workers = makeWorkers(world);
  for (const step of steps) {
    if (step.write) workers.write(step.write);
    else if (step.acquire) await workers.acquire(step.acquire);
    else if (step.settle) await workers.settle(step.settle, step.killAfterMs);
    else if (step.waitMs) await world.time.runFor(step.waitMs);
    else if (step.redrive) await workers.redrive(step.killAfterMs);
    else if (step.review) world.partition.review();
    else {
      if (step.switchOrder) {
        world.settings.orderByKey = !world.settings.orderByKey;
        // What is out already cannot be called back.
        for (const { offset } of workers.held) workers.jobs[offset].isExempt = true;
        for (const job of workers.jobs) if (job.isExempt) job.key = null;
      }
      await workers.failOver();
    }
  }
  await workers.drain();

  const letters = world.dead.records.map((letter) => Number(headerOf(letter, DEAD_LETTER_HEADERS.offset)));
  const deaths = workers.jobs.flatMap(({ offset, deaths }) => Array(deaths).fill(offset));
  expect(letters.sort((a, b) => a - b)).toEqual(deaths);
  expect(await world.time.settle(world.partition.describe())).toEqual({
    startOffset: workers.jobs.length,
    waiting: 0,
    delayed: 0,
    locked: 0,
    dead: workers.jobs.filter(({ status }) => status === 'dead').length,
    oldestAgeMs: null,
  });
  world.compact();
  expect(world.state.records.map(({ key }) => String(key)).filter((key) => key.startsWith('blob'))).toEqual(
    [],
  );
  expect(world.errors).toEqual([]);
}

const numRuns = 50;
const stepsOf = (step) => fc.array(step, { maxLength: 60, size: 'max' });

test.each([false, true])(
  'every record is delivered in time and in order, and settled once, through kills (orderByKey: %s)',
  (orderByKey) =>
    fc.assert(
      fc.asyncProperty(fc.nat(), stepsOf(aStep), (seed, steps) => run(seed, orderByKey, steps)),
      { seed: 932, numRuns },
    ),
);

test('order can be switched on and off while records are locked, delayed and parked', () => {
  const step = fc.oneof(
    { weight: 8, arbitrary: aStep },
    { weight: 1, arbitrary: fc.constant({ switchOrder: true }) },
  );
  return fc.assert(
    fc.asyncProperty(fc.nat(), stepsOf(step), (seed, steps) => run(seed, false, steps)),
    { seed: 932, numRuns },
  );
});

async function withJobs(records, settings = {}) {
  const world = makeWorld(1);
  Object.assign(world.settings, settings);
  await world.load();
  world.write(records);
  await world.time.runFor(100);
  const acquire = (options = {}) =>
    world.time.settle(world.partition.acquire({ maxRecords: 10, maxBytes: 1e6, member: 'ada', ...options }));
  return { world, time: world.time, acquire };
}

test('an owner that was replaced can neither deliver nor settle', async () => {
  const { world, time, acquire } = await withJobs([recordOf('a'), recordOf('b')]);
  const { token } = await acquire({ maxRecords: 1 });
  const old = world.partition;
  await world.load();

  const calls = [
    old.settle(1, [['accept', 0, token]]),
    old.acquire({ maxRecords: 1, maxBytes: 1, member: 'bob' }),
  ];
  const outcomes = await time.settle(Promise.allSettled(calls));
  expect(outcomes.map(({ reason }) => reason?.code)).toEqual([
    'NOT_LEADER_OR_FOLLOWER',
    'NOT_LEADER_OR_FOLLOWER',
  ]);
  expect((await acquire()).ranges).toEqual([[1, 1, 1]]);
  expect(await time.settle(world.partition.settle(2, [['accept', 0, token]]))).toEqual([]);
});

test('a lock holds for its time, and its last expiry makes a dead letter', async () => {
  const { world, time, acquire } = await withJobs([recordOf('a')]);
  for (const attempt of [1, 2, 3]) {
    await time.runUntil(() => world.partition.availableCount > 0);
    expect((await acquire({ lockMs: 500 })).ranges).toEqual([[0, 0, attempt]]);
    await time.runFor(499);
    expect(world.partition.availableCount).toBe(0);
  }
  await time.runUntil(() => world.dead.endOffset > 0);
  expect(headerOf(world.dead.records[0], DEAD_LETTER_HEADERS.cause)).toBe('lock-expired');
});

test("a Kafka member's acknowledgement applies whole or not at all", async () => {
  const { world, time, acquire } = await withJobs([recordOf('a'), recordOf('b'), recordOf('c')]);
  await acquire({ maxRecords: 2 });
  await acquire({ member: 'bob' });
  const acknowledge = (lastOffset, types) =>
    time.settle(world.partition.acknowledge('ada', [{ firstOffset: 0, lastOffset, types }]));

  await expect(acknowledge(2, ['accept'])).rejects.toMatchObject({ code: 'INVALID_RECORD_STATE' });
  await acknowledge(1, ['accept', 'release']);
  expect((await acquire()).ranges).toEqual([[1, 1, 2]]);
});

test('a record that crashes its Kafka consumer takes no neighbour to the dead letters', async () => {
  const { world, time, acquire } = await withJobs([recordOf('a'), recordOf('poison'), recordOf('c')]);
  while (world.partition.availableCount > 0) {
    const [[firstOffset, lastOffset]] = (await acquire({ wholeBatches: true, isolatesLastAttempts: true }))
      .ranges;
    const { partition } = world;
    const hasPoison = firstOffset <= 1 && lastOffset >= 1;
    const accepted = [{ firstOffset, lastOffset, types: ['accept'] }];
    await time.settle(hasPoison ? partition.releaseAll('ada') : partition.acknowledge('ada', accepted));
  }
  await time.runUntil(() => world.dead.endOffset > 0);
  expect(world.dead.records.map(({ value }) => String(value))).toEqual(['poison']);
});

test('records do not pile up in memory while their locks cannot be replicated', async () => {
  const world = makeWorld(1);
  await world.load();
  const { time, partition } = world;
  for (let count = 0; count < 30; count++) world.write([recordOf('x'.repeat(2 ** 20))]);
  world.appendMs = 10_000;
  for (let count = 0; count < 30; count++) {
    await time.runFor(1);
    void partition.acquire({ maxRecords: 1, maxBytes: 1, member: 'ada' });
  }
  expect(await time.settle(partition.describe())).toMatchObject({ locked: 16, waiting: 14 });
  await time.runUntil(() => partition.availableCount > 0);
});

test('records that are given back lose no attempt', async () => {
  const { world, time, acquire } = await withJobs([recordOf('a')]);
  await time.settle(world.partition.giveBack(await acquire()));
  expect((await acquire()).ranges).toEqual([[0, 0, 1]]);
});

test('a record whose time cannot be read is dead-lettered, and can be sent back', async () => {
  const { world, time, acquire } = await withJobs([recordOf('a', null, 'tomorrow')]);
  expect(headerOf(world.dead.records[0], DEAD_LETTER_HEADERS.cause)).toBe('invalid-deliver-at');
  expect(await time.settle(world.partition.redrive())).toMatchObject({ count: 1 });
  expect((await acquire()).ranges).toEqual([[0, 0, 1]]);
});

test("a key's dead letters come back in order, also through a failover", async () => {
  const offsets = Array.from({ length: 12 }, (_, offset) => offset);
  const { world, time, acquire } = await withJobs(
    offsets.map(() => recordOf('job', 'key')),
    { orderByKey: true },
  );
  let callId = 0;
  const settleNext = async (action) => {
    await time.runUntil(() => world.partition.availableCount > 0);
    const { token, ranges } = await acquire();
    await time.settle(world.partition.settle(++callId, [[action, ranges[0][0], token]]));
    return ranges[0][0];
  };
  for (const _ of offsets) await settleNext('reject');
  await time.settle(world.partition.redrive());
  world.process.kill();
  await world.load();

  for (const offset of offsets) expect(await settleNext('accept')).toBe(offset);
});

test('delayed records that were deleted from the log are not counted, and hold no key', async () => {
  const later = Array.from({ length: 30 }, (_, index) =>
    recordOf('later', `key ${index % 20}`, Date.UTC(2040)),
  );
  const { world, time, acquire } = await withJobs([...later, recordOf('now', 'key 7')], { orderByKey: true });
  expect((await acquire()).ranges).toEqual([]);
  world.startOffset = 29;
  world.partition.review();
  await time.runFor(100);

  expect(await time.settle(world.partition.describe())).toMatchObject({ delayed: 1, waiting: 1 });
  expect((await acquire()).ranges).toEqual([[30, 30, 1]]);
});

test('a reset forgets locks and parked records, and leaves no page behind', async () => {
  const later = Array.from({ length: 20 }, () => recordOf('later', null, Date.UTC(2040)));
  const { world, time, acquire } = await withJobs([recordOf('a'), ...later, recordOf('b')]);
  expect((await acquire()).ranges).toHaveLength(2);
  world.process.kill();
  await world.load(21);
  await time.runFor(10);

  expect((await acquire()).ranges).toEqual([[21, 21, 1]]);
  world.compact();
  expect(world.state.records.filter(({ key }) => String(key).startsWith('blob'))).toEqual([]);
});
