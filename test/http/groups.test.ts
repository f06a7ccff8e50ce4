import { startCluster } from '@highwater/testing';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { eventually } from '../support/commands.ts';
import { expectProblem, send } from '../support/http.ts';
import { Member, valuesOf } from '../support/members.ts';

const START_MS = Date.now() - 60_000;
const upTo = (length) => Array.from({ length }, (_, n) => n);
const sorted = (numbers) => numbers.toSorted((a, b) => a - b);

let cluster: Awaited<ReturnType<typeof startCluster>>;
beforeAll(async () => {
  cluster = await startCluster({
    brokers: 3,
    topics: ['ten', 'late', 'woken', 'odd', { name: 'jobs', partitions: 4 }, { name: 'pair', partitions: 2 }],
  });
  await write(
    'ten',
    upTo(10).map((n) => ({ value: n, timestamp: START_MS + n * 1000 })),
  );
  await write(
    'pair',
    upTo(10).map((n) => ({ value: n, partition: n % 2 })),
  );
});
afterAll(() => cluster?.stop());

const write = (topic, records) => api(cluster.url, `/topics/${topic}/records`, { records });
const call = (method, path, body = undefined) => send(method, `${cluster.urlOf(2)}/v1/groups${path}`, body);
const join = (group, topic = 'ten', name = 'm', settings = {}) =>
  new Member(cluster.urls, group, name, { topics: [topic], ...settings });
const committed = async (group) => (await call('GET', `/${group}`)).json.offsets.map(({ offset }) => offset);

describe('a poll', () => {
  test('returns records the first time, and commits them when its cursor comes back', async () => {
    const member = join('first', 'ten', 'm', { maxRecords: 4, clientId: 'app' });
    const first = await member.poll();
    expect(first).toMatchObject({ assignment: [{ topic: 'ten', partition: 0 }], rebalancing: false });
    expect(first.records).toEqual(
      (await api(cluster.url, '/topics/ten/partitions/0/records?maxRecords=4')).records,
    );
    expect(valuesOf(await member.poll())).toEqual([4, 5, 6, 7]);
    expect((await call('GET', '/first')).json).toMatchObject({
      state: 'Stable',
      members: [{ name: 'm', clientId: 'app', host: '127.0.0.1', topics: ['ten'] }],
      offsets: [{ topic: 'ten', partition: 0, offset: 4, highWatermark: 10, lag: 6, member: 'm' }],
    });
    // As after a lost reply.
    expect(valuesOf(await member.poll({ cursor: first.cursor }))).toEqual([4, 5, 6, 7]);
    expect(valuesOf(await member.poll({ cursor: null }))).toEqual([4, 5, 6, 7]);
  });

  test('shares records within a group, and gives all of them to each group', async () => {
    const workers = ['a', 'b'].map((name) => join('queue', 'jobs', name, { maxRecords: 7 }));
    await eventually(async () => {
      const replies = await Promise.all(workers.map((worker) => worker.poll()));
      expect(replies.map(({ assignment }) => assignment.length)).toEqual([2, 2]);
    });
    await write(
      'jobs',
      upTo(80).map((n) => ({ value: n, partition: n % 4 })),
    );
    const shares = await Promise.all(workers.map((worker) => worker.pollFor(40)));
    expect(Math.max(...shares.flat().map(({ records }) => records.length))).toBe(7);
    expect(sorted(shares.flat().flatMap(valuesOf))).toEqual(upTo(80));

    for (const group of ['audit', 'billing']) {
      const values = (await join(group, 'jobs').pollFor(80, { maxRecords: 9 })).flatMap(valuesOf);
      expect(values.toSorted((a, b) => (a % 4) - (b % 4))).toEqual(
        upTo(4).flatMap((p) => upTo(20).map((n) => 4 * n + p)),
      );
    }
  });

  test('starts where from says', async () => {
    await write('late', [{ value: 'old' }]);
    expectProblem(await join('picky', 'late').tryPoll({ from: 'none' }), 'NO_OFFSET_FOR_PARTITION', 'late');
    const member = join('fresh', 'late', 'm', { from: 'latest' });
    expect(valuesOf(await member.poll())).toEqual([]);
    await write('late', [{ value: 'new' }]);
    expect(valuesOf(await member.poll({ cursor: null }))).toEqual(['new']);
  });

  test('that waits wakes for a write', async () => {
    const waiting = join('sleeper', 'woken').poll({ waitMs: 60_000 });
    await eventually(async () => expect((await call('GET', '/sleeper')).json.memberCount).toBe(1));
    await write('woken', [{ value: 1 }]);
    expect(valuesOf(await waiting)).toEqual([1]);
  });

  test('passes over paused partitions, and reads from where it seeks', async () => {
    const member = join('seeker', 'pair');
    const paused = [{ topic: 'pair', partition: 0 }];
    expect(valuesOf(await member.poll({ paused }))).toEqual([1, 3, 5, 7, 9]);
    expect(
      valuesOf(await member.poll({ paused, seek: [{ topic: 'pair', partition: 1, offset: 3 }] })),
    ).toEqual([7, 9]);
    expect(valuesOf(await member.poll())).toEqual([0, 2, 4, 6, 8]);
  });

  test('gets past a record larger than maxBytes, and bytes that are not JSON or UTF-8', async () => {
    const records = [
      { value: 'x'.repeat(200_000) },
      { value: '{"cut', valueFormat: 'text' },
      { key: '/w==', keyFormat: 'base64', value: 'wyg=', valueFormat: 'base64' },
      { value: null },
      { value: 12 },
    ];
    await write('odd', records);
    const replies = await join('tolerant', 'odd').pollFor(5, { maxBytes: 5 });
    expect(replies.map((reply) => reply.records)).toMatchObject([
      [records[0]],
      [records[1]],
      records.slice(2),
    ]);

    const exact = await join('exact', 'odd').poll({ valueFormat: 'text' });
    expect(exact.records.slice(2)).toMatchObject([
      records[2],
      records[3],
      { value: '12', valueFormat: 'text' },
    ]);
    const { records: read } = await api(
      cluster.url,
      '/topics/odd/partitions/0/records?offset=4&valueFormat=base64',
    );
    expect(read).toMatchObject([{ value: 'MTI=', valueFormat: 'base64' }]);
  });
});

describe('a member', () => {
  test('with autoCommit off commits only what it says', async () => {
    const member = join('manual', 'ten', 'm', { autoCommit: false, maxRecords: 3 });
    await member.pollFor(6);
    expect((await member.commit({ offsets: [] })).json).toEqual({ refused: [] });
    expect((await call('GET', '/manual')).json.offsets[0].lag).toBe(10);
    const at = (offset) => ({ offsets: [{ topic: 'ten', partition: 0, offset }] });
    await member.commit(at(2));
    expect((await member.commit(at(1))).json.refused).toMatchObject([
      { offset: 1, reason: expect.stringContaining('reset') },
    ]);
    expect(await committed('manual')).toEqual([2]);
    await member.commit();
    expect(await committed('manual')).toEqual([6]);
  });

  test('commits on its way out, unless it says not to', async () => {
    const member = join('leaver', 'ten', 'm', { maxRecords: 3 });
    await member.poll();
    expect((await member.leave()).status).toBe(204);
    expect(valuesOf(await member.poll())).toEqual([3, 4, 5]);
    expect((await member.leave(`cursor=${member.cursor}&commit=false`)).status).toBe(204);
    expect((await call('GET', '/leaver')).json).toMatchObject({ state: 'Empty', offsets: [{ offset: 3 }] });
  });

  test('hears from a heartbeat that another has joined', async () => {
    const member = join('beating', 'pair');
    await member.poll();
    expect((await member.heartbeat()).json).toEqual({ rebalancing: false });
    expect(await join('beating', 'pair', 'other').poll()).toMatchObject({ records: [], rebalancing: true });
    expect((await member.heartbeat()).json).toEqual({ rebalancing: true });
  });

  test.each(['a/b?c#d 100%2F;', '__proto__', '🌊'.repeat(255)])(
    'and its group may have any text for a name (%#)',
    async (name) => {
      await join(name, 'ten', name).poll();
      expect((await call('GET', `/${encodeURIComponent(name)}`)).json).toMatchObject({
        name,
        members: [{ name }],
      });
      expect((await call('GET', '')).json.groups).toContainEqual({
        name,
        state: 'Stable',
        protocol: 'http',
        memberCount: 1,
      });
    },
  );
});

describe('a group', () => {
  test('is reset to a place, a time, an offset or by a shift, within the log', async () => {
    for (const [to, offset] of [
      ['latest', 10],
      ['earliest', 0],
      [new Date(START_MS + 2500).toISOString(), 3],
      [{ timestamp: START_MS + 4000 }, 4],
      [{ timestamp: new Date(START_MS + 5000).toISOString() }, 5],
      [99, 10],
      [{ shiftBy: -3 }, 7],
    ]) {
      const { json } = await call('PUT', '/moved/offsets', { topic: 'ten', to });
      expect(json, JSON.stringify(to)).toEqual({ offsets: [{ topic: 'ten', partition: 0, offset }] });
    }
    const dry = await call('PUT', '/moved/offsets', { topic: 'ten', partitions: [0], to: 1, dryRun: true });
    expect(dry.json.offsets).toMatchObject([{ offset: 1 }]);
    expect(valuesOf(await join('moved').poll())).toEqual([7, 8, 9]);
  });

  test('is reset or deleted only once it has no members', async () => {
    const member = join('doomed');
    await member.poll();
    expectProblem(await call('PUT', '/doomed/offsets', { topic: 'ten', to: 0 }), 'NON_EMPTY_GROUP', 'member');
    expectProblem(await call('DELETE', '/doomed'), 'NON_EMPTY_GROUP', 'member');
    await member.leave();
    expect((await call('DELETE', '/doomed')).status).toBe(204);
    for (const method of ['GET', 'DELETE'])
      expectProblem(await call(method, '/doomed'), 'GROUP_ID_NOT_FOUND', 'doomed');
    expect(valuesOf(await member.poll())).toEqual(upTo(10));
  });
});

describe('bad input', () => {
  test('in a forged cursor commits nothing, and the real one still works', async () => {
    const member = join('forged', 'ten', 'm', { maxRecords: 3 });
    const [early, later] = (await member.pollFor(6)).map(({ cursor }) => cursor);
    const { cursor: foreign } = await join('forged-too').poll();
    const spliced = later.slice(0, -22) + early.slice(-22);
    for (const cursor of ['', 'nonsense', later.slice(0, -1), later.slice(4), spliced, foreign])
      for (const reply of [
        await member.tryPoll({ cursor }),
        await member.commit({ cursor }),
        await member.heartbeat(cursor),
        await member.leave(`cursor=${cursor}`),
      ])
        expectProblem(reply, 'INVALID_CURSOR', 'poll with none');
    expect(await committed('forged')).toEqual([3]);
    expect(valuesOf(await member.poll())).toEqual([6, 7, 8]);
  });

  test('in a stale cursor says why, and a poll with none resumes at the committed offset', async () => {
    const member = join('stale', 'ten', 'm', { maxRecords: 3 });
    await member.pollFor(6);
    const successor = join('stale');
    await successor.poll();
    expectProblem(await member.tryPoll(), 'FENCED_INSTANCE_ID', 'member name of its own');
    await successor.leave('');
    expectProblem(await member.commit(), 'UNKNOWN_MEMBER_ID', 'no cursor');
    expect(valuesOf(await member.poll({ cursor: null }))).toEqual([3, 4, 5]);
  });

  test('in an offset is named, and moves nothing', async () => {
    const member = join('malformed', 'ten', 'm', { maxRecords: 3 });
    await member.pollFor(6);
    for (const [offset, code, detail] of [
      ...[-1, 1.5, '4', null, 2 ** 53].map((offset) => [
        offset,
        'INVALID_REQUEST',
        /\[0\]\.offset.*whole number/,
      ]),
      [undefined, 'INVALID_REQUEST', '"offset" is missing'],
      [11, 'OFFSET_OUT_OF_RANGE', '11'],
    ]) {
      const offsets = [{ topic: 'ten', partition: 0, offset }];
      expectProblem(await member.commit({ offsets }), code, detail);
      expectProblem(await member.tryPoll({ seek: offsets }), code, detail);
    }
    expect(await committed('malformed')).toEqual([3]);
    expect(valuesOf(await member.poll())).toEqual([6, 7, 8]);
  });

  test.each([
    [{ topics: undefined }, 'INVALID_REQUEST', '"topics" is missing'],
    [{ topics: [] }, 'INVALID_REQUEST', 'at least 1'],
    [{ topics: 'ten' }, 'INVALID_REQUEST', 'expected an array'],
    [{ topics: ['nowhere'] }, 'UNKNOWN_TOPIC_OR_PARTITION', 'nowhere'],
    [{ autocommit: false }, 'INVALID_REQUEST', 'unknown field "autocommit"'],
    [{ autoCommit: 'false' }, 'INVALID_REQUEST', 'true or false'],
    [{ strategy: 'random' }, 'INVALID_REQUEST', '"roundrobin"'],
    [{ maxRecords: 0 }, 'INVALID_REQUEST', 'from 1 up'],
    [{ waitMs: 60_001 }, 'INVALID_REQUEST', 'from 0 to 60000'],
    [{ minBytes: 9, maxBytes: 8 }, 'INVALID_REQUEST', 'at most maxBytes'],
    [{ clientId: 'c'.repeat(256) }, 'INVALID_REQUEST', '255 characters'],
    [{ sessionTimeoutMs: 5 }, 'INVALID_SESSION_TIMEOUT', '1000'],
    [{ cursor: 'c'.repeat(2 ** 21) }, 'MESSAGE_TOO_LARGE', 'over the limit'],
  ])('in a poll joins nobody (%#)', async (body, code, detail) => {
    expectProblem(await join('refused').tryPoll(body), code, detail);
    expect((await call('GET', '/refused')).status).toBe(404);
  });

  test.each(['', 'a\nb', '\u0085', 'n'.repeat(256)])('in a name is refused (%#)', async (name) => {
    expectProblem(await join(name).tryPoll(), 'INVALID_GROUP_ID', "group's name");
    expectProblem(await join('g', 'ten', name).tryPoll(), 'INVALID_GROUP_ID', "member's name");
  });

  test.each([
    [{ to: '5' }, 'INVALID_REQUEST', 'an offset as a number'],
    [{ to: '2030-01-01T00:00' }, 'INVALID_REQUEST', 'with a zone'],
    [{ to: -1 }, 'INVALID_REQUEST', 'from 0 up'],
    [{ to: true }, 'INVALID_REQUEST', 'a string, a number or an object'],
    [{ to: { timestamp: 1, shiftBy: 1 } }, 'INVALID_REQUEST', 'either timestamp or shiftBy'],
    [{ to: 0, partitions: [] }, 'INVALID_REQUEST', 'at least 1'],
    [{ to: 0, partitions: [1] }, 'UNKNOWN_TOPIC_OR_PARTITION', 'ten'],
  ])('in a reset makes no group (%#)', async (body, code, detail) => {
    expectProblem(await call('PUT', '/unmade/offsets', { topic: 'ten', ...body }), code, detail);
    expect((await call('GET', '/unmade')).status).toBe(404);
  });
});
