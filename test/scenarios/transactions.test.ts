import { expect, test } from 'vitest';
import { simulateGroup } from '../simulation/member.ts';
import { createPartitions } from '../simulation/partition.ts';
import { TransactionalProducer, transact } from '../simulation/transactions.ts';

/** Partition n of `orders` is led by a broker of its own. */
async function setUp(options = {}) {
  const world = await simulateGroup({
    partitions: 3,
    config: { 'auto.leader.rebalance.enable': 'false' },
    ...options,
  });
  const { cluster, partitions, time } = world;
  const readAll = async () =>
    (await Promise.all(partitions.map((one) => one.fetch('earliest')))).flatMap(({ values }) => values);
  const isSettled = () =>
    partitions.every((partition) => {
      const leadership = partition.replicaOn(partition.state.leader)?.leadership;
      return leadership && leadership.lastStableOffset === leadership.log.endOffset;
    });
  const producer = new TransactionalProducer(cluster);
  return {
    ...world,
    producer,
    isSettled,
    run: (promise) => time.settle(promise),
    visible: () => time.settle(readAll()),
    writes: (name: string) => partitions.map((partition, index) => [partition, `${name}${index}`] as const),
  };
}

/** Runs until such a message has been sent. */
async function runUntilSent({ network, time }, route: string, isReply: boolean) {
  let isSent = false;
  network.onMessage = (message) => (isSent ||= message.route === route && message.isReply === isReply);
  await time.runUntil(() => isSent);
}

const STEPS = ['begin-transaction', 'finish-transaction', 'write-markers'].flatMap((route) => [
  [route, false],
  [route, true],
]);

test.each(STEPS)(
  'the coordinator dies at %s (reply: %s), and the transaction commits once',
  async (route, isReply) => {
    const world = await setUp();
    const { activeCoordinator } = await world.cluster.readStore();
    const done = transact(world.cluster, world.writes('a'));
    await runUntilSent(world, route, isReply);
    world.cluster.kill(activeCoordinator);
    await world.run(done);
    expect(await world.visible()).toEqual(['a0', 'a1', 'a2']);
  },
);

test.each(STEPS)(
  'the broker dies at %s (reply: %s): readers go on within seconds, and a repeat commits once',
  async (route, isReply) => {
    const world = await setUp();
    const { cluster, time, writes, visible } = world;
    transact(cluster, writes('a'), { via: 1, key: 'k' }).catch(() => {});
    await runUntilSent(world, route, isReply);
    cluster.kill(1);
    await time.runFor(6000);
    expect(world.isSettled()).toBe(true);
    expect([[], ['a0', 'a1', 'a2']]).toContainEqual(await visible());
    await world.run(transact(cluster, writes('a'), { via: 2, key: 'k' }));
    expect(await visible()).toEqual(['a0', 'a1', 'a2']);
  },
);

test('a broker that dies with its records written holds later ones back only until the timeout', async () => {
  const world = await setUp();
  const { cluster, network, time, orders, visible } = world;
  network.impose('drop', ({ route }) => route === 'finish-transaction');
  transact(cluster, world.writes('a'), { via: 1 }).catch(() => {});
  await runUntilSent(world, 'finish-transaction', false);
  cluster.kill(1);
  await orders.write('plain');
  expect(await world.run(orders.fetch('latest'))).toMatchObject({
    offset: 0,
    lastStableOffset: 0,
    highWatermark: 2,
  });
  expect((await time.settle(orders.fetch(0, { waitMs: 6000 }))).values).toEqual(['plain']);
  await time.runUntil(world.isSettled);
  expect(await visible()).toEqual(['plain']);
});

test('a write that arrives after its transaction timed out neither hangs it nor is read twice', async () => {
  const { cluster, network, time, run, writes, visible, isSettled } = await setUp();
  const release = network.impose(
    'hold',
    ({ route, from, isReply }) => route === 'append' && from === 'broker-1' && !isReply,
  );
  const done = transact(cluster, writes('a'), { via: 1 });
  await time.runFor(6000);
  release();
  await run(done);
  await time.runFor(100);
  expect(isSettled()).toBe(true);
  expect(await visible()).toEqual(['a0', 'a1', 'a2']);
});

test('a partition that is down fails only the requests that write to it', async () => {
  const { cluster, time, run, orders, state } = await setUp();
  const lonely = await createPartitions(cluster, { name: 'lonely', partitions: 3, replicationFactor: 1 });
  const doomed = lonely.find((partition) => partition.state.leader !== state.state.leader);
  const via = state.state.leader;
  cluster.kill(doomed.state.leader);
  const both = transact(
    cluster,
    [
      [orders, 'half'],
      [doomed, 'half'],
    ],
    { via },
  ).catch((error) => error);
  await run(transact(cluster, [[orders, 'whole']], { via }));
  expect(await run(both)).toMatchObject({ code: 'LEADER_NOT_AVAILABLE', outcome: 'aborted' });
  await time.runFor(500);
  expect(await orders.read()).toEqual(['whole']);
});

test('a worker that loses its partition in mid-transaction is fenced, and its records are never read', async () => {
  const world = await setUp();
  const { cluster, network, time, member, orders, run, committed } = world;
  const [done] = await createPartitions(cluster, { name: 'done' });
  await orders.write('job');
  const settings = { autoCommit: false, sessionTimeoutMs: 1000 };
  const [zombie, heir] = [member('zombie', settings), member('heir', settings)];
  const finish = (worker, via) =>
    transact(cluster, [[done, worker.ref.member]], { via, commit: { ...worker.ref, cursor: worker.cursor } });
  await zombie.poll();
  const release = network.impose(
    'hold',
    ({ route, from }) => route === 'finish-transaction' && from === 'broker-1',
  );
  const late = finish(zombie, 1).catch((error) => error);
  await time.runFor(1500);
  expect(done.logOn(done.state.leader).endOffset).toBe(1);
  expect((await heir.poll()).values).toEqual(['job']);
  await run(finish(heir, 2));
  release();
  expect(await run(late)).toMatchObject({ code: 'STALE_CURSOR', outcome: 'aborted' });
  expect(await done.read()).toEqual(['heir']);
  expect((await committed())[0]).toBe(1);
});

test('a delayed marker does not close the next transaction', async () => {
  const { network, time, orders, producer, run } = await setUp();
  await run(producer.init());
  await run(producer.add(orders));
  await run(producer.produce(orders, 'first', 0));
  let count = 0;
  const release = network.impose('hold', ({ route }) => route === 'write-markers' && count++ === 0);
  await run(producer.end(true));
  await time.runFor(1000);
  expect(await run(producer.add(orders))).toBe('NONE');
  await run(producer.produce(orders, 'second', 1));
  release();
  await time.runFor(100);
  expect(await orders.read()).toEqual(['first']);
  await run(producer.end(false));
  expect(await orders.read()).toEqual(['first']);
});

test.each([
  ['its marker', true, 'INVALID_TXN_STATE'],
  ['the start of the next transaction', false, 'NOT_ENOUGH_REPLICAS'],
])('a batch whose check is overtaken by %s is refused', async (_, isReply, code) => {
  const { network, time, orders, producer, run } = await setUp();
  await run(producer.init());
  await run(producer.add(orders));
  const release = network.impose(
    'hold',
    (message) => message.route === 'verify-transaction' && message.isReply === isReply,
  );
  const late = producer.produce(orders, 'late', 0);
  await time.runFor(100);
  if (!isReply) producer.hangUp();
  await run(producer.end(false));
  await run(producer.add(orders));
  release();
  expect(await run(late)).toBe(code);
  await run(producer.end(true));
  expect(await run(orders.fetch('earliest'))).toMatchObject({ values: [], lastStableOffset: 2 });
});

test.each(['observe-transaction', 'end-transaction'])(
  'an EndTxn that is held up at %s does not end the next transaction',
  async (route) => {
    const { network, time, orders, producer, run } = await setUp();
    await run(producer.init());
    await run(producer.add(orders));
    await run(producer.produce(orders, 'first', 0));
    const release = network.impose(
      'hold',
      (message) => message.route === route && message.from === 'broker-3',
    );
    const late = producer.end(true, 3).catch(() => {});
    await time.runFor(100);
    producer.hangUp();
    expect(await run(producer.end(true, 2))).toBe('NONE');
    await run(producer.add(orders, undefined, 2));
    await run(producer.produce(orders, 'half of the second', 1));
    release();
    await run(late);
    await time.runFor(100);
    expect(await orders.read()).toEqual(['first']);
    expect(await run(producer.end(false))).toBe('NONE');
  },
);

test('an EndTxn from a connection whose end the broker has not seen does not end the next transaction', async () => {
  const { network, time, orders, producer, run } = await setUp();
  await run(producer.init());
  await run(producer.add(orders));
  await run(producer.produce(orders, 'first', 0));
  const release = network.impose(
    'hold',
    ({ route, from }) => route === 'observe-transaction' && from === 'broker-3',
  );
  const late = producer.end(true, 3);
  await time.runFor(100);
  producer.reconnect();
  expect(await run(producer.end(true, 2))).toBe('NONE');
  await run(producer.add(orders, undefined, 2));
  await run(producer.produce(orders, 'half of the second', 1));
  release();
  expect(await run(late)).toBe('CONCURRENT_TRANSACTIONS');
  expect(await orders.read()).toEqual(['first']);
});

test('a client that goes back to an older connection commits at its second try', async () => {
  const { orders, producer, run } = await setUp();
  await run(producer.init());
  const older = producer.connection;
  producer.reconnect();
  await run(producer.add(orders));
  await run(producer.produce(orders, 'a', 0));
  producer.connection = older;
  expect([await run(producer.end(true)), await run(producer.end(true))]).toEqual([
    'CONCURRENT_TRANSACTIONS',
    'NONE',
  ]);
  expect(await orders.read()).toEqual(['a']);
});

test.each([false, true])(
  'a delayed AddPartitionsToTxn opens no transaction after its own has ended (was open: %s)',
  async (wasOpen) => {
    const { network, time, orders, partitions, producer, run } = await setUp();
    await run(producer.init(3000));
    if (wasOpen) await run(producer.add(partitions[1]));
    let count = 0;
    const release = network.impose('hold', ({ route }) => route === 'extend-transaction' && count++ === 0);
    const late = producer.add(orders);
    await time.runFor(100);
    producer.reconnect();
    await run(producer.add(orders));
    await run(producer.end(true));
    release();
    expect(await run(late)).toBe('CONCURRENT_TRANSACTIONS');
    await time.runFor(4000);
    expect(await run(producer.add(orders))).toBe('NONE');
  },
);

test('a transaction whose markers are late is reported as committed, and so is its repeat', async () => {
  const { cluster, network, time, orders, run, isSettled } = await setUp({
    config: { 'request.timeout.ms': '3000' },
  });
  const release = network.impose('drop', ({ route }) => route === 'write-markers');
  for (let count = 0; count < 2; count++) {
    await expect(run(transact(cluster, [[orders, 'a']], { key: 'k' }))).rejects.toMatchObject({
      code: 'REQUEST_TIMED_OUT',
      outcome: 'committed',
    });
  }
  release();
  await time.runUntil(isSettled);
  expect(await orders.read()).toEqual(['a']);
});

test('a timeout aborts and fences, under a new coordinator and a new leader too', async () => {
  const { cluster, time, orders, producer, run, isSettled } = await setUp();
  await run(producer.init(3000));
  await run(producer.add(orders));
  await run(producer.produce(orders, 'slow', 0));
  await time.runUntil(() => orders.isHealthy);
  cluster.kill((await cluster.readStore()).activeCoordinator, orders.state.leader);
  await time.runFor(1500);
  expect(await run(orders.fetch('earliest'))).toMatchObject({ lastStableOffset: 0, highWatermark: 1 });
  await time.runUntil(isSettled);
  expect(await run(producer.end(true))).toBe('PRODUCER_FENCED');
  expect(await run(producer.produce(orders, 'more', 1))).toBe('INVALID_PRODUCER_EPOCH');
  expect(await orders.read()).toEqual([]);
});

/** The partition's new leader has a record of an aborted transaction, and not its marker. */
async function loseAbortMarker() {
  const { cluster, time, producer, run } = await setUp();
  const config = { 'unclean.leader.election.enable': 'true' };
  const [risky] = await createPartitions(cluster, { name: 'risky', replicationFactor: 2, config });
  const [leader, follower] = risky.state.replicas;
  await run(producer.init());
  await run(producer.add(risky));
  await run(producer.produce(risky, 'in doubt', 0));
  await time.runUntil(() => risky.isHealthy);
  cluster.kill(follower);
  await time.runUntil(() => risky.isr.length === 1);
  await run(producer.end(false));
  await time.runFor(2000);
  cluster.kill(leader);
  await cluster.start(follower);
  await time.runUntil(() => risky.replicaOn(follower)?.leadership);
  return { time, producer, run, risky, follower };
}

test.each([false, true])(
  "a transaction whose marker an unclean election lost does not join the producer's next (new epoch: %s)",
  async (isNewEpoch) => {
    const { producer, run, risky } = await loseAbortMarker();
    if (isNewEpoch) await run(producer.init());
    await run(producer.add(risky));
    await run(producer.produce(risky, 'next', isNewEpoch ? 0 : 1));
    await run(producer.end(true));
    expect(await risky.read()).toEqual(['next']);
  },
);

test('a transaction that goes on under a new leader keeps its earlier records', async () => {
  const { cluster, time, orders, producer, run } = await setUp();
  await run(producer.init());
  await run(producer.add(orders));
  await run(producer.produce(orders, 'before', 0));
  await time.runFor(100);
  const { leader } = orders.state;
  cluster.kill(leader);
  await time.runUntil(
    () => orders.state.leader !== leader && orders.replicaOn(orders.state.leader)?.leadership,
  );
  await run(producer.produce(orders, 'after', 1));
  await run(producer.produce(orders, 'later', 2));
  await run(producer.end(true));
  expect(await orders.read()).toEqual(['before', 'after', 'later']);
});

test('a producer whose transaction timed out can go on in a new epoch, and the old records stay aborted', async () => {
  const { time, orders, producer, run } = await setUp();
  await run(producer.init(3000));
  await run(producer.add(orders));
  await run(producer.produce(orders, 'too slow', 0));
  await time.runFor(5000);
  expect(await run(producer.init())).toMatchObject({ producerEpoch: 1 });
  await run(producer.add(orders));
  await run(producer.produce(orders, 'in time', 0));
  expect(await run(producer.end(true))).toBe('NONE');
  expect(await orders.read()).toEqual(['in time']);
});

test('a leader aborts a transaction whose marker an unclean election lost', async () => {
  const { time, risky, follower } = await loseAbortMarker();
  await risky.write('after', { via: follower });
  expect(await risky.read()).toEqual([]);
  await time.runFor(15_000);
  expect(await risky.read()).toEqual(['after']);
});

test('idle transactional ids expire, which makes room for others', async () => {
  const config = { 'coordinator.max.transactional.ids': '1', 'transactional.id.expiration.ms': '1000' };
  const { cluster, time, orders, producer, run } = await setUp({ config });
  await run(producer.init());
  await expect(run(transact(cluster, [[orders, 'a']]))).rejects.toMatchObject({
    code: 'POLICY_VIOLATION',
    outcome: 'aborted',
  });
  await time.runFor(11_000);
  expect(await run(producer.add(orders))).toBe('INVALID_PRODUCER_ID_MAPPING');
  await run(transact(cluster, [[orders, 'b']]));
  expect(await orders.read()).toEqual(['b']);
});
