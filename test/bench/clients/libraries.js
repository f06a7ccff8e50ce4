// Each library at its defaults, with acks=all, used in the fastest way that its manual shows.
// `write` sends orders until `isOver()`, and resolves to how many were acknowledged.
// `read` hands parsed records to `take` until it returns false.
import { orderOf } from '../orders.js';

/** The other two libraries do not gather single sends, so their callers must. Smaller sends make them slower. */
const RECORDS_PER_SEND = 5000;
const SENDS_AT_ONCE = 2;

async function sendInBatches(isOver, messageOf, send) {
  let count = 0;
  async function sendInTurn() {
    while (!isOver()) {
      const messages = [];
      while (messages.length < RECORDS_PER_SEND) messages.push(messageOf(orderOf(count++)));
      await send(messages);
    }
  }
  await Promise.all(Array.from({ length: SENDS_AT_ONCE }, sendInTurn));
  return count;
}

async function highwater(bootstrap) {
  const { Consumer, Producer } = await import('../../../dist/client.js');
  return {
    async write(topic, isOver) {
      const producer = new Producer({ bootstrap });
      let acknowledged = 0;
      const onAcknowledged = () => acknowledged++;
      for (let count = 0; !isOver(); ) {
        // The clock is read as seldom as for the other libraries.
        for (const end = count + RECORDS_PER_SEND; count < end; count++) {
          await producer.ready();
          const { key, value } = orderOf(count);
          producer.send({ topic, key, value }).then(onAcknowledged);
        }
      }
      await producer.close();
      return acknowledged;
    },
    async read(topic, group, take) {
      const consumer = new Consumer({ bootstrap, group }).subscribe(topic);
      for await (const records of consumer.batches()) {
        if (!records.every(({ key, value }) => take(key, value))) break;
      }
      await consumer.close();
    },
  };
}

async function kafkajs(bootstrap) {
  const { Kafka, logLevel, Partitioners } = (await import('kafkajs')).default;
  const kafka = new Kafka({ brokers: bootstrap.split(','), logLevel: logLevel.ERROR });
  return {
    async write(topic, isOver) {
      // Naming the default partitioner silences a warning.
      const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
      await producer.connect();
      const count = await sendInBatches(
        isOver,
        ({ key, value }) => ({ key, value: JSON.stringify(value) }),
        (messages) => producer.send({ topic, messages }),
      );
      await producer.disconnect();
      return count;
    },
    async read(topic, groupId, take) {
      const consumer = kafka.consumer({ groupId });
      await consumer.connect();
      await consumer.subscribe({ topics: [topic], fromBeginning: true });
      await new Promise((resolve, reject) => {
        consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
        const eachBatch = async ({ batch: { messages } }) => {
          if (!messages.every(({ key, value }) => take(key.toString(), JSON.parse(value.toString()))))
            resolve();
        };
        consumer.run({ eachBatch }).catch(reject);
      });
      await consumer.disconnect();
    },
  };
}

async function platformatic(bootstrap) {
  const library = await import('@platformatic/kafka');
  const connection = { clientId: 'bench', bootstrapBrokers: bootstrap.split(',') };
  return {
    async write(topic, isOver) {
      const serializers = { key: library.stringSerializer, value: library.jsonSerializer };
      const producer = new library.Producer({ ...connection, serializers });
      const count = await sendInBatches(
        isOver,
        ({ key, value }) => ({ topic, key, value }),
        // Its default waits for the leader alone.
        (messages) => producer.send({ messages, acks: library.ProduceAcks.ALL }),
      );
      await producer.close();
      return count;
    },
    async read(topic, groupId, take) {
      const deserializers = { key: library.stringDeserializer, value: library.jsonDeserializer };
      const consumer = new library.Consumer({ ...connection, groupId, deserializers });
      const stream = await consumer.consume({ topics: [topic], mode: 'earliest' });
      await new Promise((resolve, reject) => {
        stream.on('error', reject).on('data', ({ key, value }) => take(key, value) || resolve());
      });
      await consumer.close(true);
    },
  };
}

export const LIBRARIES = { 'highwater/client': highwater, kafkajs, '@platformatic/kafka': platformatic };
