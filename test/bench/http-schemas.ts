import { api } from '../support/api.ts';
import { ENFORCING, registerFor } from '../support/schemas.ts';
import { type ModelledCluster, startModelledCluster } from './disk/cluster.ts';
import { withDiskCosts } from './disk/costs.ts';
import type { DiskName } from './disk/model.ts';
import { KEYED_BODIES } from './http-keyed.ts';
import { requestsPerSecond } from './load.ts';
import type { Options } from './options.ts';
import { orderOf } from './orders.js';
import { type Row, ratioRow, whole } from './report.ts';
import { alternateWarm } from './rounds.ts';
import { temporaryTopic } from './topic.ts';

const PARTITIONS = 6;
const JSON_SCHEMA_SHARE = 0.7;

/** Each describes the values of `orderOf`. */
const SCHEMAS = {
  JSON: {
    type: 'object',
    properties: {
      id: { type: 'integer', minimum: 0 },
      customer: { type: 'string', pattern: '^customer-[0-9]+$' },
      total: { type: 'number', exclusiveMinimum: 0 },
      state: { enum: ['placed', 'packed', 'billed'] },
      note: { type: 'string', maxLength: 200 },
    },
    required: ['id', 'customer', 'total', 'state'],
    additionalProperties: false,
  },
  AVRO: {
    type: 'record',
    name: 'Order',
    fields: [
      { name: 'id', type: 'long' },
      { name: 'customer', type: 'string' },
      { name: 'total', type: 'double' },
      { name: 'state', type: { type: 'enum', name: 'State', symbols: ['placed', 'packed', 'billed'] } },
      { name: 'note', type: ['null', 'string'], default: null },
    ],
  },
  PROTOBUF: `syntax = "proto3";
    message Order { int64 id = 1; string customer = 2; double total = 3; State state = 4; string note = 5; }
    enum State { placed = 0; packed = 1; billed = 2; }`,
};
type Side = keyof typeof SCHEMAS | 'plain';

interface Workload {
  recordCount: number;
  connections: number;
  body: string[];
  disk: DiskName;
}

const BATCHES: Workload = { recordCount: 100, connections: 32, body: KEYED_BODIES, disk: 'own' };
const SINGLES: Workload = {
  recordCount: 1,
  connections: 192,
  body: Array.from({ length: 1000 }, (_, index) => JSON.stringify({ records: [orderOf(index)] })),
  disk: 'own',
};

async function write(cluster: ModelledCluster, side: Side, workload: Workload, seconds: number) {
  const { recordCount, connections, body, disk } = workload;
  await using topic = await temporaryTopic(cluster, PARTITIONS);
  if (side !== 'plain') {
    await registerFor(cluster.url, topic.name, side, SCHEMAS[side]);
    await api(cluster.url, `/topics/${topic.name}`, { config: ENFORCING }, 'PATCH');
  }
  let count = 0;
  const load = { urls: cluster.urls, path: `/v1/topics/${topic.name}/records`, connections, body };
  const { result: rate } = await withDiskCosts(cluster, { topic: topic.name, disk }, () =>
    requestsPerSecond({ ...load, durationMs: seconds * 1000, onReply: () => count++ }),
  );
  await topic.expectReplicated(count * recordCount);
  return rate;
}

/** Writes to a topic that enforces a schema, against the same writes to a plain topic of the same cluster. */
export async function httpSchemas(options: Options): Promise<Row[]> {
  await using cluster = await startModelledCluster();
  const rows: Row[] = [];
  const contests: [Workload, Side[]][] = [
    [BATCHES, ['JSON', 'AVRO', 'PROTOBUF']],
    [SINGLES, ['JSON']],
    [{ ...BATCHES, disk: 'cloud' }, ['JSON']],
  ];
  for (const [workload, types] of contests) {
    const writes = `HTTP writes of ${workload.recordCount} × 100 B, ${workload.disk} disk`;
    const [plain, ...enforced] = await alternateWarm(
      ['plain', ...types],
      options,
      async (side, seconds, purpose) => {
        const rate = await write(cluster, side as Side, workload, seconds);
        console.log(`  ${purpose}: ${writes}, ${side}: ${whole(rate)} requests/s`);
        return rate;
      },
    );
    for (const [at, type] of types.entries()) {
      const target = type === 'JSON' ? { atLeast: JSON_SCHEMA_SHARE } : undefined;
      rows.push(
        ratioRow(`${writes}: the type ${type} to no schema`, [enforced[at], plain], 'requests/s', target),
      );
    }
  }
  return rows;
}
