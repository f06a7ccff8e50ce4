import { setTimeout } from 'node:timers/promises';
import { CODECS, codecOf, splitBatches } from '@highwater/protocol';
import { Fetch } from '@highwater/protocol/kafka';
import { type Cluster, startCluster } from '@highwater/testing';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { api, isFullyReplicated, readPartition } from '../support/api.ts';
import { eventually } from '../support/commands.ts';
import { WireClient } from '../support/kafka-wire.ts';
import { Member, valuesOf } from '../support/members.ts';
import { CLIENTS } from './clients/catalog.ts';
import type { Driver, GroupMember } from './clients/driver.ts';

const PARTITIONS = [0, 1, 2, 3];

let cluster: Cluster;
let topicCount = 0;
beforeAll(async () => {
  // A leadership that drifts back could leave the broker that a test kills with nothing to lead.
  cluster = await startCluster({ config: { 'auto.leader.rebalance.enable': false } });
});
afterAll(() => cluster?.stop());

/** Some clients send a batch uncompressed unless compression makes it smaller, so values repeat themselves. */
const numbered = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, n) => ({ key: `key-${n}`, value: `${prefix}-${n}-é${'x'.repeat(300)}` }));
const sorted = (values: string[]) => values.toSorted();
const readAll = async (topic: string) =>
  (await Promise.all(PARTITIONS.map((partition) => readPartition(cluster.url, topic, partition)))).flat();

async function newTopic() {
  const name = `topic-${++topicCount}`;
  await api(cluster.url, '/topics', { name, partitions: PARTITIONS.length });
  return name;
}

/** Writes to every partition, and gives the records as a Kafka consumer should report them. */
async function writeOverHttp(topic: string, prefix: string) {
  const records = numbered(prefix, 20);
  const { offsets } = await api(cluster.url, `/topics/${topic}/records`, {
    records: records.map((record) => ({ ...record, valueFormat: 'text', headers: { origin: 'http' } })),
  });
  expect(new Set(offsets.map(({ partition }) => partition)).size).toBe(PARTITIONS.length);
  return records.map((record, index) => ({ ...record, ...offsets[index], headers: 'origin=http' }));
}

/** Waits until the members between them have read just these records, each once. */
function expectRead(members: GroupMember[], expected: GroupMember['records']) {
  const inOrder = (records) => records.toSorted((a, b) => a.partition - b.partition || a.offset - b.offset);
  return eventually(() =>
    expect(inOrder(members.flatMap(({ records }) => records))).toEqual(inOrder(expected)),
  );
}

function expectShared(a: GroupMember, b: GroupMember) {
  return eventually(() => {
    expect([...a.partitions, ...b.partitions].sort()).toEqual(PARTITIONS);
    expect(a.partitions).toHaveLength(2);
  });
}

async function storedCodecs(topic: string) {
  const [{ leader }] = (await api(cluster.url, `/topics/${topic}`)).partitions;
  using client = await WireClient.connect(cluster.urlOf(leader));
  const partitions = [{ partition: 0, fetchOffset: 0, partitionMaxBytes: 2 ** 20 }];
  const { responses } = await client.call(Fetch, 12, {
    maxWaitMs: 0,
    minBytes: 0,
    topics: [{ topic, partitions }],
  });
  return [...new Set([...splitBatches(responses[0].partitions[0].records)].map(codecOf))];
}

describe.each(CLIENTS.map((client) => [`${client.name} ${client.version ?? ''}`.trim(), client]))(
  '%s',
  (_, client) => {
    let driver: Driver;
    beforeAll(async () => {
      driver = await client.start(cluster.bootstrap);
      return () => driver.stop();
    });
    beforeEach(({ onTestFailed }) => {
      driver.takeLog();
      onTestFailed(() => console.error(driver.takeLog().slice(-5000)));
    });

    test('writes keys and headers with each codec to a topic of its making, and both fronts read them', async () => {
      const topic = `topic-${++topicCount}`;
      if (driver.createTopic) await driver.createTopic(topic, PARTITIONS.length);
      else await api(cluster.url, '/topics', { name: topic, partitions: PARTITIONS.length });
      const { partitions } = await api(cluster.url, `/topics/${topic}`);
      expect(partitions.map(({ replicas }) => replicas.length)).toEqual([3, 3, 3, 3]);

      const sent = [];
      for (const codec of CODECS) {
        const producer = driver.producer(topic, codec);
        for (const { key, value } of numbered(codec, 40)) {
          producer.send(key, value);
          sent.push({ key, value, headers: [{ key: 'origin', value: codec }] });
        }
        await producer.close();
      }
      const stored = await readAll(topic);
      const byValue = (a, b) => a.value.localeCompare(b.value);
      expect(stored.toSorted(byValue)).toMatchObject(sent.toSorted(byValue));
      expect(await storedCodecs(topic)).toEqual(CODECS);

      const member = driver.join({ topic, group: topic });
      await expectRead(
        [member],
        stored.map(({ partition, offset, key, value, headers: [header] }) => {
          return { partition, offset, key, value, headers: `origin=${header.value}` };
        }),
      );
      await member.close();
    });

    if (client.murmur2) {
      test('puts each key on the partition that HTTP puts it on', async () => {
        const topic = await newTopic();
        // Lengths vary, as the hash treats the last bytes of a key apart.
        const keys = Array.from({ length: 200 }, (_, n) => `${n}${'é€k'.slice(0, n % 4)}`);
        const producer = driver.producer(topic, 'none');
        for (const key of keys) producer.send(key, 'kafka');
        await producer.close();
        const placed = new Map((await readAll(topic)).map(({ key, partition }) => [key, partition]));
        const records = keys.map((key) => ({ key, value: 'http' }));
        const { offsets } = await api(cluster.url, `/topics/${topic}/records`, { records });
        expect(offsets.map(({ partition }) => partition)).toEqual(keys.map((key) => placed.get(key)));
      });
    }

    test.each(client.protocols)(
      'shares partitions in a group (%s), commits and resumes',
      async (protocol) => {
        const topic = await newTopic();
        const join = () => driver.join({ topic, group: topic, protocol });
        const early = await writeOverHttp(topic, 'early');
        const first = join();
        await expectRead([first], early);

        const second = join();
        await expectShared(first, second);
        expect(first.revoked.toSorted()).toEqual(protocol === 'eager' ? PARTITIONS : second.partitions);
        const shared = await writeOverHttp(topic, 'shared');
        await expectRead([first, second], [...early, ...shared]);

        await second.close();
        await eventually(() => expect(first.partitions).toEqual(PARTITIONS));
        await first.close();
        const late = await writeOverHttp(topic, 'late');
        const third = join();
        await expectRead([third], late);
        await third.close();
      },
    );

    test('gets its partitions back as a static member, with no rebalance', async () => {
      const topic = await newTopic();
      const join = (instanceId: string) => driver.join({ topic, group: topic, instanceId });
      const staying = join('staying');
      await eventually(() => expect(staying.partitions).toEqual(PARTITIONS));
      const leaving = join('returning');
      await expectShared(staying, leaving);
      const revokedBefore = [...staying.revoked];

      await leaving.close();
      const returned = join('returning');
      await expectShared(staying, returned);
      await expectRead([staying, returned], await writeOverHttp(topic, 'after'));
      expect(staying.revoked).toEqual(revokedBefore);
      await Promise.all([staying.close(), returned.close()]);
    });

    test('takes a group over from an HTTP member and hands it back, offsets and all', async () => {
      const topic = await newTopic();
      async function readOverHttp(expected: { value: string }[]) {
        const member = new Member(cluster.urls, topic, 'http', { topics: [topic] });
        const values = (await member.pollFor(expected.length)).flatMap(valuesOf);
        expect(sorted(values)).toEqual(sorted(valuesOf({ records: expected })));
        expect((await member.leave()).status).toBe(204);
      }
      await readOverHttp(await writeOverHttp(topic, 'first'));
      const member = driver.join({ topic, group: topic });
      await expectRead([member], await writeOverHttp(topic, 'second'));
      await member.close();
      await readOverHttp(await writeOverHttp(topic, 'third'));
    });

    test('carries on through kill -9 of a leader, and neither loses nor doubles a record', async () => {
      const topic = await newTopic();
      const [{ leader }] = (await api(cluster.url, `/topics/${topic}`)).partitions;
      const member = driver.join({ topic, group: topic });
      const producer = driver.producer(topic, 'none');
      const sent: string[] = [];
      let sending = true;
      const sender = (async () => {
        for (; sending; await setTimeout(2)) {
          sent.push(String(sent.length));
          producer.send(`key-${sent.length % 50}`, sent.at(-1));
        }
      })();
      onTestFinished(async () => {
        sending = false;
        if (cluster.pidOf(leader) === undefined) await cluster.restart(leader);
        await eventually(async () => expect(await isFullyReplicated(cluster.url, topic)).toBe(true));
      });
      const readsFromPartition0 = (since: number) =>
        eventually(() => {
          expect(
            member.records.some(({ partition, value }) => partition === 0 && Number(value) > since),
          ).toBe(true);
        }, 60_000);

      await readsFromPartition0(200);
      await cluster.kill(leader);
      await readsFromPartition0(sent.length + 200);
      sending = false;
      await sender;
      await producer.close();
      await eventually(() => expect(new Set(member.values)).toEqual(new Set(sent)));
      await member.close();

      await cluster.restart(leader);
      const stored = await readAll(topic);
      expect(sorted(stored.map(({ value }) => String(value)))).toEqual(sorted(sent));
      const asSent = stored.toSorted(
        (a, b) => a.partition - b.partition || Number(a.value) - Number(b.value),
      );
      expect(stored).toEqual(asSent);
    });
  },
);
