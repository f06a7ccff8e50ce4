import {
  AddOffsetsToTxn,
  AddPartitionsToTxn,
  DescribeTransactions,
  EndTxn,
  Fetch,
  InitProducerId,
  KAFKA_ERRORS,
  ListTransactions,
  OffsetFetch,
  Produce,
  TxnOffsetCommit,
} from '@highwater/protocol/kafka';
import { type Peer, produceRequest } from '../peer.ts';
import type { Script } from '../script.ts';
import {
  impostorsOf,
  TIMEOUT_MS,
  type TransactionalProducer,
  transactionalProducer,
} from '../transactional-producer.ts';
import { fetchRequest } from './fetch.ts';
import { commitRequest, stableGroup } from './membership.ts';
import { offsetsRequest } from './offsets.ts';

const describe = (peer: Peer, label: string, { id }: TransactionalProducer) =>
  peer.ask(label, DescribeTransactions, 0, { transactionalIds: [id.transactionalId] });

const readCommitted = (peer: Peer, label: string, topic) =>
  peer.ask(label, Fetch, 12, fetchRequest(topic, [{}, { partition: 1 }], { isolationLevel: 1 }));

/** Everything that a producer can try once it has been fenced. */
async function tryEverything(peer: Peer, label: string, producer: TransactionalProducer, name: string) {
  const { id } = producer;
  const groupId = peer.prefix;
  await peer.ask(label, Produce, 11, produceRequest(name, producer.nextBatch(), 0, -1, id.transactionalId));
  await peer.ask(label, AddPartitionsToTxn, 3, { ...id, topics: [{ name, partitions: [1] }] });
  await peer.ask(label, AddOffsetsToTxn, 4, { ...id, groupId });
  await peer.ask(label, TxnOffsetCommit, 4, commitRequest(groupId, name, [{}], id));
  for (const committed of [true, false])
    await peer.ask(`${label}, commit ${committed}`, EndTxn, 4, { ...id, committed });
}

export const TRANSACTIONS: Script[] = [
  {
    api: InitProducerId,
    title: 'raises the epoch of a transactional id',
    async run(peer, version) {
      const { id } = await transactionalProducer(peer, 'teller');
      const ask = (label: string, rest = {}) =>
        peer.ask(label, InitProducerId, version, {
          transactionalId: id.transactionalId,
          transactionTimeoutMs: TIMEOUT_MS,
          ...rest,
        });
      for (const transactionTimeoutMs of [-1, 0, 900_001, 900_000])
        await ask(`timeout ${transactionTimeoutMs}`, { transactionTimeoutMs });
      if (version < 3) return;
      await ask('a fenced epoch', id);
      await ask('the current epoch', { ...id, producerEpoch: 1 });
      await ask('the same, retried', { ...id, producerEpoch: 1 });
      await ask('a future epoch', { ...id, producerEpoch: 9 });
      await ask('other producer id', { producerId: 2 ** 40, producerEpoch: 2 });
      await ask('a forgotten id', { ...id, transactionalId: `${peer.prefix}-forgotten` });
    },
  },
  {
    api: InitProducerId,
    title: 'aborts an open transaction, and fences its producer',
    async run(peer, version) {
      const topic = await peer.topic('log');
      const zombie = await transactionalProducer(peer, 'teller');
      await zombie.write(topic.name);
      await zombie.stage(peer.prefix, topic.name, 7);
      const request = { transactionalId: zombie.id.transactionalId, transactionTimeoutMs: TIMEOUT_MS };
      const { errorCode } = await peer.ask('while open', InitProducerId, version, request);
      if (errorCode === KAFKA_ERRORS.CONCURRENT_TRANSACTIONS)
        await peer.until(InitProducerId, request, { errorCode: 0 });
      await describe(peer, 'taken over', zombie);
      await tryEverything(peer, 'zombie', zombie, topic.name);
      await readCommitted(peer, 'what is left', topic);
      await peer.ask('what is left', OffsetFetch, 7, { ...offsetsRequest(peer.prefix), requireStable: true });
    },
  },
  {
    api: AddPartitionsToTxn,
    title: 'adds all of the partitions or none, for the current producer',
    async run(peer, version) {
      const { name } = await peer.topic('log');
      const producer = await transactionalProducer(peer, 'teller');
      async function ask(label: string, topics, id = producer.id) {
        await peer.ask(label, AddPartitionsToTxn, version, { ...id, topics });
        await describe(peer, `after ${label}`, producer);
      }
      const first = { name, partitions: [0] };
      await ask('no such partition', [{ name, partitions: [0, 9, -1] }]);
      await ask('no such topic', [first, { name: `${name}-missing`, partitions: [0] }]);
      await ask('one', [first]);
      await ask('the same again', [first]);
      await ask('nothing', []);
      for (const [label, id] of await impostorsOf(peer)) await ask(label, [first], id);
    },
  },
  {
    api: AddOffsetsToTxn,
    title: 'opens a transaction, for the current producer',
    async run(peer, version) {
      const producer = await transactionalProducer(peer, 'teller');
      const ask = (label: string, id = producer.id) =>
        peer.ask(label, AddOffsetsToTxn, version, { ...id, groupId: peer.prefix });
      await ask('first');
      await ask('again');
      await describe(peer, 'with a group', producer);
      for (const [label, id] of await impostorsOf(peer)) await ask(label, id);
    },
  },
  {
    api: EndTxn,
    title: 'succeeds when repeated, and refuses the opposite',
    async run(peer, version) {
      const topic = await peer.topic('log');
      const producer = await transactionalProducer(peer, 'teller');
      const ask = (label: string, committed: boolean, id = producer.id) =>
        peer.ask(label, EndTxn, version, { ...id, committed });
      for (const committed of [true, false]) await ask(`nothing begun, commit ${committed}`, committed);
      for (const [committed, state] of [
        [true, 'CompleteCommit'],
        [false, 'CompleteAbort'],
      ] as const) {
        await producer.write(topic.name);
        await producer.add(topic.name, 1);
        await ask(state, committed);
        await producer.reaches(state);
        await ask(`${state} again`, committed);
        await ask(`the opposite of ${state}`, !committed);
        await describe(peer, state, producer);
      }
      await readCommitted(peer, 'one marker each time', topic);
      for (const [label, id] of await impostorsOf(peer)) await ask(label, true, id);
    },
  },
  {
    api: EndTxn,
    title: 'is too late once the transaction has timed out',
    versions: (version) => version === EndTxn.maxVersion,
    async run(peer) {
      const topic = await peer.topic('log');
      const slow = await transactionalProducer(peer, 'slow', 3000);
      await slow.write(topic.name);
      await slow.reaches('CompleteAbort');
      await describe(peer, 'timed out', slow);
      await tryEverything(peer, 'timed out', slow, topic.name);
      await readCommitted(peer, 'what is left', topic);
      const request = { ...slow.id, transactionTimeoutMs: TIMEOUT_MS };
      await peer.ask('timed out', InitProducerId, 5, request);
      await transactionalProducer(peer, 'slow');
      await peer.ask('timed out, and then replaced', InitProducerId, 5, request);
    },
  },
  {
    api: TxnOffsetCommit,
    title: 'commits offsets with the transaction, for a current member',
    async run(peer, version) {
      const { name } = await peer.topic('log');
      const producer = await transactionalProducer(peer, 'teller');
      const groupId = peer.prefix;
      const ask = (label: string, partitions: object[], rest = {}, topic = name) =>
        peer.ask(
          label,
          TxnOffsetCommit,
          version,
          commitRequest(groupId, topic, partitions, { ...producer.id, ...rest }),
        );
      await ask('nothing begun', [{}]);
      await producer.add(name);
      await ask('group not added', [{}]);
      await producer.addGroup(groupId);
      await ask('no such topic', [{}], {}, `${name}-missing`);
      await ask('metadata and epoch', [
        { committedMetadata: 'é', committedLeaderEpoch: 7 },
        { partitionIndex: 1, committedMetadata: 'x'.repeat(4097) },
        { partitionIndex: 9 },
      ]);
      await producer.end(true);
      await peer.ask('committed', OffsetFetch, 7, offsetsRequest(groupId));
      for (const [label, id] of await impostorsOf(peer)) await ask(label, [{}], id);

      const member = await stableGroup(peer, groupId, [name], { groupInstanceId: 'static' });
      await producer.addGroup(groupId);
      await ask('no member named', [{ committedOffset: 6 }]);
      await ask('a member', [{ partitionIndex: 1, committedOffset: 7, committedMetadata: null }], member);
      await producer.end(true);
      await peer.ask('committed by a member', OffsetFetch, 7, offsetsRequest(groupId));
      if (version < 3) return;

      await producer.addGroup(groupId);
      await ask('old generation', [{}], { ...member, generationId: member.generationId - 1 });
      await ask('stranger', [{}], { ...member, memberId: 'nobody' });
      await ask('replaced instance', [{}], { ...member, memberId: 'nobody', groupInstanceId: 'static' });
      await peer.ask('commit after refused offsets', EndTxn, 4, { ...producer.id, committed: true });
    },
  },
  {
    api: ListTransactions,
    title: 'filters by state, producer and age',
    async run(peer, version) {
      const { name } = await peer.topic('log');
      await transactionalProducer(peer, 'idle');
      const [open, done] = [
        await transactionalProducer(peer, 'open'),
        await transactionalProducer(peer, 'done'),
      ];
      await open.write(name);
      await done.write(name);
      await done.end(true);
      const filters = {
        all: {},
        states: { stateFilters: ['Ongoing', 'Empty', 'Dead'] },
        'unknown states': { stateFilters: ['ongoing', 'Other'] },
        producer: { producerIdFilters: [done.id.producerId] },
        'any age': { durationFilter: 0, stateFilters: ['Ongoing'] },
        'an hour old': { durationFilter: 3_600_000 },
      };
      for (const [label, filter] of Object.entries(filters)) {
        const request = { stateFilters: [], producerIdFilters: [], ...filter };
        const reply = await peer.ask(label, ListTransactions, version, request);
        reply.transactionStates = reply.transactionStates.filter(({ transactionalId }) =>
          transactionalId.startsWith(`${peer.prefix}-`),
        );
      }
      await peer.ask('unknown', DescribeTransactions, 0, {
        transactionalIds: [`${peer.prefix}-unknown`, ''],
      });
    },
  },
];
