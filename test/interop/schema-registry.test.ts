import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { sharedCluster } from '../support/client.ts';
import { succeed } from '../support/commands.ts';
import { passwordOf, startSecured } from '../support/secured.ts';
import {
  type Edition,
  FORMATS,
  type Format,
  MONEY,
  type Order,
  orderDescriptors,
  orderSchema,
  plainJsonOf,
} from './schemas/orders.ts';
import { CLIENTS, type Client, startPeers } from './schemas/peers.ts';

const ENFORCING = { partitions: 1, config: { 'value.schema.validation': 'true' } };
/** A double holds neither the id nor the amount, and the photo is not UTF-8. */
const ORDER: Order = {
  id: '9007199254740993',
  total: { amount: '123456789012345678.91' },
  photo: 'AP/+gA==',
};

const shared = sharedCluster();
let peers: Awaited<ReturnType<typeof startPeers>>;
beforeAll(async () => {
  peers = await startPeers();
});
afterAll(() => peers?.stop());

/** The Node.js clients use `JSON.parse` and `JSON.stringify` for JSON Schema, and so cannot hold the id. */
const asHeldBy = (client: Client, format: Format, order: Order) =>
  format === 'JSON' && client !== 'python' ? { ...order, id: String(Number(order.id)) } : order;

/** What a client does with the orders of one topic. */
function ordersOf(
  client: Client,
  format: Format,
  topic: string,
  { url, bootstrap } = shared.cluster,
  login?: object,
) {
  const common = { url, bootstrap, login, format, topic };
  const money = { name: MONEY[format].name, subject: `${topic}-money`, version: 1 };
  const schemaOf = (edition: Edition) => ({
    ...common,
    schema: orderSchema(format, edition),
    references: [money],
    descriptors: orderDescriptors(edition),
  });
  return {
    registerMoney: () =>
      peers.ask(client, 'register', { ...common, ...MONEY[format], subject: money.subject }),
    register: (edition: Edition) =>
      peers.ask(client, 'register', { ...schemaOf(edition), subject: `${topic}-value` }),
    write: (edition: Edition, id: unknown, order: Order) =>
      peers.ask(client, 'write', { ...schemaOf(edition), id, order }),
    read: (count: number) => peers.ask(client, 'read', { ...schemaOf('second'), count }),
  };
}

const curl = (path: string, ...flags: string[]) =>
  succeed('curl', [
    '--silent',
    '--noproxy',
    '*',
    '--write-out',
    ' %{http_code}',
    shared.cluster.url + path,
    ...flags,
  ]);

const curlWrite = (topic: string, json: string) =>
  curl(
    `/v1/topics/${topic}/records`,
    '-H',
    'Content-Type: application/json',
    '-d',
    `{"records":[{"value":${json}}]}`,
  );

describe.each(FORMATS)('with %s', (format) => {
  test.each(CLIENTS)(
    'the %s client evolves a schema, and trades records with curl and the others',
    async (client) => {
      const topic = `${client}-${format}`;
      const orders = ordersOf(client, format, topic);
      await orders.registerMoney();
      const firstId = await orders.register('first');
      expect(await orders.register('first')).toBe(firstId);
      await shared.admin.createTopic({ name: topic, ...ENFORCING });
      await orders.write('first', firstId, ORDER);

      const secondId = await orders.register('second');
      expect(secondId).not.toBe(firstId);
      await expect(orders.register('broken')).rejects.toThrow(/failed with 409: .*incompatible/);
      const noted = { ...ORDER, note: 'für-dich' };
      await orders.write('second', secondId, noted);

      const byCurl = { ...ORDER, id: '-9007199254740995', note: 'curl' };
      expect(await curlWrite(topic, plainJsonOf(format, { ...byCurl, id: 'true' }))).toMatch(
        /value\.id .* 400$/,
      );
      expect(await curlWrite(topic, plainJsonOf(format, byCurl))).toMatch(/ 200$/);

      const stored = [asHeldBy(client, format, ORDER), asHeldBy(client, format, noted), byCurl];
      const page = await curl(`/v1/topics/${topic}/partitions/0/records?offset=earliest`);
      for (const order of stored)
        expect(page.replaceAll(' ', '')).toContain(`"value":${plainJsonOf(format, order)}`);

      // The KafkaJS client leaves the message's index out of Protobuf's wire format, and Confluent's clients need it.
      const readers = client === 'kafkajs' && format === 'PROTOBUF' ? [client] : CLIENTS;
      await Promise.all(
        readers.map(async (reader) => {
          const expected = stored.map((order) => asHeldBy(reader, format, order));
          expect(await ordersOf(reader, format, topic).read(stored.length), reader).toEqual(expected);
        }),
      );
    },
  );
});

test('each client logs in to the registry, and needs the right password and rights', async () => {
  const { cluster, asAdmin, addUser } = await startSecured({ brokers: 1 });
  onTestFinished(() => cluster.stop());
  await addUser('guest');
  for (const client of CLIENTS) {
    await addUser(client, `all topic ${client}`, `all topic ${client}-money`, 'read group *');
    const as = (username: string, password = passwordOf(username)) =>
      ordersOf(client, 'AVRO', client, cluster, { username, password });
    await expect(as(client, 'wrong').registerMoney()).rejects.toThrow('failed with 401');
    await expect(as('guest').registerMoney()).rejects.toThrow('failed with 403');

    const orders = as(client);
    await orders.registerMoney();
    const id = await orders.register('first');
    await asAdmin('POST /v1/topics', { name: client, ...ENFORCING });
    await orders.write('first', id, ORDER);
    expect(await orders.read(1)).toEqual([ORDER]);
  }
});
