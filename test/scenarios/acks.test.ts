import { expect, test } from 'vitest';
import { simulatePartition } from '../simulation/partition.ts';

const fetches = ({ route }) => route === 'replica-fetch';

test('acks=0 does not wait, and gives offset -1', async () => {
  const { orders, network, time } = await simulatePartition();
  const release = network.impose('hold', ({ route }) => route === 'append');

  expect(await orders.write('unhurried', { via: 2, acks: 0 })).toBe(-1);
  expect(await orders.valuesOn(1)).toEqual([]);

  release();
  await time.runUntil(() => orders.logOn(3)?.endOffset === 1 && orders.isHealthy);
  expect(await orders.read()).toEqual(['unhurried']);
});

test('acks=1 loses a record whose leader dies before a follower pulls it', async () => {
  const { cluster, orders, network } = await simulatePartition();
  await orders.write('safe', { via: 2, acks: 1 });
  await cluster.time.runUntil(() => orders.isHealthy);
  const restore = network.impose('drop', fetches);

  expect(await orders.write('doomed', { via: 2, acks: 1 })).toBe(1);
  cluster.kill(1);
  restore();

  expect(await orders.write('next', { via: 2, acks: 1 })).toBe(1);
  await cluster.start(1);
  await cluster.time.runUntil(() => orders.isHealthy);
  expect(await orders.read()).toEqual(['safe', 'next']);
});

test('acks=all is not answered until followers have the record, and is stored once when the leader dies', async () => {
  const { cluster, orders, network, time } = await simulatePartition();
  const restore = network.impose('drop', fetches);
  let answer: unknown;
  orders.send('kept', { via: 2 }).then((result) => (answer = result));
  await time.runFor(2500);
  expect(answer).toBeUndefined();
  expect(await orders.valuesOn(1)).toEqual(['kept']);
  expect(await orders.read()).toEqual([]);

  cluster.kill(1);
  restore();
  await time.runUntil(() => answer !== undefined);
  expect(answer).toBe(0);
  expect(await orders.read()).toEqual(['kept']);
});

test('a write whose reply was lost is recognised by the next leader', async () => {
  const { cluster, orders, network, time } = await simulatePartition();
  network.impose('drop', ({ route, from, isReply }) => route === 'append' && isReply && from === 'broker-1');
  const written = orders.send(['a', 'b'], { via: 3 });
  await time.runUntil(() => orders.replicaOn(1)?.leadership?.highWatermark === 2);
  cluster.kill(1);

  expect(await time.settle(written)).toBe(0);
  expect(await orders.write('c', { via: 3 })).toBe(2);
  expect(await orders.read()).toEqual(['a', 'b', 'c']);
});

test('acks=all is refused before it is appended when too few replicas are in sync', async () => {
  const { cluster, orders, time } = await simulatePartition();
  cluster.kill(2, 3);
  await time.runUntil(() => orders.isr.length === 1);

  expect(await orders.write('refused')).toMatchObject({
    code: 'NOT_ENOUGH_REPLICAS',
    outcome: 'rejected',
    message: expect.stringContaining('Start broker 2 or 3'),
  });
  expect(await orders.valuesOn(1)).toEqual([]);
});

test('a write that is appended just before the ISR falls below the minimum has an unknown outcome', async () => {
  const { cluster, orders, network, time } = await simulatePartition();
  network.impose('drop', fetches);
  const written = orders.send('maybe');
  await time.runUntil(() => orders.logOn(1)?.endOffset === 1);
  cluster.kill(2, 3);

  expect(await time.settle(written)).toMatchObject({
    code: 'NOT_ENOUGH_REPLICAS_AFTER_APPEND',
    outcome: 'unknown',
  });
});

test('with every in-sync replica down the partition waits for one of them, and names them', async () => {
  const { cluster, orders, time } = await simulatePartition();
  cluster.kill(3);
  await orders.write('precious');
  cluster.kill(1, 2);
  await cluster.start(3);

  expect(await orders.write('refused')).toMatchObject({
    code: 'LEADER_NOT_AVAILABLE',
    message: expect.stringMatching(/waits for broker (1 or 2|2 or 1)/),
  });
  const { partitions } = await time.settle(cluster.ask(3, (broker) => broker.describeTopic('orders')));
  expect(partitions[0]?.offline?.waitingFor.sort()).toEqual([1, 2]);

  await cluster.start(2);
  await time.runUntil(() => orders.isr.length === 2);
  expect(await orders.read()).toEqual(['precious']);
});

test('with unclean election the first replica back leads, and records are lost', async () => {
  const topic = { config: { 'unclean.leader.election.enable': 'true' } };
  const { cluster, orders, time } = await simulatePartition({ topic });
  await orders.write('old');
  cluster.kill(3);
  await orders.write('lost');
  cluster.kill(1, 2);

  await cluster.start(3);
  await time.runUntil(() => orders.state.leader === 3);
  await cluster.start(1, 2);
  await time.runUntil(() => orders.isHealthy);

  expect(await orders.valuesOn(1)).toEqual(['old']);
  expect(cluster.logged(/records may be lost/)).toHaveLength(1);
});

test('small concurrent writes join into one batch, in the order sent', async () => {
  const { orders, time } = await simulatePartition();
  const values = Array.from({ length: 50 }, (_, index) => `v${index}`);

  const offsets = await time.settle(Promise.all(values.map((value) => orders.send(value, { via: 2 }))));

  expect(offsets).toEqual(values.map((_, index) => index));
  const bytes = await orders.bytesOn(1);
  expect(bytes.readInt32BE(8) + 12).toBe(bytes.length);
});
