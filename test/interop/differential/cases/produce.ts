import { BATCH_ATTRIBUTE, BATCH_FIELD, CODECS } from '@highwater/protocol';
import { DeleteRecords, Fetch, InitProducerId, Metadata, Produce } from '@highwater/protocol/kafka';
import { batch, compressed, edited, rawSnappy, T0, xerialSnappy } from '../batches.ts';
import { type Peer, produceRequest } from '../peer.ts';
import type { Script } from '../script.ts';
import { fetchRequest } from './fetch.ts';

const withInt32 = (field: number, value: number, count = 2) =>
  edited(batch(count), (bytes) => bytes.writeInt32BE(value, field));
const withAttributes = (value: number) =>
  edited(batch(), (bytes) => bytes.writeInt16BE(value, BATCH_FIELD.attributes));
const withoutMaxTimestamp = (whole: Buffer) =>
  edited(whole, (bytes) => bytes.writeBigInt64BE(-1n, BATCH_FIELD.maxTimestamp));
const threeTimes = () => batch([{ at: 5 }, { at: 9 }, { at: 7 }]);

const ACCEPTED = {
  plain: batch([{}, { key: null }, { value: null }, { key: '', value: '' }]),
  ...Object.fromEntries(CODECS.slice(1).map((codec) => [codec, compressed(threeTimes(), codec)])),
  'raw snappy': compressed(batch(), 'snappy', rawSnappy),
  'xerial snappy': compressed(batch(), 'snappy', xerialSnappy),
  'no max timestamp': withoutMaxTimestamp(threeTimes()),
  'no max timestamp, compressed': withoutMaxTimestamp(compressed(threeTimes(), 'gzip')),
  'no timestamp': batch([{ at: -T0 - 1 }]),
  'a leader epoch of its own': withInt32(BATCH_FIELD.leaderEpoch, 77),
};

const REFUSED = {
  'empty records': Buffer.alloc(0),
  'two batches': Buffer.concat([batch(), batch()]),
  'cut short': batch().subarray(0, 70),
  'bad CRC': batch().fill(1, BATCH_FIELD.crc, BATCH_FIELD.attributes),
  'magic 1': batch().fill(1, BATCH_FIELD.magic, BATCH_FIELD.crc),
  'base offset 5': edited(batch(), (bytes) => bytes.writeBigInt64BE(5n)),
  'count too high': withInt32(BATCH_FIELD.recordCount, 3),
  'count of zero': withInt32(BATCH_FIELD.recordCount, 0),
  'last offset delta too high': withInt32(BATCH_FIELD.lastOffsetDelta, 5),
  'control flag': withAttributes(BATCH_ATTRIBUTE.control),
  'append time flag': withAttributes(BATCH_ATTRIBUTE.logAppendTime),
  'unknown codec': withAttributes(6),
  'not gzip': withAttributes(1),
  'negative sequence': batch(1, { producerId: 5, producerEpoch: 0, baseSequence: -1 }),
  'too large': batch([{ value: 'x'.repeat(1_048_588) }]),
  'two hours ahead': batch([{}, { at: 7_200_000 }]),
};

export async function newProducer(peer: Peer) {
  const request = { transactionalId: null, transactionTimeoutMs: -1 };
  const { producerId } = await peer.until(InitProducerId, request, { errorCode: 0 });
  return (baseSequence: number, count = 1, producerEpoch = 0) =>
    batch(count, { producerId, producerEpoch, baseSequence });
}

export const PRODUCE: Script[] = [
  {
    api: Produce,
    title: 'stores good batches and refuses bad ones',
    versions: (version) => version >= Produce.minVersion,
    async run(peer, version) {
      const topic = await peer.topic('log');
      const ask = (label, ...request: Parameters<typeof produceRequest>) =>
        peer.ask(label, Produce, version, produceRequest(...request));
      for (const [label, records] of Object.entries(ACCEPTED)) await ask(label, topic.name, records);
      await peer.ask('what was stored', Fetch, 12, fetchRequest(topic, [{}]));
      for (const [label, records] of Object.entries(REFUSED)) await ask(label, topic.name, records, 1);

      const compacted = await peer.topic('compacted', { 'cleanup.policy': 'compact' });
      await ask('null key, compacted', compacted.name, batch([{}, { key: null }]));
      await ask('acks 2', topic.name, batch(), 0, 2);
      await ask('no such topic', `${topic.name}-missing`, batch());
      await peer.ask('several partitions', Produce, version, {
        acks: -1,
        timeoutMs: 30_000,
        topicData: [
          { name: topic.name, partitionData: [9, 0, -1].map((index) => ({ index, records: batch() })) },
          { name: compacted.name, partitionData: [{ index: 1, records: batch() }] },
        ],
      });
      await peer.ask('nothing', Produce, version, { acks: 1, timeoutMs: 30_000, topicData: [] });
      await ask('acks 1', compacted.name, batch(), 0, 1);
    },
  },
  {
    api: Produce,
    title: 'with acks=0 is not answered, and ends the connection if it fails',
    versions: (version) => version === Produce.maxVersion,
    async run(peer, version) {
      const { name } = await peer.topic('log');
      const client = await peer.client;
      client.send(Produce, version, produceRequest(name, batch(3), 0, 0));
      await peer.ask('after acks 0', Produce, version, produceRequest(name, batch()));
      client.send(Produce, version, produceRequest(name, batch(), 9, 0));
      await client.closed;
      await peer.reconnect();
      await peer.ask('after the failure', Metadata, 12, { topics: [] });
    },
  },
  {
    api: Produce,
    title: "stamps a batch with the broker's time if the topic says so",
    versions: (version) => version === Produce.maxVersion,
    async run(peer, version) {
      const topic = await peer.topic('log', { 'message.timestamp.type': 'LogAppendTime' });
      const before = Date.now();
      const reply = await peer.call(
        Produce,
        produceRequest(topic.name, compressed(threeTimes(), 'lz4')),
        version,
      );
      const { logAppendTimeMs } = reply.responses[0].partitionResponses[0];
      const { records } = (await peer.call(Fetch, fetchRequest(topic, [{}]))).responses[0].partitions[0];
      peer.note('Produce append time', {
        isNow: logAppendTimeMs >= before && logAppendTimeMs <= Date.now(),
        isStored: Number(records.readBigInt64BE(BATCH_FIELD.maxTimestamp)) === logAppendTimeMs,
        attributes: records.readInt16BE(BATCH_FIELD.attributes),
      });
    },
  },
  {
    api: Produce,
    title: 'follows the sequences and epochs of an idempotent producer',
    versions: (version) => version >= Produce.minVersion,
    async run(peer, version) {
      const { name } = await peer.topic('log');
      const ask = (label, records, index = 0) =>
        peer.ask(label, Produce, version, produceRequest(name, records, index));
      const from = await newProducer(peer);
      await peer.write(
        name,
        [0, 2, 4, 6, 8, 10].map((sequence) => from(sequence, 2)),
      );
      await ask('retry of the last', from(10, 2));
      await ask('retry of the fifth last', from(2, 2));
      await ask('retry of the sixth last', from(0, 2));
      await ask('retry with fewer records', from(10, 1));
      await ask('gap', from(13));
      await ask('new epoch not from 0', from(12, 1, 1));
      await ask('new epoch', from(0, 1, 1));
      await ask('old epoch', from(12));

      await ask('first sequence not 0, in an empty log', from(7), 1);
      const other = await newProducer(peer);
      await ask('first sequence not 0', other(2 ** 31 - 2, 2));
      await ask('wrapped sequence', other(0));
      await peer.call(DeleteRecords, {
        topics: [{ name, partitions: [{ partitionIndex: 0, offset: -1 }] }],
        timeoutMs: 30_000,
      });
      await ask('next, after its records were deleted', other(1));
    },
  },
  {
    api: InitProducerId,
    title: 'gives a new id each time',
    async run(peer, version) {
      await newProducer(peer);
      const ask = (label, rest = {}) =>
        peer.ask(label, InitProducerId, version, {
          transactionalId: null,
          transactionTimeoutMs: -1,
          ...rest,
        });
      const { producerId } = await ask('first');
      peer.alias(producerId, 'the first');
      await ask('again', { producerId, producerEpoch: 0 });
      await ask('an id with no epoch', { producerId });
      await ask('empty transactional id', { transactionalId: '' });
    },
  },
];
