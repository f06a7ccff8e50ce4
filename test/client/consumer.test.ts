import { Consumer, DeserializationError } from '@highwater/client';
import { describe, expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { range, sharedCluster, takeAndStop } from '../support/client.ts';
import { eventually } from '../support/commands.ts';
import { gate, startProxy } from '../support/proxy.ts';

const shared = sharedCluster({ config: { 'log.retention.check.interval.ms': 200 } });
const alone = (options = {}) => new Consumer({ bootstrap: shared.cluster.bootstrap, ...options });
/** A member of the group that is named after the topic. */
const member = (topic: string, options = {}) => alone({ group: topic, ...options }).subscribe(topic);
const total = async (group: string) =>
  (await shared.committed(group)).reduce((sum, offset) => sum + offset, 0);
const sorted = (values: number[]) => values.toSorted((a, b) => a - b);

async function nextValues(loop, count: number) {
  const values = [];
  while (values.length < count) values.push((await loop.next()).value.value);
  return values;
}

describe('commits', () => {
  /** To the cluster this is a crash: from the moment that it has `count` records, it is never heard again. */
  async function crashAfter(topic: string, count: number, options: object, onRecord = async (_) => {}) {
    let isDead = false;
    const proxy = await startProxy(shared.cluster.url, () => (isDead ? 'lose-request' : undefined));
    const consumer = member(topic, {
      bootstrap: proxy.address,
      member: 'worker',
      maxPollRecords: 10,
      ...options,
    });
    for await (const { value } of consumer) {
      isDead = value === count - 1;
      if (isDead) break;
      await onRecord(consumer);
    }
    await using successor = member(topic, { member: 'worker' });
    return (await takeAndStop(successor, 1))[0];
  }

  test("automatic commit, then a crash: the last poll's records repeat", async () => {
    expect(await crashAfter(await shared.topicWith(40), 25, {})).toBe(20);
  });

  test('a commit after each record, then a crash: one record repeats', async () => {
    expect(
      await crashAfter(await shared.topicWith(40), 25, { autoCommit: false }, (consumer) =>
        consumer.commit(),
      ),
    ).toBe(24);
  });

  test('stop() and close() commit just what was handled, and leave the group', async () => {
    const topic = await shared.topicWith(20);
    const consumer = member(topic);
    await takeAndStop(consumer, 7);
    await consumer.close();
    expect(await shared.admin.describeGroup(topic)).toMatchObject({
      members: [],
      offsets: [{ offset: 7, lag: 13 }],
    });
  });

  test('a record whose handler threw comes again, and is not committed', async () => {
    const topic = await shared.topicWith(20);
    const consumer = member(topic);
    const seen = [];
    async function handle() {
      for await (const { value } of consumer) {
        seen.push(value);
        if (value === 2) throw new Error('no');
      }
    }
    await expect(handle()).rejects.toThrow('no');
    await expect(handle()).rejects.toThrow('no');
    await consumer.commit();
    await consumer.close();
    expect([seen, await total(topic)]).toEqual([[0, 1, 2, 2], 2]);
  });

  test('close() in the middle of a record leaves that one uncommitted', async () => {
    const topic = await shared.topicWith(20);
    const consumer = member(topic);
    for await (const { value } of consumer) if (value === 3) await consumer.close();
    expect(await total(topic)).toBe(3);
  });

  test('without autoCommit only commit() commits, and it says what was refused', async () => {
    const topic = await shared.topicWith(20);
    const consumer = member(topic, { autoCommit: false, maxPollRecords: 3 });
    await takeAndStop(consumer, 10);
    expect(await consumer.commit([{ topic, partition: 0, offset: 4 }])).toEqual([]);
    expect(await consumer.commit([{ topic, partition: 0, offset: 2 }])).toMatchObject([{ offset: 2 }]);
    await consumer.close();
    expect(await total(topic)).toBe(4);
  });

  test('close() ends a loop that is waiting, with everything committed', async () => {
    const topic = await shared.topicWith(6, 2);
    const consumer = member(topic, { maxWaitMs: 60_000, maxPollRecords: 4 });
    const sizes = [];
    const loop = (async () => {
      for await (const records of consumer.batches()) sizes.push(records.length);
    })();
    await eventually(async () => expect(await total(topic)).toBe(6));
    await Promise.all([consumer.close(), loop]);
    expect([sizes, (await shared.admin.describeGroup(topic)).members]).toEqual([[4, 2], []]);
  });
});

describe.each([
  ['in a group', member],
  ['with no group', (topic, options = {}) => alone(options).subscribe(topic)],
])('%s', (_, open) => {
  test('seek goes to an offset, a time or either end, even while the loop waits', async () => {
    const topic = await shared.topicWith(0, 1, { 'retention.ms': '-1' });
    const records = range(10).map((value) => ({ value, timestamp: 1_000 * value }));
    await api(shared.cluster.url, `/topics/${topic}/records`, { records });
    await using consumer = open(topic, { maxWaitMs: 60_000 });
    const loop = consumer[Symbol.asyncIterator]();
    for (const [offset, expected] of [
      [4, [4, 5]],
      [{ timestamp: 7_500 }, [8, 9]],
      ['earliest', [0, 1]],
    ]) {
      consumer.seek({ topic, partition: 0, offset });
      expect(await nextValues(loop, 2)).toEqual(expected);
    }
    consumer.seek({ topic, partition: 0, offset: 'latest' });
    const waiting = nextValues(loop, 1);
    await shared.admin.describeTopic(topic);
    consumer.seek({ topic, partition: 0, offset: 3 });
    expect(await waiting).toEqual([3]);

    consumer.seek({ topic, partition: 0, offset: 99 });
    await expect(loop.next()).rejects.toMatchObject({ code: 'OFFSET_OUT_OF_RANGE' });
  });

  test('a paused partition gives nothing, and resumes with no record lost', async () => {
    const topic = await shared.topicWith(10, 2);
    await using consumer = open(topic, { maxWaitMs: 60_000 });
    const loop = consumer[Symbol.asyncIterator]();
    const [first] = await nextValues(loop, 1);
    const paused = first % 2;
    consumer.pause([{ topic, partition: paused }]);
    expect(await nextValues(loop, 5)).toEqual(range(5).map((index) => 2 * index + 1 - paused));
    await shared.write(topic, [11 - paused], 2);
    expect(await nextValues(loop, 1)).toEqual([11 - paused]);

    const rest = nextValues(loop, 4);
    await shared.admin.describeTopic(topic);
    consumer.resume();
    expect(await rest).toEqual(range(4, 1).map((index) => 2 * index + paused));
  });

  test('a value that cannot be read throws with its place, until it is passed over', async () => {
    const topic = await shared.topicWith(0);
    const records = [
      { value: 0 },
      { value: '{oops', valueFormat: 'text' },
      { value: '/w==', valueFormat: 'base64' },
      { value: 3 },
    ];
    await api(shared.cluster.url, `/topics/${topic}/records`, { records });
    {
      await using consumer = open(topic);
      for (const offset of [1, 1, 2]) {
        if (offset === 2) consumer.seek({ topic, partition: 0, offset });
        const error = await takeAndStop(consumer, 2).catch((error) => error);
        expect(error).toBeInstanceOf(DeserializationError);
        expect(error.message).toContain(`offset ${offset} of ${topic}-0`);
      }
    }
    const invalid = [];
    await using consumer = open(topic, { onInvalidRecord: ({ record }) => invalid.push(record.value) });
    for await (const { value } of consumer) if (value === 3) consumer.stop();
    expect(invalid).toEqual([Buffer.from('{oops'), Buffer.from([0xff])]);
  });

  test('it waits for a topic that is not there yet, with a warning', async () => {
    const topic = `late-${open === member}`;
    const { open: onWarning, opened: warned } = gate();
    await using consumer = open(topic, { onWarning });
    const values = takeAndStop(consumer, 2);
    await warned;
    await shared.write(topic, [0, 1]);
    expect(await values).toEqual([0, 1]);
  });

  test('records that retention removed first are reported as a gap', async () => {
    const topic = await shared.topicWith(3, 1, { 'retention.ms': '1' });
    const gaps = [];
    await using consumer = open(topic, { onGap: (gap) => gaps.push(gap) });
    consumer.seek({ topic, partition: 0, offset: 1 });
    await eventually(async () =>
      expect((await shared.admin.describeTopic(topic)).partitions[0].startOffset).toBe(3),
    );
    await shared.admin.alterTopic(topic, { config: { 'retention.ms': null } });
    for (const url of shared.cluster.urls)
      await eventually(async () => expect((await api(url, `/topics/${topic}`)).config).toEqual({}));
    await shared.write(topic, [3]);
    expect([await takeAndStop(consumer, 1), gaps]).toEqual([
      [3],
      [{ topic, partition: 0, fromOffset: 1, toOffset: 3 }],
    ]);
  });

  test('lost replies repeat no record and skip none', async () => {
    const topic = await shared.topicWith(60, 3);
    let count = 0;
    const proxy = await startProxy(shared.cluster.url, () => (count++ % 3 === 0 ? 'lose-reply' : undefined));
    await using consumer = open(topic, { bootstrap: proxy.address, maxPollRecords: 7, onWarning() {} });
    expect(sorted(await takeAndStop(consumer, 60))).toEqual(range(60));
  });
});

describe('positions', () => {
  test('records that a seek or a pause passed by are not committed', async () => {
    const topic = await shared.topicWith(20, 2);
    const proxy = await startProxy(shared.cluster.url);
    const consumer = member(topic, { bootstrap: proxy.address, maxWaitMs: 10 });
    const loop = consumer[Symbol.asyncIterator]();
    const [first] = await nextValues(loop, 1);
    consumer.pause([{ topic, partition: first % 2 }]);
    consumer.seek({ topic, partition: 1 - (first % 2), offset: 'latest' });
    const waiting = loop.next();
    await eventually(() =>
      expect(proxy.requests.filter(({ url }) => url.endsWith('poll')).length).toBeGreaterThan(4),
    );
    await Promise.all([consumer.close(), waiting]);
    expect(await total(topic)).toBe(1);
  });

  test.each([
    [4, 4],
    ['earliest', 0],
    [{ timestamp: 0 }, 0],
    [9, 9],
  ])(
    'a seek to %j leaves uncommitted the records in hand that it goes back over',
    async (offset, committed) => {
      const topic = await shared.topicWith(9);
      const consumer = member(topic);
      for await (const records of consumer.batches()) {
        expect(records).toHaveLength(9);
        consumer.seek({ topic, partition: 0, offset });
        consumer.stop();
      }
      await consumer.close();
      expect(await total(topic)).toBe(committed);
    },
  );

  test('assign reads just the partitions given, from their offsets', async () => {
    const topic = await shared.topicWith(9, 3);
    await using consumer = alone().assign([
      { topic, partition: 0, offset: 2 },
      { topic, partition: 2 },
    ]);
    expect(sorted(await takeAndStop(consumer, 4))).toEqual([2, 5, 6, 8]);
    await expect(consumer.commit()).rejects.toThrow('group');
  });
});

describe('membership', () => {
  test('heartbeats keep a member through work that outlasts its session', async () => {
    const topic = await shared.topicWith(2);
    const proxy = await startProxy(shared.cluster.url);
    await using consumer = member(topic, { bootstrap: proxy.address, sessionTimeoutMs: 2_000 });
    const loop = consumer[Symbol.asyncIterator]();
    await loop.next();
    // They are a quarter of a session apart.
    await eventually(() =>
      expect(proxy.requests.filter(({ url }) => url.endsWith('heartbeat')).length).toBeGreaterThan(6),
    );
    expect([await consumer.commit(), await total(topic)]).toEqual([[], 1]);
  });

  test('a member that was dropped cannot commit, and joins again at the committed offset', async () => {
    const topic = await shared.topicWith(5);
    const warnings = [];
    await using consumer = member(topic, { member: 'slow', onWarning: ({ code }) => warnings.push(code) });
    const loop = consumer[Symbol.asyncIterator]();
    await nextValues(loop, 1);
    await consumer.commit();
    await nextValues(loop, 2);
    await api(shared.cluster.url, `/groups/${topic}/members/slow`, undefined, 'DELETE');
    await expect(consumer.commit()).rejects.toMatchObject({ code: 'UNKNOWN_MEMBER_ID' });
    expect([await nextValues(loop, 2), warnings]).toEqual([[1, 2], ['UNKNOWN_MEMBER_ID']]);
  });

  test('a member whose name is taken over fails, and its close leaves the new one be', async () => {
    const topic = await shared.topicWith(5);
    const old = member(topic, { member: 'a/b ?', maxPollRecords: 1 });
    const loop = old[Symbol.asyncIterator]();
    await loop.next();
    await using successor = member(topic, { member: 'a/b ?' });
    await takeAndStop(successor, 1);
    await expect(loop.next()).rejects.toMatchObject({ code: 'FENCED_INSTANCE_ID' });
    await old.close();
    expect((await shared.admin.describeGroup(topic)).members).toMatchObject([{ name: 'a/b ?' }]);
  });

  test('a busy member makes room for a new one before its poll is used up, and nothing repeats', async () => {
    const topic = await shared.topicWith(400, 2);
    const { open: onAssignment, opened: isShared } = gate();
    await using busy = member(topic, { sessionTimeoutMs: 2_000 });
    await using fresh = member(topic, { onAssignment });
    const loop = busy[Symbol.asyncIterator]();
    const values = await nextValues(loop, 1);
    const freshValues = takeAndStop(fresh, 1);
    while (busy.assignment.length === 2) {
      values.push(...(await nextValues(loop, 1)));
      await Promise.race([isShared, new Promise((resolve) => setTimeout(resolve, 100))]);
    }
    const [taken] = await freshValues;
    expect(values.length).toBeLessThan(400);
    expect(new Set([...values, taken]).size).toBe(values.length + 1);
    expect(Math.floor(taken / 2)).toBe(values.filter((value) => value % 2 === taken % 2).length);
  });

  test('a member leaves a broker that has gone silent before its session ends', async () => {
    const topic = await shared.topicWith(1);
    let isSilent = false;
    const proxy = await startProxy(shared.cluster.url, () => (isSilent ? gate().opened : undefined));
    const warnings = [];
    const onWarning = ({ code }) => warnings.push(code);
    await using consumer = member(topic, {
      bootstrap: [proxy.address, shared.cluster.url],
      sessionTimeoutMs: 4_000,
      onWarning,
    });
    const loop = consumer[Symbol.asyncIterator]();
    await loop.next();
    isSilent = true;
    await shared.write(topic, [1]);
    expect([await nextValues(loop, 1), warnings]).toEqual([[1], []]);
  });

  test('a member reads on when the broker that it uses is killed', async () => {
    const topic = await shared.topicWith(90, 3);
    const consumer = member(topic, { maxPollRecords: 10, onWarning() {} });
    const values = [];
    for await (const { value } of consumer) {
      if (values.push(value) === 25) await shared.cluster.kill(1);
      if (values.length === 90) consumer.stop();
    }
    await consumer.close();
    expect([sorted(values), await total(topic)]).toEqual([range(90), 90]);
  });
});
