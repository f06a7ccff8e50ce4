import type { GroupCommit } from '@highwater/broker';
import { BATCH_ATTRIBUTE, BatchBuilder, NO_HEADERS } from '@highwater/protocol';
import { AddPendingOffsets, InitProducer } from '@highwater/rpc';
import { storeProduced } from '../../packages/broker/src/core/partition/kafka-requests/produce.ts';
import { verifyTransaction } from '../../packages/broker/src/core/partition/kafka-requests/verify-transaction.ts';
import {
  callForTransaction,
  endTransaction,
  extendTransaction,
  type ProducerConnection,
} from '../../packages/broker/src/kafka/transactions/coordinator.ts';
import { SeenTransactions } from '../../packages/broker/src/kafka/transactions/seen-transactions.ts';
import type { SimulatedCluster } from './cluster.ts';
import type { SimulatedPartition } from './partition.ts';

const recordOf = (cluster: SimulatedCluster, value: string) => ({
  key: null,
  value: Buffer.from(value),
  headers: NO_HEADERS,
  timestampMs: cluster.time.wallMs(),
});

/** As over HTTP. Does not run the simulation. */
export function transact(
  cluster: SimulatedCluster,
  writes: (readonly [SimulatedPartition, string])[],
  {
    via = cluster.someBroker(),
    commit = undefined as GroupCommit | undefined,
    key = undefined as string | undefined,
  } = {},
) {
  const request = {
    records: writes.map(([{ partition }, value]) => ({ ...recordOf(cluster, value), partition })),
    topics: writes.map(([{ topic }]) => topic),
    commit,
    identity: key === undefined ? undefined : ({ kind: 'key', key, fingerprint: '' } as const),
  };
  return cluster.ask(via, (broker) => broker.transact(request));
}

/** A Kafka producer with a transactional id. None of its methods runs the simulation. */
export class TransactionalProducer {
  readonly #cluster: SimulatedCluster;
  #identity = { transactionalId: 'ledger', producerId: -1, producerEpoch: -1 };
  connection: { closer: AbortController; seenTransactions: SeenTransactions };

  constructor(cluster: SimulatedCluster) {
    this.#cluster = cluster;
    this.reconnect();
  }

  /** The brokers see no end to the old connection. */
  reconnect() {
    this.connection = {
      closer: new AbortController(),
      seenTransactions: new SeenTransactions(this.#cluster.time),
    };
  }

  /** As a client does when it gives up on a request. */
  hangUp() {
    this.connection.closer.abort();
    this.reconnect();
  }

  async init(timeoutMs = 60_000) {
    const answer = await this.#ask(undefined, (client) =>
      callForTransaction(client, InitProducer, { ...this.#identity, timeoutMs }),
    );
    this.#identity = { ...this.#identity, ...answer };
    return answer;
  }

  async add({ key }: SimulatedPartition, group?: string, via?: number) {
    const request = { ...this.#identity, partitions: [key], group };
    return (await this.#ask(via, (client) => extendTransaction(client, request))).error;
  }

  /** As a producer that names no member of the group. */
  stage(group: string, { key }: SimulatedPartition, offset: number, via?: number) {
    const member = { group, generation: -1, memberId: '', instanceId: null };
    return this.#ask(via, (client) =>
      callForTransaction(client, AddPendingOffsets, {
        ...this.#identity,
        ...member,
        offsets: [[key, { offset }]],
      }),
    );
  }

  /** The first batch of a transaction on the partition. Resolves to its offset, or to an error's code. */
  produce(partition: SimulatedPartition, value: string, baseSequence: number) {
    const { leader } = partition.state;
    const builder = new BatchBuilder();
    builder.add(recordOf(this.#cluster, value));
    const batch = builder.build({ ...this.#identity, baseSequence }, BATCH_ATTRIBUTE.transactional);
    return this.#ask(leader, async (client) => {
      const replica = partition.replicaOn(leader);
      const atLeader = { replica, leadership: replica.leadership };
      const verdict = (
        await verifyTransaction(client, this.#identity.transactionalId, this.#identity, [atLeader])
      )(atLeader);
      if (typeof verdict !== 'number') return verdict.code;
      const options = { awaitCommit: true, maxExpandedBytes: 1000, transactionNumber: verdict };
      const stored = storeProduced(atLeader, batch, options, this.#cluster.time);
      return 'code' in stored ? stored.code : stored.appended.baseOffset;
    });
  }

  async end(commit: boolean, via?: number) {
    return (await this.#ask(via, (client) => endTransaction(client, { ...this.#identity, commit }))).error;
  }

  #ask<T>(via: number | undefined, request: (client: ProducerConnection) => Promise<T>) {
    const { closer, seenTransactions } = this.connection;
    return this.#cluster.ask(via ?? this.#cluster.someBroker(), (broker) =>
      request({ broker, signal: closer.signal, seenTransactions }),
    );
  }
}
