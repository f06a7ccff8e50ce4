import type { SimulatedCluster } from '../cluster.ts';
import { createPartitions, recordsIn } from '../partition.ts';
import { expected, type Load } from './load.ts';

const KEYS = ['a', 'b', 'c', 'd'];
const POLICIES = {
  compact: {
    'cleanup.policy': 'compact',
    'delete.retention.ms': '200',
    'min.cleanable.dirty.ratio': '0.1',
    'segment.ms': '300',
  },
  delete: { 'retention.ms': '700' },
};

/** A partition that compaction or retention keeps cleaning, so that replicas which fall behind must refill. */
export async function createCleanedTopic(
  cluster: SimulatedCluster,
  replicationFactor: number,
  config: object,
) {
  const policy = cluster.random.pick(Object.keys(POLICIES));
  const [partition] = await createPartitions(cluster, {
    name: 'cleaned',
    replicationFactor,
    config: { ...config, ...POLICIES[policy], 'segment.bytes': '256' },
  });
  /** What each key may hold: its last acknowledged value, or any whose fate is unknown. */
  const allowed = new Map(
    KEYS.map((key) => [key, { acknowledged: null as string | null, unknown: [] as (string | null)[] }]),
  );

  function start(load: Load) {
    load.repeat(400, async (via, count) => {
      const [key, value] = [cluster.random.pick(KEYS), cluster.random.below(3) ? `${count}` : null];
      const result = await partition.send(value, { via, key }).catch(expected);
      if (typeof result === 'number') allowed.get(key).acknowledged = value;
      else allowed.get(key).unknown.push(value);
    });
  }

  async function check() {
    const faults: string[] = [];
    for (const id of policy === 'compact' ? partition.state.replicas : []) {
      const table = new Map(
        recordsIn(await partition.bytesOn(id)).map(({ key, value }) => [String(key), value && String(value)]),
      );
      for (const [key, { acknowledged, unknown }] of allowed) {
        const value = table.get(key) ?? null;
        if (![acknowledged, ...unknown].includes(value))
          faults.push(`broker ${id} has ${value} for key ${key}, not ${acknowledged}`);
      }
    }
    return faults;
  }
  return { partition, start, check };
}
