// Registers, writes and reads orders with one of the two Node.js clients of the registry. KafkaJS carries the records.
// Each request gets a new client, so that nothing is answered from a cache.

import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import kafkajs from 'kafkajs';

const [clientName, modules] = process.argv.slice(2);
const peer = createRequire(join(modules, 'package.json'));

const exactLong = peer('avsc').types.LongType.__with({
  fromBuffer: (bytes) => bytes.readBigInt64LE(),
  toBuffer: (long) => Buffer.from(BigInt64Array.of(long).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (long) => typeof long === 'bigint',
  compare: (a, b) => Number(a - b),
});
const avroOptions = () => ({ typeHook: (schema) => (schema === 'long' ? exactLong : undefined) });

function toValue(format, order) {
  if (format === 'JSON') return { ...order, id: Number(order.id) };
  const value = { ...order, id: BigInt(order.id), photo: Buffer.from(order.photo, 'base64') };
  if (format === 'PROTOBUF') return value;
  const cents = BigInt(order.total.amount.replace('.', ''));
  return { ...value, total: { amount: Buffer.from(cents.toString(16).padStart(18, '0'), 'hex') } };
}

function toOrder(format, { id, total: { amount }, photo, note }) {
  return {
    id: String(id),
    total: {
      amount:
        format === 'AVRO' ? String(BigInt(`0x${amount.toString('hex')}`)).replace(/..$/, '.$&') : amount,
    },
    photo: format === 'JSON' ? photo : Buffer.from(photo).toString('base64'),
    note: note || undefined,
  };
}

function kafkajsClient({ url, login, format }) {
  const { SchemaRegistry } = peer('@kafkajs/confluent-schema-registry');
  const registry = new SchemaRegistry({ host: url, auth: login }, { AVRO: avroOptions() });
  return {
    register: async ({ subject, schema, references }) =>
      (await registry.register({ type: format, schema, references }, { subject })).id,
    encode: ({ id }, value) =>
      registry.encode(
        id,
        format === 'PROTOBUF' ? { ...value, id: peer('long').fromString(String(value.id)) } : value,
      ),
    decode: (_topic, bytes) => registry.decode(bytes),
  };
}

function confluentClient({ url, login, format }) {
  const confluent = peer('@confluentinc/schemaregistry');
  const { create, createFileRegistry, fromJson } = peer('@bufbuild/protobuf');
  const registry = new confluent.SchemaRegistryClient({
    baseURLs: [url],
    basicAuthCredentials: login && {
      credentialsSource: 'USER_INFO',
      userInfo: `${login.username}:${login.password}`,
    },
  });
  const prefix = { AVRO: 'Avro', JSON: 'Json', PROTOBUF: 'Protobuf' }[format];
  const serde = (role, options) =>
    new confluent[prefix + role](registry, confluent.SerdeType.VALUE, {
      ...(format === 'AVRO' && avroOptions()),
      validate: true,
      ...options,
    });
  return {
    register: ({ subject, schema, references }) =>
      registry.register(subject, { schemaType: format, schema, references }),
    encode({ topic, id, descriptors }, value) {
      if (format !== 'PROTOBUF') return serde('Serializer', { useSchemaId: id }).serialize(topic, value);
      const files = fromJson(peer('@bufbuild/protobuf/wkt').FileDescriptorSetSchema, { file: descriptors });
      const type = createFileRegistry(files).getMessage('shop.Order');
      const serializer = serde('Serializer', { autoRegisterSchemas: true });
      serializer.registry.add(type);
      return serializer.serialize(topic, create(type, value));
    },
    decode: (topic, bytes) => serde('Deserializer').deserialize(topic, bytes),
  };
}

const kafkaFor = ({ bootstrap, login }) =>
  new kafkajs.Kafka({
    brokers: bootstrap.split(','),
    sasl: login && { mechanism: 'plain', ...login },
    logLevel: kafkajs.logLevel.NOTHING,
  });

const ACTIONS = {
  register: (client, request) => client.register(request),

  async write(client, request) {
    const value = await client.encode(request, toValue(request.format, request.order));
    const producer = kafkaFor(request).producer();
    await producer.connect();
    await producer.send({ topic: request.topic, messages: [{ value }] }).finally(() => producer.disconnect());
    return null;
  },

  async read(client, request) {
    const { topic, format, count } = request;
    const consumer = kafkaFor(request).consumer({ groupId: randomUUID(), maxWaitTimeInMs: 50 });
    const values = [];
    await consumer.subscribe({ topic, fromBeginning: true });
    await new Promise((resolve, reject) => {
      consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
      consumer
        .run({
          autoCommit: false,
          eachMessage: ({ message }) => values.push(message.value) === count && resolve(),
        })
        .catch(reject);
    }).finally(() => consumer.disconnect());
    return Promise.all(values.map(async (bytes) => toOrder(format, await client.decode(topic, bytes))));
  },
};

for await (const line of createInterface(process.stdin)) {
  const [session, action, word] = line.split(' ');
  try {
    const request = JSON.parse(Buffer.from(word, 'base64'));
    const client = clientName === 'kafkajs' ? kafkajsClient(request) : confluentClient(request);
    const reply = await ACTIONS[action](client, request);
    console.log(`${session} ${Buffer.from(JSON.stringify(reply)).toString('base64')}\n${session} done`);
  } catch (error) {
    console.error(error.stack);
    console.log(`${session} failed with ${error.status}: ${error.message.replaceAll('\n', ' ')}`);
  }
}
