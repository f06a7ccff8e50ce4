import { Fetch } from '@highwater/protocol/kafka';
import { type Cluster, startCluster } from '@highwater/testing';
import { api } from '../support/api.ts';
import { batchOf, fetchRequest, produce } from '../support/kafka-records.ts';
import { WireClient } from '../support/kafka-wire.ts';
import { basic, logIn } from '../support/login.ts';
import { aclFor, passwordOf, startSecured } from '../support/secured.ts';
import { bodyOf, CONNECTIONS, VALUE_BYTES } from './http-produce.ts';
import { requestsPerSecond } from './load.ts';
import { median, type Row, spread, whole } from './report.ts';

const ROUNDS = 11;
const WARM_UP_ROUNDS = 3;
const ROUND_MS = 1000;
const OTHER_ACLS = 2000;
const KAFKA_CONNECTIONS = 24;
const USER = 'app';
const TOPIC = { name: 'bench', partitions: 3 };
const BATCH = batchOf(['x'.repeat(VALUE_BYTES)]);

interface Side {
  cluster: Cluster;
  /** The header line that logs in, if one is needed. */
  headers: string;
  connect(url: string): Promise<WireClient>;
}

function overHttp(recordCount: number) {
  const load = { path: '/v1/topics/bench/records', body: bodyOf(recordCount), connections: CONNECTIONS };
  return ({ cluster, headers }: Side) =>
    requestsPerSecond({ ...load, urls: cluster.urls, headers, durationMs: ROUND_MS });
}

/** The first topic's partition n is led by broker n + 1. `call` resolves to an error code. */
function overKafka(call: (client: WireClient, partition: number) => Promise<number>) {
  return async ({ cluster, connect }: Side) => {
    const partitions = Array.from({ length: KAFKA_CONNECTIONS }, (_, index) => index % TOPIC.partitions);
    const clients = await Promise.all(partitions.map((partition) => connect(cluster.urls[partition])));
    const startMs = performance.now();
    let replies = 0;
    const drive = async (client: WireClient, index: number) => {
      for (; performance.now() - startMs < ROUND_MS; replies++) {
        const errorCode = await call(client, partitions[index]);
        if (errorCode !== 0) throw new Error(`The broker answered with error ${errorCode}.`);
      }
      client.close();
    };
    await Promise.all(clients.map(drive));
    return replies / ((performance.now() - startMs) / 1000);
  };
}

/** Small requests, on which the checks weigh most. */
const LOADS = {
  'Kafka writes of 1 record': overKafka(
    async (client, partition) => (await produce(client, 'bench', BATCH, { partition })).errorCode,
  ),
  'Kafka fetches of 1 record': overKafka(async (client, partition) => {
    const request = fetchRequest('bench', [0], { partitionMaxBytes: 1 });
    request.topics[0].partitions[0].partition = partition;
    return (await client.call(Fetch, 12, request)).responses[0].partitions[0].errorCode;
  }),
  'HTTP writes of 1 record': overHttp(1),
  'HTTP writes of 100 records': overHttp(100),
};

/** A user with ACLs, who is no super user, against a cluster with no login. Neither has TLS. */
export async function access(): Promise<Row[]> {
  await using open = await startCluster();
  await api(open.url, '/topics', TOPIC);
  const { cluster, asAdmin, addUser } = await startSecured();
  await using secured = cluster;
  await asAdmin('POST /v1/topics', TOPIC);
  await addUser(USER, 'write topic bench', 'read topic bench');
  const acls = Array.from({ length: OTHER_ACLS }, (_, index) =>
    aclFor(index % 4 < 2 ? USER : '*', `read topic other-${index}`, {
      patternType: index % 2 ? 'prefixed' : 'literal',
    }),
  );
  await asAdmin('POST /v1/acls', { acls });

  const sides: Side[] = [
    { cluster: open, headers: '', connect: (url) => WireClient.connect(url) },
    {
      cluster: secured,
      headers: `authorization: ${basic(USER, passwordOf(USER))}\r\n`,
      connect: (url) => logIn(url, USER, passwordOf(USER)),
    },
  ];
  const rows: Row[] = [];
  for (const [name, load] of Object.entries(LOADS)) {
    const rounds = [];
    for (let round = 1 - WARM_UP_ROUNDS; round <= ROUNDS; round++) {
      const rates = [0, 0];
      for (const side of round % 2 ? [0, 1] : [1, 0]) rates[side] = await load(sides[side]);
      if (round > 0) rounds.push(rates);
    }
    const ratios = rounds.map(([without, withLogin]) => withLogin / without);
    const [without, withLogin] = [0, 1].map((side) => whole(median(rounds.map((rates) => rates[side]))));
    rows.push({
      measure: `${name}, with a login and ACLs to without`,
      result: `${spread(ratios, (ratio) => ratio.toFixed(2))}: ${withLogin} to ${without} requests/s`,
      target: '> 0.9',
      met: median(ratios) > 0.9,
    });
  }
  return rows;
}
