import type { Broker, GroupCommit } from '@highwater/broker';
import { BATCH_ATTRIBUTE, BatchBuilder, NO_HEADERS } from '@highwater/protocol';
import { EndTransaction, ExtendTransaction, InitProducer } from '@highwater/service';
import { storeProduced } from '../../packages/broker/src/core/direct/produce.ts';
import { verifyTransaction } from '../../packages/broker/src/core/direct/verify.ts';
import { callBound } from '../../packages/broker/src/core/transactions/kafka-producers.ts';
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
  #connection = new AbortController();

  constructor(cluster: SimulatedCluster) {
    this.#cluster = cluster;
  }

  /** As a client does when it gives up on a request. */
  hangUp() {
    this.#connection.abort();
    this.#connection = new AbortController();
  }

  async init(timeoutMs = 60_000) {
    const answer = await this.#ask(undefined, (client) =>
      callBound(client, InitProducer, { ...this.#identity, timeoutMs }),
    );
    this.#identity = { ...this.#identity, ...answer };
    return answer;
  }

  async add({ key }: SimulatedPartition) {
    const request = { ...this.#identity, partitions: [key] };
    return (await this.#ask(undefined, ({ broker }) => broker.coordinator.call(ExtendTransaction, request)))
      .error;
  }

  /** The first batch of a transaction on the partition. Resolves to its offset, or to an error's code. */
  produce(partition: SimulatedPartition, value: string, baseSequence: number) {
    const { leader } = partition.state;
    const builder = new BatchBuilder();
    builder.add(recordOf(this.#cluster, value));
    const batch = builder.build({ ...this.#identity, baseSequence }, BATCH_ATTRIBUTE.transactional);
    return this.#ask(leader, async (client) => {
      const replica = partition.replicaOn(leader);
      const led = { replica, leadership: replica.leadership };
      const verdict = (
        await verifyTransaction(client, this.#identity.transactionalId, this.#identity, [led])
      )(led);
      if (typeof verdict !== 'number') return verdict.code;
      const options = { awaitCommit: true, maxExpandedBytes: 1000, transactionNumber: verdict };
      const stored = storeProduced(led, batch, options, this.#cluster.time);
      return 'code' in stored ? stored.code : stored.appended.baseOffset;
    });
  }

  async end(commit: boolean, via?: number) {
    return (
      await this.#ask(via, (client) => callBound(client, EndTransaction, { ...this.#identity, commit }))
    ).error;
  }

  #ask<T>(via: number | undefined, request: (client: { broker: Broker; signal: AbortSignal }) => Promise<T>) {
    const { signal } = this.#connection;
    return this.#cluster.ask(via ?? this.#cluster.someBroker(), (broker) => request({ broker, signal }));
  }
}
