import { expect, test } from 'vitest';
import { LOG_DIR } from '../simulation/cluster.ts';
import { simulateGroup } from '../simulation/member.ts';
import { coordinatorPartition, createPartitions, simulatePartition } from '../simulation/partition.ts';

const RESERVE_BYTES = 100_000;
const config = { 'log.dirs.min.free.bytes': `${RESERVE_BYTES}` };
const LARGE = 'x'.repeat(10_000);

function leaveFree(cluster, freeBytes: number, ...ids: number[]) {
  for (const id of ids) cluster.disk(id).capacityBytes = cluster.disk(id).usedBytes + freeBytes;
}

const refusal = (brokers: RegExp) => ({
  code: 'KAFKA_STORAGE_ERROR',
  outcome: 'rejected',
  message: expect.stringMatching(
    new RegExp(`The disk of broker ${brokers.source}.* is full.*delete a topic`),
  ),
});

async function fillUp(partition) {
  for (let count = 0; count < 100; count++) {
    const result = await partition.write(LARGE);
    if (typeof result !== 'number') return { count, result };
  }
  throw new Error('No write was refused.');
}

test('a leader refuses records short of its reserve, and resumes only with room to spare', async () => {
  const { cluster, orders, time } = await simulatePartition({ brokers: 1, config });
  leaveFree(cluster, 2 * RESERVE_BYTES, 1);
  await time.runFor(500);
  const startMs = time.nowMs;
  const { count, result } = await fillUp(orders);
  expect([count, result]).toEqual([9, refusal(/1/)]);
  expect(time.nowMs - startMs).toBeLessThan(2000);
  expect(await orders.read()).toHaveLength(9);

  leaveFree(cluster, 1.2 * RESERVE_BYTES, 1);
  expect(await orders.write('small')).toEqual(refusal(/1/));
  leaveFree(cluster, 1.5 * RESERVE_BYTES, 1);
  expect(await orders.write('small')).toBe(9);
});

test.each([
  ['leader', 1, 2],
  ['follower', 3, 1],
])('a %s with a full disk leaves the ISR at once, stores no more, and comes back', async (_, id, leader) => {
  const { cluster, orders, time } = await simulatePartition({ config });
  await orders.write('a');
  leaveFree(cluster, 0.9 * RESERVE_BYTES, id);
  await time.runUntil(() => !orders.stateOn(id).isr.includes(id), 1000);
  const { version } = orders.state;
  await time.runFor(2000);
  expect(await orders.write('b')).toBe(1);
  await time.runFor(2000);
  expect(orders.state).toMatchObject({ leader, version });
  expect(await orders.valuesOn(id)).toEqual(['a']);

  leaveFree(cluster, 2 * RESERVE_BYTES, id);
  await time.runUntil(() => orders.isHealthy, 2000);
  expect(await orders.valuesOn(id)).toEqual(['a', 'b']);
});

test('a leader with room names the full followers that it needs', async () => {
  const { cluster, orders, time } = await simulatePartition({ config });
  leaveFree(cluster, 0.9 * RESERVE_BYTES, 2, 3);
  await time.runFor(1000);
  expect(await orders.write('refused')).toEqual(refusal(/2 and of broker 3/));
  leaveFree(cluster, 2 * RESERVE_BYTES, 3);
  expect(await orders.write('stored')).toBe(0);
});

test.each([
  ['deleting it', (broker) => broker.deleteTopic('bulk')],
  ['its retention', (broker) => broker.alterTopic('bulk', { config: { 'retention.ms': '1' } })],
])('with every disk full, reads, commits and restarts work, and %s makes room', async (_, free) => {
  const { cluster, orders, time, member, committed } = await simulateGroup({
    config: { ...config, 'log.retention.check.interval.ms': '1000' },
  });
  const [bulk] = await createPartitions(cluster, { name: 'bulk' });
  await orders.write('a');
  leaveFree(cluster, 2 * RESERVE_BYTES, 1, 2, 3);
  await time.runFor(500);
  const { count, result } = await fillUp(bulk);
  // Its leader may have changed under it.
  expect(result).toEqual({ ...refusal(/\d/), outcome: expect.any(String) });
  expect(await orders.write('refused')).toEqual(refusal(/\d/));

  cluster.kill(1, 2, 3);
  await cluster.start(1, 2, 3);
  await time.runFor(2000);
  expect(await bulk.read()).toHaveLength(count);
  const worker = member('worker');
  expect((await worker.poll({ waitMs: 5000 })).values).toEqual(['a']);
  await worker.commit();
  expect(await committed()).toEqual([1]);

  await cluster.call(free);
  await time.runFor(2000);
  expect(await orders.write('b')).toBe(1);
});

test('a disk that something else has filled stops writes but not reads, and needs no restart', async () => {
  const { cluster, orders, time } = await simulatePartition({ brokers: 1 });
  await orders.write('a');
  cluster.disk(1).failWrites('ENOSPC');
  expect(await orders.write('refused')).toEqual(refusal(/1/));
  await time.runFor(30_000);
  expect(await orders.read({ via: 1 })).toEqual(['a']);
  // Anyone may ask whether a broker is ready, so only its log has the path and the errno.
  expect(cluster.broker(1).whyNotReady()).toMatch(/cannot save metadata/);
  expect(cluster.broker(1).whyNotReady()).not.toMatch(/ENOSPC|\//);
  expect(cluster.logged(/cannot save metadata.*ENOSPC/)).not.toEqual([]);

  cluster.disk(1).heal();
  await time.runUntil(() => cluster.isReady(1));
  await time.runFor(500);
  expect(await orders.write('b')).toBe(1);
  cluster.cutPower(1);
  await cluster.start(1);
  expect(await orders.read()).toEqual(['a', 'b']);
});

test('a broker that cannot save metadata acts on none, and is not counted on', async () => {
  const { cluster, orders, time } = await simulatePartition();
  cluster.disk(1).failWrites('ENOSPC', 'metadata.journal');
  const [later] = await createPartitions(cluster, { name: 'later', partitions: 3 }, 2);
  await time.runUntil(() => orders.state.leader === 2, 1000);
  expect([await orders.write('a'), await later.write('a')]).toEqual([0, 0]);
  expect(later.stateOn(1)).toBeUndefined();

  cluster.disk(1).heal();
  await time.runUntil(() => orders.isHealthy && later.isHealthy);
});

test('on a disk with no room at all, a broker stops when asked, and its start says why it waits', async () => {
  const { cluster, orders, time } = await simulatePartition({ brokers: 1 });
  await orders.write('a');
  const coordinator = await coordinatorPartition(cluster);
  await time.runUntil(() => coordinator.isHealthy);
  cluster.disk(1).failWrites('ENOSPC');
  await time.runFor(1000);
  await cluster.stop(1);
  const started = cluster.launch(1);
  await time.runUntil(() => cluster.logged(/waiting for a controller.*ENOSPC/).length > 0);

  cluster.disk(1).heal();
  await time.settle(started);
  expect(await orders.read()).toEqual(['a']);
});

test('a first start on a full disk is refused, with the cause', async () => {
  const { cluster } = await simulatePartition({ brokers: 1 });
  cluster.disk(2).failWrites('ENOSPC');
  await expect(cluster.start(2)).rejects.toThrow(`${LOG_DIR} is on a full disk`);
});

test('a refused write stays out of the log when a copy of its call arrives after there is room', async () => {
  const { cluster, orders, time, network } = await simulatePartition({ config });
  await orders.write('before');
  leaveFree(cluster, RESERVE_BYTES / 2, 1, 2, 3);
  await time.runFor(500);
  const stopRepeating = network.impose('repeat', ({ route }) => route === 'append');
  expect(await orders.write('refused', { via: 2 })).toMatchObject({ outcome: 'rejected' });
  stopRepeating();
  leaveFree(cluster, 10 * RESERVE_BYTES, 1, 2, 3);
  await time.runFor(5000);
  expect(await orders.read()).toEqual(['before']);
});
