import { BATCH_ATTRIBUTE, BATCH_FIELD } from '@highwater/protocol';
import {
  AddOffsetsToTxn,
  AddPartitionsToTxn,
  DescribeTransactions,
  EndTxn,
  InitProducerId,
  TxnOffsetCommit,
} from '@highwater/protocol/kafka';
import { batch, edited } from './batches.ts';
import { commitRequest } from './cases/membership.ts';
import type { Peer } from './peer.ts';

export const TIMEOUT_MS = 60_000;
const DONE = { errorCode: 0 };

export type TransactionalProducer = Awaited<ReturnType<typeof transactionalProducer>>;

/** Takes the steps that only prepare for a comparison. Each waits until Kafka has finished it. */
export async function transactionalProducer(peer: Peer, name: string, transactionTimeoutMs = TIMEOUT_MS) {
  const transactionalId = `${peer.prefix}-${name}`;
  const request = { transactionalId, transactionTimeoutMs };
  const { producerId, producerEpoch } = await peer.until(InitProducerId, request, DONE);
  peer.alias(producerId, name);
  const id = { transactionalId, producerId, producerEpoch };
  const sequences = new Map<number, number>();

  const reaches = (transactionState: string) =>
    peer.until(
      DescribeTransactions,
      { transactionalIds: [transactionalId] },
      { transactionStates: [{ transactionState }] },
    );
  const add = (name: string, partition = 0) =>
    peer.until(
      AddPartitionsToTxn,
      { ...id, topics: [{ name, partitions: [partition] }] },
      { topics: [{ partitions: [DONE] }] },
    );
  const addGroup = (groupId: string) => peer.until(AddOffsetsToTxn, { ...id, groupId }, DONE);

  /** The next two records for a partition. */
  function nextBatch(partition = 0, rest = {}) {
    const records = batch(2, { ...id, baseSequence: sequences.get(partition) ?? 0, ...rest });
    return edited(records, (bytes) =>
      bytes.writeInt16BE(BATCH_ATTRIBUTE.transactional, BATCH_FIELD.attributes),
    );
  }

  return {
    id,
    reaches,
    add,
    addGroup,
    nextBatch,
    async write(topic: string, partition = 0) {
      await add(topic, partition);
      await peer.write(topic, [nextBatch(partition)], partition, transactionalId);
      sequences.set(partition, (sequences.get(partition) ?? 0) + 2);
    },
    async stage(groupId: string, topic: string, committedOffset: number) {
      await addGroup(groupId);
      const request = commitRequest(groupId, topic, [{ committedOffset }], id);
      await peer.until(TxnOffsetCommit, request, { topics: [{ partitions: [DONE] }] });
    },
    async end(committed: boolean) {
      await peer.until(EndTxn, { ...id, committed }, DONE);
      await reaches(committed ? 'CompleteCommit' : 'CompleteAbort');
    },
  };
}

/** The ids of producers that have no right to act, by what is wrong with each. */
export async function impostorsOf(peer: Peer) {
  const fenced = await transactionalProducer(peer, 'replaced');
  const { id } = await transactionalProducer(peer, 'replaced');
  return Object.entries({
    'old epoch': fenced.id,
    'future epoch': { ...id, producerEpoch: id.producerEpoch + 1 },
    'other producer id': { ...id, producerId: 2 ** 40 },
    'unknown id': { ...id, transactionalId: `${peer.prefix}-unknown` },
    'empty id': { ...id, transactionalId: '' },
  });
}
