import { KEYS, LEASES, PROTOCOL_VERSION } from '@highwater/metadata';
import { expect, test } from 'vitest';
import { type SimulatedCluster, simulateCluster } from '../simulation/cluster.ts';
import { simulatePartition } from '../simulation/partition.ts';
import { STORE } from '../simulation/world/network.ts';

const clusterRecord = async (cluster: SimulatedCluster) =>
  JSON.parse((await cluster.readStore()).values.get(KEYS.cluster) as string);

async function writeOldFormat(cluster: SimulatedCluster) {
  const store = cluster.store.connect();
  const record = { ...(await clusterRecord(cluster)), format_version: 1 };
  const { cursor } = await store.read({ after: undefined, waitMs: 0, leasePrefixes: [] });
  expect(await store.transact(cursor, [[KEYS.cluster, JSON.stringify(record)]])).toBe(true);
}

/** As a service of protocol version 1 does. */
function claimOldLease(cluster: SimulatedCluster, name: string, ttlMs: number) {
  const value = JSON.stringify({ address: 'old:1', incarnation: 'old', promise: null });
  return cluster.store.connect().acquireLease({ name, holder: 'old', value, ttlMs });
}

test('a running cluster puts its version back into a store that went back to before the upgrade', async () => {
  const { cluster, orders, time } = await simulatePartition();
  await claimOldLease(cluster, LEASES.broker(4), 60_000);
  await writeOldFormat(cluster);
  await time.runFor(500);
  expect((await clusterRecord(cluster)).format_version).toBe(PROTOCOL_VERSION);
  expect(await orders.write('served')).toBe(0);
});

test('an older broker that registers late is given time to, and stops the upgrade', async () => {
  const { cluster, time } = await simulatePartition();
  cluster.kill(...cluster.serviceIds);
  await time.runFor(5000);
  await writeOldFormat(cluster);
  const failures: string[] = [];
  cluster.onFatal = (name, error) => {
    failures.push(error.message);
    cluster.kill(name);
  };

  await cluster.start('controller-1');
  await time.runFor(2000);
  await claimOldLease(cluster, LEASES.broker(2), 60_000);
  await time.runUntil(() => failures.length > 0);
  expect(failures[0]).toContain('broker 2 at old:1 (version 1)');
  expect((await clusterRecord(cluster)).format_version).toBe(1);
});

test('a controller that found the store wiped gives way when older brokers register again', async () => {
  const cluster = await simulateCluster({ brokers: 0, config: { 'default.replication.factor': '1' } });
  const failures: string[] = [];
  cluster.onFatal = (name, error) => {
    failures.push(error.message);
    cluster.kill(name);
  };
  await cluster.time.runFor(500);
  await claimOldLease(cluster, LEASES.broker(1), 60_000);
  await cluster.time.runUntil(() => failures.length > 0);
  expect(failures[0]).toContain('broker 1 at old:1 (version 1)');
  expect((await cluster.readStore()).values.size).toBe(0);
});

test('a broker whose id was taken while it was cut off ends, and does not go on fetching', async () => {
  const { cluster, time, network } = await simulatePartition();
  const failures: string[] = [];
  cluster.onFatal = (name, error) => void failures.push(`${name}: ${error.message}`);
  const reconnect = network.impose('drop', ({ from, to }) => from === 'broker-3' && to === STORE);
  await time.runFor(6000);
  const value = JSON.stringify({
    protocol_version: PROTOCOL_VERSION,
    address: 'twin:1',
    incarnation: 'twin',
    promise: null,
  });
  await cluster.store
    .connect()
    .acquireLease({ name: LEASES.broker(3), holder: 'twin', value, ttlMs: 60_000 });
  reconnect();
  await time.runUntil(() => failures.length > 0);
  expect(failures[0]).toMatch(/^broker-3: Another running broker has broker.id=3/);
});
