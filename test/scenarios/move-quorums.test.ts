import { expect, test } from 'vitest';
import { fill, simulateMoves } from '../simulation/moves.ts';

// A store that forgets a move must find a replica that knows of it, and must never get a log deleted.

test('a move that most of the old replicas have not heard of commits nothing that they could overrule', async () => {
  const { cluster, orders, time, move, settled } = await simulateMoves([[1, 2, 3]], { brokers: 6 });
  await orders.write('before');
  const forgetful = cluster.store.save();
  cluster.kill(2, 3);
  await move([[4, 5, 6]]);
  await time.runFor(3000);
  const acknowledged = typeof (await orders.write('during', { via: 4 })) === 'number';

  // Brokers 2 and 3 are a quorum of the replicas that the store remembers.
  cluster.kill('controller-1', 1, 4, 5, 6);
  cluster.store.restore(forgetful);
  await cluster.start('controller-1', 2, 3);
  await time.runUntil(() => orders.state.generation === 1 && orders.isr.length === 2);
  await orders.write('after', { via: 2 });
  await cluster.start(1, 4, 5, 6);
  await settled();
  expect(await orders.read()).toEqual(acknowledged ? ['before', 'during', 'after'] : ['before', 'after']);
});

test('replicas that have heard only that a move is coming cannot go on without the new ones', async () => {
  const { cluster, orders, time, move, settled, deafen } = await simulateMoves([[1, 2, 3]], { brokers: 6 });
  await orders.write('before');
  const forgetful = cluster.store.save();
  const hear = deafen(2, 3);
  await move([[4, 5, 6]]);
  await time.runUntil(() => orders.state.joint);
  const decide = cluster.network.impose('hold', ({ route }) => route === 'transact');
  hear();
  await time.runUntil(() => [2, 3].every((id) => orders.stateOn(id).joint));
  const hearAgain = deafen(2, 3);
  decide();
  await time.runUntil(() => orders.state.leader === 4 && !orders.state.joint);
  cluster.kill(2, 3);
  hearAgain();
  expect(await orders.write('moved', { via: 4 })).toBe(1);

  cluster.kill('controller-1', 1, 4, 5, 6);
  cluster.store.restore(forgetful);
  await cluster.start('controller-1', 2, 3);
  await time.runFor(6000);
  expect(orders.state).toMatchObject({ generation: 0, replicas: [1, 2, 3] });
  await cluster.start(1, 4, 5, 6);
  await settled();
  expect(await orders.read()).toEqual(['before', 'moved']);
});

test('a broker keeps its log until the replicas that stay have heard that it left', async () => {
  const { orders, time, network, move, settled, deafen } = await simulateMoves([[1, 2, 3]]);
  await orders.write('a');
  // The controller must not take the next step before both brokers are deaf.
  const confirm = network.impose('hold', ({ route, isReply }) => route === 'watch-broker' && isReply);
  const moved = move([[1, 2]]);
  let hear: () => void;
  time.afterStep = () => {
    if (hear || ![1, 2].every((id) => orders.stateOn(id).joint)) return;
    hear = deafen(1, 2);
    confirm();
  };
  await moved;
  await time.runUntil(() => orders.stateOn(3).retired);
  await time.runFor(1000);
  expect(orders.hasFolderOn(3)).toBe(true);
  hear();
  await settled();
  await time.runUntil(() => !orders.hasFolderOn(3));
});

test('a store that goes back to before a move does not count on the deleted copy', async () => {
  const { cluster, orders, time, move, settled } = await simulateMoves([[1, 2, 3]]);
  await orders.write('a');
  const forgetful = cluster.store.save();
  await move([[2, 3, 4]]);
  await time.runUntil(() => orders.hasFolderOn(1) === false);
  cluster.kill('controller-1', 2, 3, 4);
  cluster.store.restore(forgetful);
  await cluster.start('controller-1');
  await time.runFor(6000);
  expect(orders.replicaOn(1)).toBeUndefined();

  await cluster.start(2, 3, 4);
  await settled();
  expect(orders.state.replicas).toEqual([2, 3, 4]);
  expect(await orders.read()).toEqual(['a']);
});

test('a store that goes back to when a broker had given a partition up does not make it delete it again', async () => {
  const { cluster, orders, time, move, settled } = await simulateMoves([[1]]);
  await move([[2]]);
  await settled();
  const retired = cluster.store.save();
  await move([[1]]);
  await settled();
  await orders.write('only here');
  cluster.kill('controller-1', 1);
  cluster.store.restore(retired);
  await cluster.start('controller-1', 1);
  await time.runUntil(() => orders.state.generation === 1 && orders.isHealthy);
  expect(await orders.valuesOn(1)).toEqual(['only here']);
});

test('a store that goes back to before a move does not take the word of a broker that was wiped since', async () => {
  const { cluster, orders, time, move, settled } = await simulateMoves([[1]]);
  await orders.write('a');
  const forgetful = cluster.store.save();
  await move([[2]]);
  await settled();
  cluster.kill('controller-1', 1, 2, 3, 4);
  cluster.replaceDisk(1);
  cluster.store.restore(forgetful);
  await cluster.start('controller-1', 1);
  await time.runFor(6000);
  await cluster.start(2, 3, 4);
  await time.runUntil(() => orders.state.generation === 1 && orders.isHealthy);
  expect(await orders.read()).toEqual(['a']);
});

test('a wiped replica waits for the broker that it was moving to, which alone may know that it arrived', async () => {
  const { cluster, orders, time, move, settled } = await simulateMoves([[1]], { brokers: 5 });
  await fill(orders, 3);
  await move([[2]], { throttleBytesPerSecond: 1000 });
  const forgetful = cluster.store.save();
  cluster.kill(3, 4, 5);
  await time.runUntil(() => orders.state.leader === 2 && orders.isHealthy);
  cluster.kill('controller-1', 1, 2);
  cluster.replaceDisk(1);
  cluster.store.restore(forgetful);
  await cluster.start('controller-1', 1, 3, 4, 5);
  await time.runFor(6000);
  const [{ blocked }] = await cluster.call(({ moves }) => moves.list(), 3);
  expect(blocked).toMatch(/may have lost changes, so it waits for broker 2/);
  await cluster.start(2);
  await settled();
  expect(await orders.read()).toHaveLength(3);
});
