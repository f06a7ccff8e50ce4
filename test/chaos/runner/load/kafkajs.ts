import kafkajs from 'kafkajs';
import ConsumerRunner from 'kafkajs/src/consumer/runner.js';
import { nowMs, repeat, sleep } from '../../../support/time.ts';
import {
  beginPoll,
  type Load,
  noteCommit,
  partitionName,
  READ_INTERVAL_MS,
  recordMaker,
  type Workload,
} from './workload.ts';

const GROUP = 'kafka-group';
const RECORDS_A_BATCH = 5;
const RETRY = { initialRetryTime: 100, maxRetryTime: 1000, retries: 8 };

// A kafkajs 2.2.4 consumer that stops while the list of brokers changes starts its fetchers again, and
// their empty fetches then spin with no return to the event loop. An error ends them.
const { fetch } = ConsumerRunner.prototype;
ConsumerRunner.prototype.fetch = function (nodeId: number) {
  return this.running ? fetch.call(this, nodeId) : Promise.reject(new Error('The consumer has stopped.'));
};

const clientOf = ({ brokers }: Load) =>
  new kafkajs.Kafka({
    brokers: brokers.map(({ address }) => address),
    logLevel: kafkajs.logLevel.NOTHING,
    requestTimeout: 10_000,
    retry: RETRY,
  });

/** Runs `use` on a connected client, and after an error on a new one. */
function withClients<Client extends { connect(): Promise<void>; disconnect(): Promise<void> }>(
  load: Load,
  create: () => Client,
  use: (client: Client) => Promise<void>,
) {
  return repeat(
    () => 500,
    load.signal,
    async () => {
      const client = create();
      try {
        await client.connect();
        await use(client);
      } catch (error) {
        load.meter.failed(load.name, error);
      }
      await client.disconnect().catch((error) => load.meter.failed(load.name, error));
    },
  );
}

/**
 * After giving up on a batch, kafkajs would use its sequence numbers for the next, so the producer is
 * replaced. A send has one partition, as kafkajs retries by broker and loses track when leaders move.
 */
export const kafkaWriter: Workload = {
  name: 'kafkajs producer',
  writeWeight: 1,
  run(load) {
    const make = recordMaker(load, 'kafkajs');
    const settings = {
      idempotent: true,
      retry: RETRY,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    };
    async function send(producer: kafkajs.Producer) {
      const partition = load.random.pick(load.partitions);
      const records = Array.from({ length: RECORDS_A_BATCH }, () => make(partition));
      const messages = records.map(({ value }) => ({ partition, value: JSON.stringify(value) }));
      const beganMs = nowMs();
      const [{ baseOffset }] = await producer.send({ topic: load.topic, messages, timeout: 5000 });
      for (const [index, { settle }] of records.entries()) settle(Number(baseOffset) + index);
      load.meter.wrote(load.name, records.length, beganMs);
    }
    const intervalMs = (1000 * RECORDS_A_BATCH) / load.recordsPerSecond;
    return withClients(
      load,
      () => clientOf(load).producer(settings),
      (producer) =>
        repeat(
          () => intervalMs,
          load.signal,
          () => send(producer),
        ),
    );
  },
};

function runMember(load: Load, name: string, highestCommits: Map<number, number>) {
  let spellCount = 0;
  const settings = {
    groupId: GROUP,
    sessionTimeout: 6000,
    rebalanceTimeout: 6000,
    heartbeatInterval: 500,
    maxWaitTimeInMs: 500,
    retry: { ...RETRY, restartOnFailure: async () => false },
  };
  async function consume(consumer: kafkajs.Consumer) {
    const note = beginPoll(load, GROUP);
    const spells = new Map<number, { reader: string; nextOffset: number }>();
    async function eachBatch({ batch, resolveOffset, commitOffsetsIfNecessary }: kafkajs.EachBatchPayload) {
      const { partition, messages, fetchedOffset } = batch as kafkajs.Batch & { fetchedOffset: string };
      const records = messages.map(({ offset, value }) => ({
        offset: Number(offset),
        value: JSON.parse(`${value}`),
      }));
      const offset = records.at(-1).offset + 1;
      // kafkajs hands over fetches from before a rebalance, so a spell is told by the offsets that it asked for.
      const spell = spells.get(partition);
      const reader = spell?.nextOffset === Number(fetchedOffset) ? spell.reader : `${name}#${spellCount++}`;
      spells.set(partition, { reader, nextOffset: offset });
      note(reader, partition, records);
      resolveOffset(batch.lastOffset());

      // Kafka's protocol lets a member commit a lower offset, so these members never ask to.
      if (offset <= (highestCommits.get(partition) ?? 0)) return;
      highestCommits.set(partition, offset);
      await commitOffsetsIfNecessary({
        topics: [{ topic: load.topic, partitions: [{ partition, offset: `${offset}` }] }],
      });
      noteCommit(load, GROUP, partition, offset);
      await sleep(READ_INTERVAL_MS / load.partitions.length);
    }
    const over = new AbortController();
    consumer.on(consumer.events.CRASH, ({ payload }) => over.abort(payload.error));
    await consumer.subscribe({ topics: [load.topic], fromBeginning: true });
    await consumer.run({ autoCommit: false, eachBatch });
    await sleep(15_000 + load.random.below(30_000), AbortSignal.any([load.signal, over.signal]));
    over.signal.throwIfAborted();
  }
  return withClients(load, () => clientOf(load).consumer(settings), consume);
}

async function fetchOffsets(load: Load, admin: kafkajs.Admin) {
  const note = load.history.beginOffsetFetch(GROUP);
  const [{ partitions }] = await admin.fetchOffsets({ groupId: GROUP, topics: [load.topic] });
  for (const { partition, offset } of partitions)
    note(partitionName(load, partition), Math.max(0, Number(offset)));
}

/** Two members that commit each batch and now and then leave, while a third client reads the offsets. */
export const kafkaGroup: Workload = {
  name: 'kafkajs group',
  run(load) {
    const highestCommits = new Map<number, number>();
    return Promise.all([
      ...['first', 'second'].map((name) => runMember(load, `kafkajs-${name}`, highestCommits)),
      withClients(
        load,
        () => clientOf(load).admin(),
        (admin) =>
          repeat(
            () => 500,
            load.signal,
            () => fetchOffsets(load, admin),
          ),
      ),
    ]);
  },
};
