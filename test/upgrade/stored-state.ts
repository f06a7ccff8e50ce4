import { BATCH_ATTRIBUTE, BatchBuilder } from '@highwater/protocol';
import {
  AddOffsetsToTxn,
  AddPartitionsToTxn,
  EndTxn,
  InitProducerId,
  OffsetCommit,
  OffsetFetch,
  Produce,
  TxnOffsetCommit,
} from '@highwater/protocol/kafka';
import { expect } from 'vitest';
import { eventually } from '../support/commands.ts';
import { batchOf, produce } from '../support/kafka-records.ts';
import type { WireClient } from '../support/kafka-wire.ts';
import { aclFor, passwordOf } from '../support/secured.ts';
import { User } from './user.ts';

/** Stores one kind of state with the old release, and returns the check to run on the current one. */
export type StoredState = (before: User) => Promise<(after: User) => Promise<void>>;

const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const;

const records: StoredState = async (before) => {
  await before.createTopic('records', { 'segment.bytes': 200 });
  await before.write('records', [{ key: 'ada', value: { total: 12.5 }, headers: { trace: 'a' } }]);
  using client = await before.connect('records');
  for (const codec of CODECS) await produce(client, 'records', batchOf([codec, codec], { codec }));
  const stored = await before.read('records');
  expect(stored.map(({ value }) => value)).toEqual([
    { total: 12.5 },
    ...CODECS.flatMap((codec) => [codec, codec]),
  ]);
  return async (after) => {
    expect(await after.read('records')).toEqual(stored);
    const byTime = await after.ask(
      `GET /topics/records/partitions/0/records?timestamp=${stored[0].timestamp}`,
    );
    expect(byTime.records[0]).toEqual(stored[0]);
    expect((await after.write('records', [{ value: 'next' }])).offsets).toEqual([
      { partition: 0, offset: 11 },
    ]);
  };
};

const compactedRecords: StoredState = async (before) => {
  const config = { 'cleanup.policy': 'compact', 'segment.bytes': 64, 'min.cleanable.dirty.ratio': 0.01 };
  const put = async (user: User, ...pairs: [string, unknown][]) => {
    for (const [key, value] of pairs) await user.write('compacted', [{ key, value }]);
  };
  const isCompactedTo = (user: User, offsets: number[]) =>
    eventually(async () =>
      expect((await user.read('compacted')).map(({ offset }) => offset)).toEqual(offsets),
    );
  await before.createTopic('compacted', config);
  await put(before, ['a', 1], ['b', 2], ['c', 3], ['a', 4], ['b', null], ['d', 5]);
  await isCompactedTo(before, [2, 3, 4, 5]);
  return async (after) => {
    await isCompactedTo(after, [2, 3, 4, 5]);
    await put(after, ['c', 6], ['e', 7]);
    await isCompactedTo(after, [3, 4, 5, 6, 7]);
    expect(await after.values('compacted')).toEqual([4, null, 5, 6, 7]);
  };
};

const topicSettings: StoredState = async (before) => {
  const config = { 'retention.ms': '86400000', 'min.insync.replicas': '1', 'max.message.bytes': '2000' };
  const { id } = await before.ask('POST /topics', {
    name: 'tuned',
    partitions: 2,
    replicationFactor: 2,
    config,
  });
  const { partitions } = await before.ask('PATCH /topics/tuned', { partitions: 3 });
  await before.createTopic('deleted');
  await before.ask('DELETE /topics/deleted');
  return async (after) => {
    const placement = partitions.map(({ replicas }) => ({ replicas }));
    expect(await after.ask('GET /topics/tuned')).toMatchObject({ id, config, partitions: placement });
    expect(
      (await after.try('POST /topics/tuned/records', { records: [{ value: 'x'.repeat(3000) }] })).status,
    ).toBe(413);
    expect((await after.try('GET /topics/deleted')).status).toBe(404);
  };
};

/** Opens a Kafka transaction with one record, and an offset for the group of the same name. */
async function beginTransaction(client: WireClient, transactionalId: string) {
  const { producerId, producerEpoch } = await client.call(InitProducerId, 4, {
    transactionalId,
    transactionTimeoutMs: 600_000,
  });
  const producer = { transactionalId, producerId, producerEpoch };
  const name = 'transacted';
  await client.call(AddPartitionsToTxn, 3, { ...producer, topics: [{ name, partitions: [0] }] });
  const builder = new BatchBuilder();
  builder.add({ key: null, value: Buffer.from(transactionalId), headers: [], timestampMs: Date.now() });
  const records = builder.build({ ...producer, baseSequence: 0 }, BATCH_ATTRIBUTE.transactional);
  const topicData = [{ name, partitionData: [{ index: 0, records }] }];
  await client.call(Produce, 9, { transactionalId, acks: -1, timeoutMs: 30_000, topicData });
  await client.call(AddOffsetsToTxn, 3, { ...producer, groupId: transactionalId });
  const topics = [{ name, partitions: [{ partitionIndex: 0, committedOffset: 1, committedMetadata: null }] }];
  await client.call(TxnOffsetCommit, 3, {
    ...producer,
    groupId: transactionalId,
    generationId: -1,
    memberId: '',
    topics,
  });
  return producer;
}

async function endTransaction(client: WireClient, producer, committed: boolean) {
  expect(await client.call(EndTxn, 3, { ...producer, committed })).toMatchObject({ errorCode: 0 });
}

async function committedOffset(client: WireClient, groupId: string, name: string) {
  const request = { groupId, topics: [{ name, partitionIndexes: [0] }] };
  return (await client.call(OffsetFetch, 7, request)).topics[0].partitions[0];
}

const transactions: StoredState = async (before) => {
  await before.createTopic('transacted');
  await before.ask('POST /transactions', { records: [{ topic: 'transacted', value: 'http' }] });
  using client = await before.connect('transacted');
  await endTransaction(client, await beginTransaction(client, 'committed'), true);
  await endTransaction(client, await beginTransaction(client, 'aborted'), false);
  const toCommit = await beginTransaction(client, 'to-commit');
  const toAbort = await beginTransaction(client, 'to-abort');
  const ids = ['committed', 'aborted', 'to-commit', 'to-abort'];
  await eventually(async () => expect(await before.values('transacted')).toEqual(['http', 'committed']));
  return async (after) => {
    expect(await after.values('transacted')).toEqual(['http', 'committed']);
    expect(await after.values('transacted', 'read_uncommitted')).toEqual(['http', ...ids]);
    using client = await after.connect('transacted');
    await endTransaction(client, toCommit, true);
    await endTransaction(client, toAbort, false);
    await after.write('transacted', [{ value: 'last' }]);
    await eventually(async () =>
      expect(await after.values('transacted')).toEqual(['http', 'committed', 'to-commit', 'last']),
    );
    const offsets = await Promise.all(ids.map((id) => committedOffset(client, id, 'transacted')));
    expect(offsets.map(({ committedOffset }) => committedOffset)).toEqual([1, -1, 1, -1]);
  };
};

const groupOffsets: StoredState = async (before) => {
  const member = 'POST /groups/http/members/m';
  const settings = { topics: ['consumed'], autoCommit: false, sessionTimeoutMs: 120_000, waitMs: 10_000 };
  async function pollOne(user: User, cursor?: string) {
    for (;;) {
      const reply = await user.ask(`${member}/poll`, { ...settings, maxRecords: 1, cursor });
      cursor = reply.cursor;
      if (reply.records.length > 0) return { value: reply.records[0].value, cursor };
    }
  }
  await before.createTopic('consumed');
  await before.write('consumed', [{ value: 0 }, { value: 1 }, { value: 2 }]);
  const { cursor } = await pollOne(before);
  await before.ask(`${member}/commit`, { cursor });
  using client = await before.connect('consumed');
  const commit = { partitionIndex: 0, committedOffset: 2, committedMetadata: 'note' };
  await client.call(OffsetCommit, 8, {
    groupId: 'kafka',
    memberId: '',
    topics: [{ name: 'consumed', partitions: [commit] }],
  });
  return async (after) => {
    expect((await after.ask('GET /groups/http')).offsets).toMatchObject([
      { topic: 'consumed', offset: 1, lag: 2 },
    ]);
    expect((await pollOne(after, cursor)).value).toBe(1);
    using client = await after.connect('consumed');
    expect(await committedOffset(client, 'kafka', 'consumed')).toMatchObject({
      committedOffset: 2,
      metadata: 'note',
    });
  };
};

const idempotencyKeys: StoredState = async (before) => {
  // A client that follows the IETF's draft puts its key in quotes.
  const keys = ['plain', '"quoted"'];
  async function sendAll(user: User) {
    const replies = [];
    for (const key of keys) {
      const headers = { 'idempotency-key': key };
      replies.push(await user.write('keyed', [{ value: `write ${key}` }], headers));
      replies.push(
        await user.ask(
          'POST /transactions',
          { records: [{ topic: 'keyed', value: `transaction ${key}` }] },
          headers,
        ),
      );
    }
    return replies;
  }
  await before.createTopic('keyed');
  const replies = await sendAll(before);
  return async (after) => {
    expect(await sendAll(after)).toEqual(replies);
    expect(await after.values('keyed')).toEqual(
      keys.flatMap((key) => [`write ${key}`, `transaction ${key}`]),
    );
    // The old release stored no user with a write's key, so only a transaction's key is known to be this user's.
    const other = await after.try(
      'POST /transactions',
      { records: [{ topic: 'keyed', value: 'other' }] },
      { 'idempotency-key': 'plain' },
    );
    expect(other.status).toBe(422);
  };
};

const idempotentProducers: StoredState = async (before) => {
  await before.createTopic('sequenced');
  using client = await before.connect('sequenced');
  const { producerId, producerEpoch } = await client.call(InitProducerId, 4, {
    transactionalId: null,
    transactionTimeoutMs: 0,
  });
  const [first, next] = ['kafka 0', 'kafka 1'].map((value, baseSequence) =>
    batchOf([value], { producer: { producerId, producerEpoch, baseSequence } }),
  );
  const overHttp = async (user: User, sequence: number) => {
    const headers = { 'producer-id': '42', 'producer-sequences': `0:0:${sequence}` };
    return (await user.write('sequenced', [{ value: `http ${sequence}`, partition: 0 }], headers)).offsets[0]
      .offset;
  };
  await produce(client, 'sequenced', first);
  await overHttp(before, 0);
  return async (after) => {
    using client = await after.connect('sequenced');
    expect(await produce(client, 'sequenced', first)).toMatchObject({ errorCode: 0, baseOffset: 0 });
    expect(await overHttp(after, 0)).toBe(1);
    expect(await produce(client, 'sequenced', next)).toMatchObject({ errorCode: 0, baseOffset: 2 });
    expect(await overHttp(after, 1)).toBe(3);
    expect(await after.values('sequenced')).toEqual(['kafka 0', 'http 0', 'kafka 1', 'http 1']);
  };
};

const usersAndAcls: StoredState = async (before) => {
  if (!before.hasLogins) return async () => {};
  await before.createTopic('guarded');
  for (const name of ['ada', 'gone']) await before.ask(`PUT /users/${name}`, { password: passwordOf(name) });
  await before.ask('POST /acls', { acls: [aclFor('ada', 'read topic guarded')] });
  await before.ask('DELETE /users/gone');
  const [users, acls] = [await before.ask('GET /users'), await before.ask('GET /acls')];
  return async (after) => {
    expect([await after.ask('GET /users'), await after.ask('GET /acls')]).toEqual([users, acls]);
    const [ada, gone] = ['ada', 'gone'].map((name) => new User(after.cluster, name));
    expect(await ada.read('guarded')).toEqual([]);
    expect((await ada.try('POST /topics/guarded/records', { records: [{ value: 1 }] })).status).toBe(403);
    expect((await gone.try('GET /topics')).status).toBe(401);
  };
};

export const CLUSTER_STATE = {
  records,
  compactedRecords,
  topicSettings,
  transactions,
  groupOffsets,
  idempotencyKeys,
  idempotentProducers,
  usersAndAcls,
};
