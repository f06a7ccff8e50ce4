import { readFileSync } from 'node:fs';
import { OPERATIONS } from '@highwater/protocol';
import * as protocol from '@highwater/protocol/kafka';
import { ApiVersions, advertisedRange, OffsetFetch } from '@highwater/protocol/kafka';
import { startCluster } from '@highwater/testing';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { isDenied, kafkaCases } from '../access/kafka-cases.ts';
import { logIn } from '../support/login.ts';
import { ADMIN_PASSWORD, startSecured } from '../support/secured.ts';
import { CLIENTS } from './clients/catalog.ts';
import { manageAcls, OPEN_ACCESS } from './differential/cases/access.ts';
import { CONFIGS } from './differential/cases/configs.ts';
import { CONNECTION } from './differential/cases/connection.ts';
import { FETCH } from './differential/cases/fetch.ts';
import { ISOLATION } from './differential/cases/isolation.ts';
import { MEMBERSHIP } from './differential/cases/membership.ts';
import { OFFSETS } from './differential/cases/offsets.ts';
import { PRODUCE } from './differential/cases/produce.ts';
import { SHARE_FETCH } from './differential/cases/share-fetch.ts';
import { SHARE_GROUPS } from './differential/cases/share-groups.ts';
import { TOPICS } from './differential/cases/topics.ts';
import { TRANSACTIONS } from './differential/cases/transactions.ts';
import { differences } from './differential/compare.ts';
import { failover } from './differential/failover.ts';
import { INTENDED } from './differential/intended.ts';
import { Peer } from './differential/peer.ts';
import { startKafka } from './peers/kafka-cluster.ts';

const SCRIPTS = [
  ...CONNECTION,
  ...PRODUCE,
  ...FETCH,
  ...MEMBERSHIP,
  ...OFFSETS,
  ...TOPICS,
  ...CONFIGS,
  ...TRANSACTIONS,
  ...ISOLATION,
  ...OPEN_ACCESS,
  ...SHARE_GROUPS,
  ...SHARE_FETCH,
];
const APIS = Object.values(protocol).filter(
  (each) => typeof each === 'object' && 'flexibleSince' in each && 'key' in each,
);
const nameOf = (apiKey: number) => APIS.find(({ key }) => key === apiKey)?.name;
const versionsIn = ({ minVersion, maxVersion }) =>
  Array.from({ length: maxVersion - minVersion + 1 }, (_, n) => minVersion + n);

const config = {
  'auto.leader.rebalance.enable': false,
  'group.min.session.timeout.ms': 1000,
  'log.cleaner.backoff.ms': 200,
};
const covered = new Set<string>();
const seen = new Set<object>();

/** Runs a script against Kafka and against Highwater. Any difference must be an intended one. */
async function compare<C extends { bootstrap: string; connect?: (address: string) => Promise<unknown> }>(
  pair: C[],
  prefix: string,
  run: (peer: Peer, cluster: C) => Promise<unknown>,
) {
  const [kafka, highwater] = await Promise.all(
    pair.map(async (cluster, side) => {
      using peer = new Peer(cluster.bootstrap, prefix, cluster.connect);
      await run(peer, cluster).catch((cause) => {
        throw new Error(`${prefix} failed on ${side ? 'Highwater' : 'Kafka'}.`, { cause });
      });
      for (const each of peer.covered) covered.add(each);
      return peer.comparable();
    }),
  );
  expect(Object.keys(kafka)).not.toEqual([]);
  const unintended = differences(kafka, highwater).filter((line) => {
    const intended = INTENDED.find(({ lines }) => lines.test(line));
    if (intended) seen.add(intended);
    return !intended;
  });
  expect.soft(unintended.length, `In ${prefix}, Kafka => Highwater:\n${unintended.join('\n')}\n`).toBe(0);
}

describe('one broker', () => {
  const pair: { bootstrap: string; stop(): Promise<void> }[] = [];
  let ranges: Record<'kafka' | 'highwater', protocol.ResponseOf<typeof ApiVersions>['apiKeys']>;
  const kafkaServes = (key: number, version: number) =>
    ranges.kafka.some((range) => range.apiKey === key && versionsIn(range).includes(version));

  afterAll(() => Promise.all(pair.map((cluster) => cluster.stop())));
  beforeAll(async () => {
    pair.push(await startCluster({ brokers: 1, config }));
    pair.unshift(
      await startKafka({
        config: { ...config, 'transaction.abort.timed.out.transaction.cleanup.interval.ms': 200 },
      }),
    );
    const [kafka, highwater] = await Promise.all(
      pair.map(async ({ bootstrap }) => {
        using peer = new Peer(bootstrap, '');
        // Kafka makes its internal topics when a coordinator of each kind is first asked for.
        for (const keyType of [0, 1])
          await peer.until(
            protocol.FindCoordinator,
            { keyType, coordinatorKeys: ['any'] },
            { coordinators: [{ errorCode: 0 }] },
          );
        await peer.until(
          OffsetFetch,
          { groups: [{ groupId: 'any', topics: null }] },
          { groups: [{ errorCode: 0 }] },
        );
        return (await peer.call(ApiVersions, {}, 0)).apiKeys;
      }),
    );
    ranges = { kafka, highwater };
  });

  for (const [index, { api, title, versions = () => true, run }] of SCRIPTS.entries()) {
    test(`${api.name} ${title}`, async () => {
      const served = versionsIn(advertisedRange(api)).filter(
        (version) => versions(version) && kafkaServes(api.key, version),
      );
      expect(served).not.toEqual([]);
      for (const version of served)
        await compare(pair, `script${index}-v${version}`, (peer) => run(peer, version));
    });
  }

  test('every version that both brokers advertise was compared', () => {
    const shared = ranges.highwater.flatMap((range) =>
      versionsIn(range)
        .filter((version) => kafkaServes(range.apiKey, version))
        .map((version) => `${nameOf(range.apiKey)} v${version}`),
    );
    expect([...covered].sort()).toEqual(shared.sort());
  });

  test('the docs list the versions that are advertised', () => {
    const rows = ranges.highwater.map(({ apiKey, minVersion, maxVersion }) => [
      String(apiKey),
      nameOf(apiKey),
      minVersion === maxVersion ? String(minVersion) : `${minVersion}–${maxVersion}`,
    ]);
    expect(tableUnder('APIs and versions')).toEqual(rows.sort(([a], [b]) => Number(a) - Number(b)));
  });
});

describe('brokers that enforce ACLs', () => {
  const RESOURCE_CODES = { topic: 2, group: 3, cluster: 4, transactionalId: 5 };
  /** The cases that Highwater's own walk passes. Each has a user with all its rights, and one without each. */
  const casesWith = (topicIds) =>
    Object.entries(kafkaCases(topicIds))
      .flatMap(([name, cases]) =>
        [cases].flat().map((each) => ({ ...each, api: APIS.find((api) => api.name === name) })),
      )
      .filter(({ needs, shows }) => needs.length > 0 && !shows)
      .flatMap((each, index) =>
        [...each.needs, undefined].map((lacks, at) => ({ ...each, lacks, user: `u${index}_${at}` })),
      );
  let kafka: Awaited<ReturnType<typeof startKafka>>;
  beforeAll(async () => {
    kafka = await startKafka({
      users: Object.fromEntries(casesWith({}).map(({ user }) => [user, 'secret'])),
    });
  });
  afterAll(() => kafka?.stop());

  test('create, find and delete them alike', async () => {
    await using cluster = (await startSecured({ brokers: 1 })).cluster;
    const highwater = {
      bootstrap: cluster.bootstrap,
      connect: (address) => logIn(address, 'admin', ADMIN_PASSWORD),
    };
    for (const version of versionsIn(protocol.CreateAcls))
      await compare([kafka, highwater], `acls-v${version}`, (peer) => manageAcls(peer, version));
  });

  test('ask the same rights for each API', async () => {
    using peer = new Peer(kafka.bootstrap, '');
    const topicIds = {};
    for (const name of ['orders', 'spare']) {
      const topics = [{ name, numPartitions: 1, replicationFactor: 1, assignments: [], configs: [] }];
      await peer.call(protocol.CreateTopics, { topics });
      topicIds[name] = (await peer.served(name, 1)).topicId;
    }
    for (const keyType of [0, 1])
      await peer.until(
        protocol.FindCoordinator,
        { keyType, coordinatorKeys: ['any'] },
        { coordinators: [{ errorCode: 0 }] },
      );
    const cases = casesWith(topicIds);
    const creations = cases.flatMap(({ needs, lacks, user }) =>
      needs
        .filter((right) => right !== lacks)
        .map((right) => {
          const [operation, type, resourceName = 'kafka-cluster'] = right.split(' ');
          const codes = { resourceType: RESOURCE_CODES[type], operation: OPERATIONS.indexOf(operation) + 2 };
          return {
            ...codes,
            resourceName,
            patternType: 3,
            principal: `User:${user}`,
            host: '*',
            permissionType: 3,
          };
        }),
    );
    await peer.call(protocol.CreateAcls, { creations });
    await peer.until(protocol.DescribeAcls, creations.at(-1), { resources: [{}] });

    for (const { api, body, lacks, user } of cases) {
      using own = new Peer(kafka.saslAddressOf(1), '', (address) => logIn(address, user, 'secret'));
      const reply = await own.ask(user, api, api.maxVersion, body);
      expect
        .soft(isDenied(reply), `${api.name} without ${lacks}: ${JSON.stringify(reply)}`)
        .toBe(lacks !== undefined);
    }
  });
});

test('three brokers answer alike through a change of leader', async () => {
  await using kafka = await startKafka({ brokers: 3, config });
  await using highwater = await startCluster({ config });
  await compare([kafka, highwater], 'failover', failover);
});

test('each intended difference was seen', () => {
  expect(INTENDED.filter((each) => !seen.has(each))).toEqual([]);
});

test('the docs list the intended differences and the clients tested', () => {
  expect(tableUnder('Intended differences')).toEqual(
    INTENDED.map(({ kafka, highwater, reason }) => [kafka, highwater, reason]),
  );
  expect(tableUnder('Clients tested').map((row) => row.slice(0, 2))).toEqual(
    expect.arrayContaining(CLIENTS.map(({ name, version }) => [name, version ?? expect.any(String)])),
  );
});

function tableUnder(heading: string) {
  const page = readFileSync(new URL('../../docs/kafka-clients.md', import.meta.url), 'utf8');
  const section = page.split(/^## /m).find((each) => each.startsWith(heading));
  const rows = section.split('\n').filter((line) => line.startsWith('|'));
  return rows.slice(2).map((row) =>
    row
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
}
